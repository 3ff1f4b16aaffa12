/*
 * The file may hold several runs, and its last line may have been cut short by a kill. A result
 * that passed stands unless a later verdict speaks of some of the same rows. Records are kept as
 * text until their table's turn, since a schema may have thousands.
 */
#include "ddprobe/resume.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"
#include "libcommon/record/record.h"
#include "libcommon/settings/settings.h"

static int refuse_other(const char *field, const json_t *record, struct dd_error *err)
{
    dd_hint(err, "give the options of that run, or leave out --resume");
    return dd_refuse(err, "--resume: the file is from another comparison: %s of %s differs", field,
                     dd_json_text(record, "check"));
}

/* The first field of `one` that `other` does not have alike, or NULL. */
static const char *first_difference(json_t *one, const json_t *other)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(one, key, value)
        if (!json_equal(value, json_object_get(other, key)))
            return key;
    return NULL;
}

static int keep(json_t *earlier, const json_t *record, json_t *expected, struct dd_error *err)
{
    /* The result of several parts tells no more than their own records do. */
    const char *check = dd_json_text(record, "check");
    if (!check || json_object_get(record, "parts") ||
        !(dd_record_is(record, "result") || dd_record_is(record, "part")))
        return 0;
    const char *field = first_difference(expected, record);
    if (field)
        return refuse_other(field, record, err);
    struct dd_part part;
    dd_instant started_at = DD_NO_INSTANT;
    if (dd_part_read(record, &part, err) ||
        dd_record_instant(record, "started_at", &started_at, err))
        return dd_wrap(err, "--resume");
    if (dd_record_is(record, "part") && dd_part_is_whole(&part))
        return dd_refuse(err, "--resume: a part of %s has no bounds", check);
    if (started_at == DD_NO_INSTANT)
        return 0;
    if (!json_object_get(earlier, check))
        dd_json_set(earlier, check, json_array());
    dd_auto_buf text = {0};
    dd_json_dump(&text, record, 0);
    dd_json_append(json_object_get(earlier, check), dd_json_string(text.data));
    return 0;
}

static int read_lines(FILE *file, json_t *earlier, json_t *expected, struct dd_error *err)
{
    dd_auto_free char *line = dd_alloc(DD_RECORD_LIMIT + 2, 1);
    for (long number = 1; fgets(line, DD_RECORD_LIMIT + 2, file); number++) {
        const size_t length = strlen(line);
        json_auto_t *record = dd_record_parse(line, length, err);
        if (!record && (strspn(line, " \t\r\n") == length || (*line == '{' && feof(file)))) {
            *err = (struct dd_error){0};
            continue;
        }
        if (!record) {
            dd_hint(err, "it needs what ddprobe writes to a file, or with --format json");
            return dd_refuse(err, "--resume: line %ld is not a record", number);
        }
        if (keep(earlier, record, expected, err))
            return -1;
    }
    return ferror(file) ? dd_refuse(err, "--resume: cannot read it: %s", strerror(errno)) : 0;
}

json_t *resume_load(const char *path, const char *const connections[DD_SIDES], struct dd_error *err)
{
    json_auto_t *expected = json_object();
    if (connections[DD_SOURCE]) {
        dd_json_set_text(expected, "source_connection", connections[DD_SOURCE]);
        dd_json_set_text(expected, "target_connection", connections[DD_TARGET]);
        dd_hide_passwords(expected);
    }
    FILE *file = fopen(path, "re");
    if (!file) {
        dd_refuse(err, "--resume: cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    json_auto_t *earlier = json_object();
    const int failed = read_lines(file, earlier, expected, err);
    (void)fclose(file); /* It was only read. */
    return failed ? NULL : json_incref(earlier);
}

/* All that says what a PASS proves. */
static json_t *comparison_of(const json_t *record)
{
    json_t *fields = dd_definition_extract(record);
    const char *const more[] = {"window_start", "window_end", "masked_columns", "source_place",
                                "target_place"};
    for (size_t i = 0; i < DD_COUNT(more); i++)
        if (json_object_get(record, more[i]))
            dd_json_set(fields, more[i], json_deep_copy(json_object_get(record, more[i])));
    dd_hide_passwords(fields);
    return fields;
}

static int check_same(const json_t *result, const json_t *record, struct dd_error *err)
{
    json_auto_t *then = comparison_of(result);
    json_auto_t *now = comparison_of(record);
    const char *field = first_difference(now, then);
    if (!field)
        field = first_difference(then, now);
    if (!field && !dd_text_is(dd_json_text(result, "version"), DD_VERSION))
        field = "version";
    return field ? refuse_other(field, record, err) : 0;
}

struct verdict_on {
    json_t *result;
    struct dd_part part;
    dd_instant started_at;
};

static bool is_overruled(const struct verdict_on *all, size_t count, size_t which)
{
    for (size_t i = 0; i < count; i++) {
        const bool is_later = all[i].started_at > all[which].started_at ||
                              (all[i].started_at == all[which].started_at && i > which);
        if (is_later && dd_parts_overlap(&all[i].part, &all[which].part))
            return true;
    }
    return false;
}

json_t *resume_passed(const json_t *earlier, const json_t *record, struct dd_error *err)
{
    const json_t *texts = json_object_get(earlier, dd_json_text(record, "check"));
    json_auto_t *results = json_array();
    dd_auto_free struct verdict_on *all = dd_alloc(json_array_size(texts), sizeof *all);
    size_t count = 0;
    dd_json_each(texts, text) {
        json_t *result = dd_record_parse(json_string_value(text), json_string_length(text), err);
        if (!result)
            return NULL;
        dd_json_append(results, result);
        if (dd_status_of(result) != DD_PASS && dd_status_of(result) != DD_FAIL)
            continue;
        struct verdict_on *own = &all[count++];
        own->result = result;
        if ((!json_object_get(result, "absent") && check_same(result, record, err)) ||
            dd_part_read(result, &own->part, err) ||
            dd_record_instant(result, "started_at", &own->started_at, err))
            return NULL;
    }
    json_t *passed = json_array();
    for (size_t i = 0; i < count; i++)
        if (dd_status_of(all[i].result) == DD_PASS && !is_overruled(all, count, i))
            dd_json_append(passed, json_incref(all[i].result));
    return passed;
}

/*
 * Each table's block is complete in itself, so that it needs no data_diff_defaults. A table that
 * cannot be checked is listed without a block, under a comment that says why.
 */
#include "ddprobe/suggest/suggest.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ddprobe/suggest/advice.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/settings/yaml.h"
#include "libcommon/time/duration.h"

enum {
    IN_SCHEMA = 4, /* indents */
    IN_TABLES = 6,
    IN_BLOCK = 10,
};

/* The definition's fields that a block spells the same way. */
static const char *const plain_fields[] = {
    "checks",       "compare_columns", "column_map",     "column_rules", "where",
    "source_where", "target_where",    "tolerate",       "float_digits", "strict",
    "source_zone",  "target_zone",     "timestamp_unit",
};

/*
 * A config folds a target's name as loaders do, unless it stands in double quotes. Returns NULL
 * if `written` folds to `name` anyway, else the quoted name, which the caller frees.
 */
static char *quote_unless_folded(const char *written, const char *name, enum dd_folding folding)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    dd_auto_free char *folded = dd_text_change_case(written, folding == DD_FOLD_UPPER);
    if (dd_text_is(folded, name) && !written[strspn(written, plain)])
        return NULL;
    struct dd_buf quoted = {0};
    dd_buf_add_char(&quoted, '"');
    for (const char *at = name; *at; at++)
        dd_buf_addf(&quoted, "%c%s", *at, *at == '"' ? "\"" : "");
    dd_buf_add_char(&quoted, '"');
    return dd_buf_detach(&quoted);
}

static void add_duration(struct dd_buf *out, const char *key, int64_t seconds)
{
    dd_buf_addf(out, "%*s%s: ", IN_BLOCK, "", key);
    dd_duration_format(out, seconds);
    dd_buf_add_char(out, '\n');
}

/* The starter config's schedule. Audits start at different minutes, to spread the load. */
static void add_schedule(struct dd_buf *out, const struct advice *advice, size_t number)
{
    if (advice->timestamp) {
        dd_yaml_text(out, IN_BLOCK, "timestamp_column", advice->timestamp);
        dd_yaml_text(out, IN_BLOCK, "frequency", "0 */6 * * *");
        dd_buf_addf(out, "%*swindow_start: -15h\n%*swindow_end: -3h\n", IN_BLOCK, "", IN_BLOCK, "");
    }
    dd_auto_free char *nightly = dd_format("%zu 2 * * *", number * 10 % 60);
    dd_yaml_text(out, IN_BLOCK, "audit_frequency", nightly);
    dd_buf_addf(out, "%*sconfirm_after: 15min\n%*sretry_failed: 3d\n", IN_BLOCK, "", IN_BLOCK, "");
    if (advice->row_limit)
        dd_buf_addf(out, "%*srow_limit: %" PRId64 "\n", IN_BLOCK, "", advice->row_limit);
}

/* Whatever else the command line said of the comparison. */
static void add_options(struct dd_buf *out, const struct dd_definition *definition,
                        const struct advice *advice, const json_t *record)
{
    for (size_t i = 0; i < DD_COUNT(plain_fields); i++)
        if (json_object_get(record, plain_fields[i]))
            dd_yaml_value(out, IN_BLOCK, plain_fields[i], json_object_get(record, plain_fields[i]));
    if (definition->hash != DD_HASH_AUTO)
        dd_yaml_text(out, IN_BLOCK, "hash", dd_hashing_names[definition->hash]);
    if (json_object_get(record, "grace_seconds") && advice->timestamp)
        add_duration(out, "grace", definition->grace_seconds);
    if (definition->timeout_seconds != DD_DEFAULT_TIMEOUT_SECONDS)
        add_duration(out, "statement_timeout", definition->timeout_seconds);
}

static bool has_outer_space(const char *name)
{
    return name && *name &&
           (isspace((unsigned char)*name) || isspace((unsigned char)name[strlen(name) - 1]));
}

/* ddconf trims the names that it reads. */
static bool can_be_configured(const char *table, const struct advice *advice)
{
    bool trimmed = has_outer_space(table) || has_outer_space(advice->timestamp);
    dd_json_each(advice->key, name)
        trimmed |= has_outer_space(json_string_value(name));
    dd_json_each(advice->excluded, name)
        trimmed |= has_outer_space(json_string_value(name));
    return !trimmed;
}

void suggest_nothing(const char *why)
{
    dd_auto_buf out = {0};
    dd_auto_free char *sentence = dd_format("Not checked: %s.", why);
    dd_yaml_comment(&out, IN_BLOCK - 2, sentence);
    dd_write(out.data, out.length);
}

int suggest_block(struct suggestion *suggestion, const struct run *run, const json_t *record,
                  struct dd_error *err)
{
    const struct dd_definition *definition = &run->job->definition;
    const struct dd_table_name *name = definition->table;
    struct dd_session *const sessions[] = {run->connections->each[DD_SOURCE].session,
                                           run->connections->each[DD_TARGET].session};
    struct pairing pairing DD_CLEANUP(pairing_free) = {0};
    if (dd_tables_describe(run->tables, sessions, name, DD_SIDES, err) ||
        pairing_make(&pairing, definition, run->tables, sessions, NULL, err))
        return -1;
    if (!pairing.count || (pairing.faults.in_key && !pairing.key_is_row)) {
        suggest_nothing("its key cannot be compared with the target's");
        return 0;
    }
    struct advice advice DD_CLEANUP(advice_free) = {0};
    advise(&advice, &pairing, run->tables, definition);
    if (!can_be_configured(name[DD_SOURCE].table, &advice)) {
        suggest_nothing("a config cannot hold a name that starts or ends in a space");
        return 0;
    }

    dd_auto_buf out = {0};
    dd_buf_addf(&out, "%*sdata_diff:\n", IN_BLOCK - 2, "");
    dd_json_each(advice.doubts, doubt)
        dd_yaml_comment(&out, IN_BLOCK, json_string_value(doubt));
    dd_auto_free char *renamed = quote_unless_folded(name[DD_SOURCE].table, name[DD_TARGET].table,
                                                     sessions[DD_TARGET]->dialect->folding);
    if (renamed)
        dd_yaml_text(&out, IN_BLOCK, "target_table", renamed);
    if (json_array_size(advice.key))
        dd_yaml_value(&out, IN_BLOCK, "key_column", advice.key);
    if (json_array_size(advice.excluded))
        dd_yaml_value(&out, IN_BLOCK, "exclude_columns", advice.excluded);
    add_schedule(&out, &advice, suggestion->blocks++);
    add_options(&out, definition, &advice, record);
    if (!definition->strict && suggestion->settle_seconds)
        add_duration(&out, "settle", suggestion->settle_seconds);
    dd_write(out.data, out.length);
    return 0;
}

void suggest_name(const struct dd_listing *listing, size_t index, enum dd_folding target_folding)
{
    const struct dd_listed *table = &listing->tables[index];
    const char *source = table->name[DD_SOURCE].schema;
    const char *target = table->name[DD_TARGET].schema;
    dd_auto_buf out = {0};
    if (index == 0)
        dd_buf_add(
            &out, "# Suggested by ddprobe from the catalogs; ddtools-config(5) explains each key.\n"
                  "schemas:\n");
    if (index == 0 || !dd_text_is(table[-1].name[DD_SOURCE].schema, source)) {
        dd_auto_free char *quoted = quote_unless_folded(target, target, target_folding);
        dd_yaml_text(&out, IN_SCHEMA - 2, "- source_schema", source);
        dd_yaml_text(&out, IN_SCHEMA, "target_schema", quoted ? quoted : target);
        dd_buf_addf(&out, "%*stables:\n", IN_SCHEMA, "");
    }
    dd_yaml_text(&out, IN_TABLES, "- table_name", table->name[DD_SOURCE].table);
    dd_write(out.data, out.length);
}

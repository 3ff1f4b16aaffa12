#include "libcommon/wording/result.h"

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/record.h"
#include "libcommon/wording/words.h"

enum {
    COLUMNS_NAMED = 6
};

const char *const dd_difference_names[DD_DIFFERENCES] = {"missing", "extra", "changed",
                                                         "duplicate"};

const json_t *dd_result_check(const json_t *result, enum dd_check check)
{
    dd_json_each(json_object_get(result, "results"), each)
        if (dd_text_is(dd_json_text(each, "type"), dd_check_names[check]))
            return each;
    return NULL;
}

int64_t dd_result_rows(const json_t *result, enum dd_side side)
{
    const json_t *check = dd_result_check(result, DD_CHECK_ROW_COUNT);
    int64_t rows = -1;
    return dd_text_integer(dd_json_text(check, dd_side_names[side]), &rows) ? rows : -1;
}

void dd_words_differing(struct dd_buf *list, const json_t *rows)
{
    dd_auto_buf counts = {0};
    for (size_t kind = 0; kind < DD_DIFFERENCES; kind++)
        dd_words_tally(&counts, dd_json_integer(rows, dd_difference_names[kind], 0),
                       dd_difference_names[kind]);
    dd_words_tally(&counts, dd_json_integer(rows, "unproven", 0), "unproven");
    dd_words_tally(&counts, dd_json_integer(rows, "undated", 0), "pending");
    if (!counts.length)
        return;
    dd_buf_separate(list, "; ");
    dd_buf_add(list, counts.data);
    if (dd_json_flag(rows, "truncated"))
        dd_buf_add(list, ", and the search stopped there");
}

void dd_words_excused(struct dd_buf *list, const json_t *rows)
{
    dd_auto_buf counts = {0};
    dd_words_tally(&counts, dd_json_integer(rows, "in_flight", 0), "in flight");
    dd_words_tally(&counts, dd_json_integer(rows, "reconciled", 0), "reconciled");
    if (!counts.length)
        return;
    dd_buf_separate(list, "; ");
    dd_buf_add(list, counts.data);
}

/* A search that was stopped can speak only of the rows that it found. */
void dd_words_widespread(struct dd_buf *list, const json_t *result)
{
    const json_t *rows = json_object_get(result, "rows");
    const bool was_stopped = dd_json_flag(rows, "truncated");
    const int64_t all =
        was_stopped ? dd_json_integer(rows, "changed", 0) : dd_result_rows(result, DD_SOURCE);
    json_auto_t *names = json_array();
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach(json_object_get(result, "changed_columns"), name, count)
        if (all > 1 && json_integer_value(count) >= all - all / 5)
            dd_json_append(names, dd_json_string(name));
    if (!json_array_size(names))
        return;
    dd_buf_separate(list, "; ");
    dd_words_list(list, names, COLUMNS_NAMED);
    dd_buf_addf(list, " %s in nearly every %s", json_array_size(names) == 1 ? "differs" : "differ",
                was_stopped ? "changed row" : "row");
}

static void add_remark(json_t *remarks, const char *prefix, const char *sentence)
{
    if (!sentence)
        return;
    dd_auto_free char *remark = dd_format("%s%s", prefix, sentence);
    if (!dd_json_contains(remarks, remark))
        dd_json_append(remarks, dd_json_string(remark));
}

json_t *dd_result_remarks(const json_t *result)
{
    json_t *remarks = json_array();
    dd_json_each(json_object_get(result, "warnings"), warning)
        add_remark(remarks, "Warning: ", json_string_value(warning));
    dd_json_each(json_object_get(result, "notes"), note)
        add_remark(remarks, "", json_string_value(note));
    /* After a search, a total's note only repeats that rows were excused. */
    const bool searched = json_object_get(result, "rows") != NULL;
    dd_json_each(json_object_get(result, "results"), check)
        if (dd_status_of(check) == DD_PASS &&
            (!searched || check == dd_result_check(result, DD_CHECK_SCHEMA)))
            add_remark(remarks, "", dd_json_text(check, "note"));
    return remarks;
}

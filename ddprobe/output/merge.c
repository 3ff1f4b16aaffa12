/*
 * The sum starts as the first part's result. Counts and digests are added to it, lists are joined,
 * and of each time it keeps the earliest, since a table is proven only as of that. The worst part,
 * or the first of the worst, gives it its status and its words.
 */
#include "ddprobe/output/merge.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"
#include "libcommon/record/record.h"

static int severity(const json_t *object)
{
    switch (dd_status_of(object)) {
    case DD_PASS:
        return 0;
    case DD_PENDING:
        return 1;
    case DD_FAIL:
        return 2;
    default:
        return 3;
    }
}

static void copy_member(json_t *sum, const json_t *from, const char *key)
{
    const json_t *value = json_object_get(from, key);
    if (value)
        dd_json_set(sum, key, json_deep_copy(value));
    else
        dd_json_remove(sum, key);
}

/* Both wrap at 2^64, as digests do. A value that some part lacks is not known. */
static void add_numbers(json_t *sum, const json_t *check, const char *side)
{
    const char *one = dd_json_text(sum, side);
    const char *other = dd_json_text(check, side);
    dd_auto_free char *total = NULL;
    if (one && other)
        total =
            dd_format("%" PRIu64, (uint64_t)(strtoull(one, NULL, 10) + strtoull(other, NULL, 10)));
    dd_json_set_text(sum, side, total);
}

/* Parts come in the order of the axis, which tells nothing of a composite key's other columns. */
static void add_extreme(json_t *sum, const json_t *check, const char *side, bool is_greatest)
{
    const char *value = dd_json_text(check, side);
    if (value && *value == '[')
        dd_json_set(sum, side, json_null());
    else if (value && (is_greatest || !dd_json_text(sum, side)))
        dd_json_set_text(sum, side, value);
}

static void add_check(json_t *sum, const json_t *check)
{
    const char *type = dd_json_text(check, "type");
    const bool is_greatest = dd_text_is(type, dd_check_names[DD_CHECK_MAX_KEY]);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        if (is_greatest || dd_text_is(type, dd_check_names[DD_CHECK_MIN_KEY]))
            add_extreme(sum, check, dd_side_names[side], is_greatest);
        else if (!dd_text_is(type, dd_check_names[DD_CHECK_SCHEMA]))
            add_numbers(sum, check, dd_side_names[side]);
        dd_auto_free char *key = dd_format("%s_seconds", dd_side_names[side]);
        const double seconds = json_number_value(json_object_get(sum, key)) +
                               json_number_value(json_object_get(check, key));
        dd_json_set(sum, key, json_real(round(seconds * 1000) / 1000));
    }
    if (severity(check) > severity(sum)) {
        copy_member(sum, check, "status");
        copy_member(sum, check, "error");
        copy_member(sum, check, "note");
    } else if (!json_object_get(sum, "note") && !severity(sum)) {
        copy_member(sum, check, "note");
    }
}

/* Adds up an object's counts, and those of the objects in it. Of an age, it keeps the greatest. */
static void add_counts(json_t *sum, const char *key, json_t *counts)
{
    json_t *so_far = json_object_get(sum, key);
    const char *name = NULL;
    json_t *value = NULL;
    if (!counts || (so_far && json_is_false(counts)))
        return;
    if (json_is_object(so_far)) {
        json_object_foreach(counts, name, value)
            add_counts(so_far, name, value);
    } else if (json_is_integer(so_far)) {
        const int64_t one = json_integer_value(so_far);
        const int64_t other = json_integer_value(counts);
        const uint64_t both = (uint64_t)one + (uint64_t)other;
        dd_json_set(sum, key,
                    json_integer(strstr(key, "_seconds") ? MAX(one, other) : (int64_t)both));
    } else {
        dd_json_set(sum, key, json_deep_copy(counts));
    }
}

static void join_lists(json_t *sum, const json_t *result, const char *key)
{
    dd_json_each(json_object_get(result, key), item) {
        if (!json_is_array(json_object_get(sum, key)))
            dd_json_set(sum, key, json_array());
        if (!dd_json_contains(json_object_get(sum, key), json_string_value(item)))
            dd_json_append(json_object_get(sum, key), json_deep_copy(item));
    }
}

static void keep_earliest(json_t *sum, const json_t *result, const char *key)
{
    struct dd_error ignored = {0};
    dd_instant kept = DD_NO_INSTANT;
    dd_instant seen = DD_NO_INSTANT;
    if (!dd_record_instant(sum, key, &kept, &ignored) &&
        !dd_record_instant(result, key, &seen, &ignored) && seen != DD_NO_INSTANT &&
        (kept == DD_NO_INSTANT || seen < kept))
        copy_member(sum, result, key);
}

static void add_result(json_t *sum, const json_t *result)
{
    dd_json_each(json_object_get(sum, "results"), total)
        dd_json_each(json_object_get(result, "results"), check)
            if (dd_text_is(dd_json_text(check, "type"), dd_json_text_or(total, "type", "")))
                add_check(total, check);
    add_counts(sum, "rows", json_object_get(result, "rows"));
    add_counts(sum, "changed_columns", json_object_get(result, "changed_columns"));
    add_counts(sum, "partial", json_object_get(result, "partial"));
    join_lists(sum, result, "notes");
    join_lists(sum, result, "warnings");
    keep_earliest(sum, result, "started_at");
    keep_earliest(sum, result, "cutoff");
    keep_earliest(sum, result, "resumed_from");
    if (severity(result) > severity(sum) || (!severity(sum) && !dd_json_text(sum, "reason"))) {
        const char *const words[] = {"status", "reason", "headline", "outage"};
        for (size_t i = 0; i < DD_COUNT(words); i++)
            copy_member(sum, result, words[i]);
    }
    if (json_object_update_missing(sum, (json_t *)result))
        dd_out_of_memory();
}

void merge_add(struct merge *merge, const json_t *result)
{
    struct dd_part part;
    merge->broken |= dd_part_read(result, &part, &(struct dd_error){0}) || !part.axis;
    if (!merge->parts++) {
        merge->sum = json_deep_copy(result);
        merge->axis = dd_strdup(part.axis ? part.axis : "");
        merge->reached = DD_OPEN_START;
    } else {
        add_result(merge->sum, result);
    }
    merge->broken |= part.from != merge->reached || !dd_text_is(part.axis, merge->axis);
    merge->reached = part.to;
    merge->against += dd_status_of(result) != DD_PASS;
}

static json_t *sum_of(const struct merge *merge)
{
    json_t *result = json_deep_copy(merge->sum);
    dd_json_set_text(result, "kind", "result");
    dd_json_remove(result, "part");
    dd_json_set(result, "parts", json_integer(merge->parts));
    if (merge->against)
        dd_json_remove(result, "partial");
    return result;
}

json_t *merge_cut_short(const struct merge *merge, const char *why, const json_t *cause)
{
    json_t *result = sum_of(merge);
    dd_auto_free char *reason = dd_format(
        "%s; only %" PRId64 " of its parts passed, and --resume can take this output and go on",
        why, merge->parts - merge->against);
    dd_json_set_text(result, "status", dd_status_name(DD_ERROR));
    dd_json_set_text(result, "reason", reason);
    dd_json_remove(result, "partial");
    copy_member(result, cause, "outage");
    dd_json_each(json_object_get(result, "results"), check) {
        if (dd_text_is(dd_json_text(check, "type"), dd_check_names[DD_CHECK_SCHEMA]) ||
            dd_status_of(check) == DD_FAIL)
            continue;
        dd_json_set_text(check, "status", dd_status_name(DD_ERROR));
        dd_json_set_text(check, "error", reason);
        dd_json_set(check, "source", json_null());
        dd_json_set(check, "target", json_null());
    }
    return result;
}

json_t *merge_result(const struct merge *merge)
{
    if (merge->broken || merge->reached != DD_OPEN_END)
        return merge_cut_short(merge, "the parts do not cover the table", NULL);
    json_t *result = sum_of(merge);
    const char *reason = dd_json_text(result, "reason");
    dd_auto_buf words = {0};
    if (merge->against)
        dd_buf_addf(&words, "%" PRId64 " of %" PRId64 " parts did not pass; ", merge->against,
                    merge->parts);
    if (reason) {
        dd_buf_addf(&words, "in one part, %s", reason);
        dd_json_set_text(result, "reason", words.data);
    }
    return result;
}

void merge_free(struct merge *merge)
{
    json_decref(merge->sum);
    free(merge->axis);
    *merge = (struct merge){0};
}

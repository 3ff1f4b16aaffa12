#include "ddprobe/verdict.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ddprobe/types/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

void verdict_init(struct verdict *verdict, const struct dd_definition *definition)
{
    *verdict = (struct verdict){0};
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++)
        verdict->checks[check] =
            (struct check_verdict){.asked = definition->checks[check], .status = DD_ERROR};
}

void verdict_free(struct verdict *verdict)
{
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++) {
        free(verdict->checks[check].value[DD_SOURCE]);
        free(verdict->checks[check].value[DD_TARGET]);
        free(verdict->checks[check].why);
    }
    free(verdict->outage);
}

bool verdict_is_open(const struct verdict *verdict, enum dd_check check)
{
    return verdict->checks[check].asked && !verdict->checks[check].decided;
}

bool verdict_is_complete(const struct verdict *verdict)
{
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++)
        if (verdict_is_open(verdict, check))
            return false;
    return true;
}

static void decide(struct check_verdict *check, enum dd_status status, const char *why)
{
    free(check->why);
    check->why = why && *why ? dd_strndup(why, dd_text_prefix(why, 2000)) : NULL;
    check->status = status;
    check->decided = true;
}

static void add_rounding_note(struct dd_buf *note, const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->field_count; i++)
        if (comparison->fields[i].rule.rounded)
            dd_buf_addf(note, "%s%s", note->length ? ", " : "compared as the nearest double: ",
                        comparison->fields[i].name);
}

void verdict_on_schema(struct verdict *verdict, const struct comparison *comparison)
{
    const struct schema_faults *faults = &comparison->faults;
    dd_auto_buf words = {0};
    dd_buf_add(&words, dd_buf_text(&faults->incompatible));
    dd_buf_add(&words, words.length && faults->absent.length ? ", " : "");
    dd_buf_add(&words, dd_buf_text(&faults->absent));
    const bool faulty = words.length;
    if (!faulty && faults->in_key)
        dd_buf_add(&words, "no column is selected");

    for (enum dd_check check = DD_CHECK_ROW_COUNT; check < DD_CHECK_COUNT; check++)
        if (faults->in_timestamp || (faults->in_key && check != DD_CHECK_ROW_COUNT) ||
            (faulty && check == DD_CHECK_CHECKSUM))
            decide(&verdict->checks[check], DD_ERROR, words.data);

    struct check_verdict *schema = &verdict->checks[DD_CHECK_SCHEMA];
    if (!words.length)
        add_rounding_note(&words, comparison);
    decide(schema,
           faults->incompatible.length || !faults->selected ? DD_ERROR
           : faulty                                         ? DD_FAIL
                                                            : DD_PASS,
           words.data);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        schema->value[side] = dd_format("%zu", faults->found[side]);
}

/* One column's extreme as it is; a composite key's as a JSON array, column by column. */
static char *display_extreme(const struct comparison *comparison, char *const *wires)
{
    json_auto_t *parts = json_array();
    for (size_t i = 0; i < comparison->key_count; i++)
        dd_json_append(parts, value_display(&comparison->fields[i].rule, wires[i],
                                            VALUE_DISPLAY_BYTES / comparison->key_count));
    const char *only = json_string_value(json_array_get(parts, 0));
    if (comparison->key_count == 1)
        return only ? dd_strdup(only) : NULL;
    struct dd_buf text = {0};
    dd_json_dump(&text, parts, 0);
    return text.data;
}

static bool same_extremes(const struct comparison *comparison, char *const *source,
                          char *const *target)
{
    for (size_t i = 0; i < comparison->key_count; i++)
        if ((source[i] || target[i]) && !dd_text_is(source[i], target[i]))
            return false;
    return true;
}

static void judge_extreme(struct check_verdict *check, const struct comparison *comparison,
                          char *const *source, char *const *target)
{
    check->value[DD_SOURCE] = display_extreme(comparison, source);
    check->value[DD_TARGET] = display_extreme(comparison, target);
    bool same = same_extremes(comparison, source, target);
    decide(check, same ? DD_PASS : DD_FAIL, same ? NULL : "source and target differ");
}

static void judge_checksum(struct check_verdict *check, const struct comparison *comparison,
                           const struct tally tally[DD_SIDES])
{
    bool same = true;
    for (size_t slot = 0; slot <= tally->grid->count; slot++)
        same &= tally[DD_SOURCE].buckets[slot].digest == tally[DD_TARGET].buckets[slot].digest &&
                tally[DD_SOURCE].buckets[slot].rows == tally[DD_TARGET].buckets[slot].rows;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        check->value[side] = dd_format("%" PRIu64, tally[side].total.digest);
    dd_auto_buf note = {0};
    add_rounding_note(&note, comparison);
    decide(check, same ? DD_PASS : DD_FAIL, same ? note.data : "the digests differ");
}

static bool must_be_zero(enum dd_check check)
{
    return check == DD_CHECK_NULL_KEYS || check == DD_CHECK_DUPLICATE_KEYS;
}

static int64_t count_for(enum dd_check check, const struct tally *tally)
{
    if (check == DD_CHECK_DUPLICATE_KEYS)
        return tally->total.rows - tally->null_keys - tally->distinct_keys;
    return check == DD_CHECK_ROW_COUNT   ? tally->total.rows
           : check == DD_CHECK_NULL_KEYS ? tally->null_keys
                                         : tally->distinct_keys;
}

static void judge_count(struct check_verdict *check, enum dd_check which,
                        const struct tally tally[DD_SIDES])
{
    const int64_t source = count_for(which, &tally[DD_SOURCE]);
    const int64_t target = count_for(which, &tally[DD_TARGET]);
    check->value[DD_SOURCE] = dd_format("%" PRId64, source);
    check->value[DD_TARGET] = dd_format("%" PRId64, target);
    dd_auto_free char *why = dd_format("source %" PRId64 ", target %" PRId64, source, target);
    bool passes = source == target && (!must_be_zero(which) || source == 0);
    decide(check, passes ? DD_PASS : DD_FAIL, passes ? NULL : why);
}

void verdict_on_tallies(struct verdict *verdict, const struct comparison *comparison,
                        const struct tally tally[DD_SIDES])
{
    for (enum dd_check which = DD_CHECK_ROW_COUNT; which < DD_CHECK_COUNT; which++) {
        struct check_verdict *check = &verdict->checks[which];
        if (!verdict_is_open(verdict, which))
            continue;
        if (which == DD_CHECK_MIN_KEY)
            judge_extreme(check, comparison, tally[DD_SOURCE].least, tally[DD_TARGET].least);
        else if (which == DD_CHECK_MAX_KEY)
            judge_extreme(check, comparison, tally[DD_SOURCE].greatest, tally[DD_TARGET].greatest);
        else if (which == DD_CHECK_CHECKSUM)
            judge_checksum(check, comparison, tally);
        else
            judge_count(check, which, tally);
        for (enum dd_side side = 0; side < DD_SIDES; side++)
            check->seconds[side] = tally[side].seconds;
    }
}

static bool is_mismatch(const struct verdict *verdict, enum dd_check check)
{
    return check != DD_CHECK_SCHEMA && !must_be_zero(check) && verdict->checks[check].asked &&
           verdict->checks[check].status == DD_FAIL;
}

bool verdict_has_mismatch(const struct verdict *verdict)
{
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++)
        if (is_mismatch(verdict, check))
            return true;
    return false;
}

void verdict_on_search(struct verdict *verdict, bool strict)
{
    verdict->searched = true;
    if (strict || verdict->totals.truncated || search_drift(&verdict->totals))
        return;
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++)
        if (is_mismatch(verdict, check))
            decide(&verdict->checks[check], DD_PASS, "differed only by lag");
}

void verdict_on_error(struct verdict *verdict, const struct dd_error *err)
{
    dd_auto_free char *why =
        *err->hint ? dd_format("%s; %s", err->message, err->hint) : dd_strdup(err->message);
    if (*err->outage && !verdict->outage)
        verdict->outage = dd_strdup(err->outage);
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++)
        if (verdict_is_open(verdict, check) || is_mismatch(verdict, check))
            decide(&verdict->checks[check], DD_ERROR, why);
}

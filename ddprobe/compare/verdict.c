#include "ddprobe/compare/verdict.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ddprobe/columns/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

void verdict_init(struct verdict *verdict, const struct dd_definition *definition)
{
    *verdict = (struct verdict){
        .findings = NO_FINDINGS,
        .cutoff = DD_NO_INSTANT,
        .notes = json_array(),
        .warnings = json_array(),
    };
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++)
        verdict->checks[check] =
            (struct check_verdict){.asked = definition->checks[check], .status = DD_ERROR};
    verdict->checks[DD_CHECK_STRUCTURE].asked = false; /* it is added to the whole table's result */
}

void verdict_free(struct verdict *verdict)
{
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++) {
        free(verdict->checks[check].value[DD_SOURCE]);
        free(verdict->checks[check].value[DD_TARGET]);
        free(verdict->checks[check].why);
    }
    json_decref(verdict->unproven_keys);
    free(verdict->headline);
    json_decref(verdict->notes);
    json_decref(verdict->warnings);
    json_decref(verdict->compared_columns);
    json_decref(verdict->skipped_columns);
}

void verdict_add(json_t *list, const json_t *sentences)
{
    dd_json_each(sentences, sentence)
        if (!dd_json_contains(list, json_string_value(sentence)))
            dd_json_append(list, json_incref(sentence));
}

bool verdict_is_open(const struct verdict *verdict, enum dd_check check)
{
    return verdict->checks[check].asked && !verdict->checks[check].decided;
}

bool verdict_needs_scan(const struct verdict *verdict)
{
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++)
        if (verdict_is_open(verdict, check))
            return true;
    return verdict->names_rows_anyway;
}

enum dd_status verdict_status(const struct verdict *verdict)
{
    bool any[DD_PENDING + 1] = {[DD_FAIL] = verdict->must_fail};
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++)
        any[verdict->checks[check].status] |= verdict->checks[check].asked;
    if (any[DD_ERROR])
        return DD_ERROR;
    if (any[DD_FAIL])
        return DD_FAIL;
    return any[DD_PENDING] ? DD_PENDING : DD_PASS;
}

static void decide(struct check_verdict *check, enum dd_status status, const char *why)
{
    free(check->why);
    check->why = why && *why ? dd_strndup(why, dd_text_prefix(why, 2000)) : NULL;
    check->status = status;
    check->decided = true;
}

static void record_columns(struct verdict *verdict, const struct pairing *pairing)
{
    verdict->compared_columns = json_array();
    for (size_t i = 0; i < pairing->compared_count; i++)
        dd_json_append(verdict->compared_columns, dd_json_string(pairing->pairs[i].name));
    verdict->skipped_columns = json_incref(pairing->skipped);
}

void verdict_on_schema(struct verdict *verdict, const struct pairing *pairing)
{
    record_columns(verdict, pairing);
    const struct schema_faults *faults = &pairing->faults;
    dd_auto_buf words = {0};
    dd_buf_add(&words, dd_buf_text(&faults->incompatible));
    dd_buf_add(&words, words.length && faults->absent.length ? ", " : "");
    dd_buf_add(&words, dd_buf_text(&faults->absent));
    const bool schema_is_faulty = words.length;
    dd_buf_add(&words, words.length && faults->unhashable.length ? ", " : "");
    dd_buf_add(&words, dd_buf_text(&faults->unhashable));
    const bool faulty = words.length;
    const bool key_is_faulty = faults->in_key || (faulty && pairing->key_is_row);
    if (!faulty && faults->in_key)
        dd_buf_add(&words, "no column is selected");

    for (enum dd_check check = DD_CHECK_ROW_COUNT; check < DD_CHECK_COUNT; check++)
        if (faults->in_timestamp || (key_is_faulty && check != DD_CHECK_ROW_COUNT) ||
            (faulty && check == DD_CHECK_CHECKSUM))
            decide(&verdict->checks[check], DD_ERROR, words.data);

    verdict->names_rows_anyway = verdict->checks[DD_CHECK_CHECKSUM].asked && faulty &&
                                 !faults->in_key && !faults->in_timestamp && pairing->key_count;
    for (size_t i = 0; i < pairing->compared_count; i++)
        verdict->digests_are_narrow |= pairing->pairs[i].rule.wide;

    struct check_verdict *schema = &verdict->checks[DD_CHECK_SCHEMA];
    if (faults->incompatible.length || !faults->selected)
        decide(schema, DD_ERROR, words.data);
    else
        decide(schema, schema_is_faulty ? DD_FAIL : DD_PASS, words.data);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        schema->value[side] = dd_format("%zu", faults->found[side]);
}

/* One column's extreme as it is; a composite key's as a JSON array, column by column. */
static char *display_extreme(const struct pairing *pairing, char *const *wires)
{
    json_auto_t *parts = json_array();
    for (size_t i = 0; i < pairing->key_count; i++)
        dd_json_append(parts, value_display(&pairing->pairs[i].rule, wires[i],
                                            VALUE_DISPLAY_BYTES / pairing->key_count));
    const char *only = json_string_value(json_array_get(parts, 0));
    if (pairing->key_count == 1)
        return only ? dd_strdup(only) : NULL;
    struct dd_buf text = {0};
    dd_json_dump(&text, parts, 0);
    return text.data;
}

static bool same_extremes(const struct pairing *pairing, char *const *source, char *const *target)
{
    for (size_t i = 0; i < pairing->key_count; i++)
        if ((source[i] || target[i]) && !dd_text_is(source[i], target[i]))
            return false;
    return true;
}

static void judge_extreme(struct check_verdict *check, const struct pairing *pairing,
                          char *const *source, char *const *target)
{
    check->value[DD_SOURCE] = display_extreme(pairing, source);
    check->value[DD_TARGET] = display_extreme(pairing, target);
    bool same = same_extremes(pairing, source, target);
    decide(check, same ? DD_PASS : DD_FAIL, same ? NULL : "source and target differ");
}

static bool all_buckets_agree(const struct totals totals[DD_SIDES])
{
    for (size_t bucket = 0; bucket < totals->bucket_count; bucket++)
        if (!totals_agree_at(totals, bucket))
            return false;
    return true;
}

static void judge_checksum(struct check_verdict *check, const struct totals totals[DD_SIDES])
{
    const bool same = all_buckets_agree(totals);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        check->value[side] = dd_format("%" PRIu64, totals[side].all.digest);
    decide(check, same ? DD_PASS : DD_FAIL, same ? NULL : "the digests differ");
}

static bool must_be_zero(enum dd_check check)
{
    return check == DD_CHECK_NULL_KEYS || check == DD_CHECK_DUPLICATE_KEYS;
}

static int64_t count_for(enum dd_check check, const struct totals *totals)
{
    if (check == DD_CHECK_DUPLICATE_KEYS)
        return totals->all.rows - totals->null_keys - totals->distinct_keys;
    if (check == DD_CHECK_NULL_KEYS)
        return totals->null_keys;
    return check == DD_CHECK_ROW_COUNT ? totals->all.rows : totals->distinct_keys;
}

static void judge_count(struct check_verdict *check, enum dd_check which,
                        const struct totals totals[DD_SIDES])
{
    const int64_t source = count_for(which, &totals[DD_SOURCE]);
    const int64_t target = count_for(which, &totals[DD_TARGET]);
    check->value[DD_SOURCE] = dd_format("%" PRId64, source);
    check->value[DD_TARGET] = dd_format("%" PRId64, target);
    dd_auto_free char *why = dd_format("source %" PRId64 ", target %" PRId64, source, target);
    bool passes = source == target && (!must_be_zero(which) || source == 0);
    decide(check, passes ? DD_PASS : DD_FAIL, passes ? NULL : why);
}

void verdict_on_totals(struct verdict *verdict, const struct totals totals[DD_SIDES])
{
    const struct pairing *pairing = totals->pairing;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        verdict->rows[side] = totals[side].all.rows;
    /* Under keys that have collapsed, both sides look alike, and no search would find them. */
    if (pairing->keys_may_collapse && count_for(DD_CHECK_DUPLICATE_KEYS, &totals[DD_TARGET]) > 0 &&
        !verdict->headline) {
        verdict->headline = dd_strdup("keys that are unique in the source repeat in the target");
        verdict->must_fail = true;
    }
    for (enum dd_check which = DD_CHECK_ROW_COUNT; which < DD_CHECK_COUNT; which++) {
        struct check_verdict *check = &verdict->checks[which];
        if (!verdict_is_open(verdict, which))
            continue;
        if (which == DD_CHECK_MIN_KEY)
            judge_extreme(check, pairing, totals[DD_SOURCE].least, totals[DD_TARGET].least);
        else if (which == DD_CHECK_MAX_KEY)
            judge_extreme(check, pairing, totals[DD_SOURCE].greatest, totals[DD_TARGET].greatest);
        else if (which == DD_CHECK_CHECKSUM)
            judge_checksum(check, totals);
        else
            judge_count(check, which, totals);
        check->differed = check->status == DD_FAIL && !must_be_zero(which);
        for (enum dd_side side = 0; side < DD_SIDES; side++)
            check->seconds[side] = totals[side].seconds;
    }
}

static bool has_mismatch(const struct verdict *verdict)
{
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++)
        if (verdict->checks[check].differed)
            return true;
    return false;
}

bool verdict_needs_search(const struct verdict *verdict, const struct totals totals[DD_SIDES])
{
    return totals->pairing->key_count &&
           (has_mismatch(verdict) || (verdict->names_rows_anyway && !all_buckets_agree(totals)));
}

static void decide_mismatches(struct verdict *verdict, enum dd_status status, const char *why)
{
    for (enum dd_check check = 0; check < DD_CHECK_COUNT; check++)
        if (verdict->checks[check].differed)
            decide(&verdict->checks[check], status, why);
}

static void fail_mismatches(struct verdict *verdict)
{
    for (enum dd_check which = 0; which < DD_CHECK_COUNT; which++) {
        struct check_verdict *check = &verdict->checks[which];
        if (check->differed && check->status != DD_FAIL)
            decide(check, DD_FAIL, "source and target differ");
    }
}

/*
 * The one place where a mismatch can become a PASS. It takes some bucket that was read again, every
 * such bucket read in full, and an excuse for each key that differed in them.
 */
void verdict_on_search(struct verdict *verdict, const struct pairing *pairing, bool strict)
{
    struct findings *findings = &verdict->findings;
    int64_t *found = findings->found;
    const bool is_complete = findings->buckets > 0 && findings_are_complete(findings);
    struct check_verdict *checksum = &verdict->checks[DD_CHECK_CHECKSUM];
    verdict->searched = true;
    /* Digests can be narrower than a rule, and then it is the rows that say what is equal. */
    if (is_complete && !findings->suspects && verdict->digests_are_narrow && checksum->differed) {
        decide(checksum, DD_PASS, NULL);
        checksum->differed = false;
        verdict->searched = has_mismatch(verdict);
    }
    const bool only_kept =
        is_complete && found[FOUND_KEPT] && found[FOUND_KEPT] == findings->suspects;
    if (strict)
        found[FOUND_RECONCILED] = 0;

    if (only_kept)
        decide_mismatches(verdict, DD_PASS, "differed only by rows that the target keeps");
    else if (strict || findings_drift(findings) || !findings->buckets)
        fail_mismatches(verdict);
    else if (found[FOUND_UNPROVEN])
        decide_mismatches(verdict, DD_ERROR,
                          "rows kept changing, and the copy was never seen to hold the same "
                          "version as the source; if it lags by more, wait longer with --settle");
    else if (!is_complete && pairing->key_is_row)
        decide_mismatches(verdict, DD_ERROR,
                          "the sides differ, but rows without a key changed before they could be "
                          "compared; name a key with --key, or compare a quiet window");
    else if (!is_complete)
        decide_mismatches(verdict, DD_ERROR,
                          "the sides differ, but rows that were counted could not be found again; "
                          "try again when the table is quieter");
    else if (found[FOUND_UNDATED])
        decide_mismatches(verdict, DD_PENDING, "rows differ that may still be on their way");
    else
        decide_mismatches(verdict, DD_PASS, "differed only by lag");
}

void verdict_on_error(struct verdict *verdict, const struct dd_error *err)
{
    dd_auto_free char *why =
        *err->hint ? dd_format("%s; %s", err->message, err->hint) : dd_strdup(err->message);
    if (!verdict->error.exit)
        verdict->error = *err;
    for (enum dd_check which = 0; which < DD_CHECK_COUNT; which++) {
        struct check_verdict *check = &verdict->checks[which];
        if (verdict_is_open(verdict, which) || check->differed)
            decide(check, DD_ERROR, why);
        check->differed = false;
    }
}

void verdict_on_doubt(struct verdict *verdict, const struct dd_error *err)
{
    for (enum dd_check check = DD_CHECK_ROW_COUNT; check < DD_CHECK_COUNT; check++)
        verdict->checks[check].decided = false;
    verdict_on_error(verdict, err);
}

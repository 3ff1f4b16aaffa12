/*
 * A kept difference is a struct head, a byte for each compared column that says whether it changed,
 * and then strings that each end in a NUL: the key, and the values of each side that has them,
 * with ~ for NULL.
 */
#include "ddprobe/compare/tally.h"

#include <inttypes.h>
#include <string.h>

#include "ddprobe/scan/spool.h"
#include "libcommon/core/json.h"

enum {
    EXCUSED_TO_REMEMBER = 50000,
    UNPROVEN_KEYS_LIMIT = 3,
};

struct head {
    struct version version[DD_SIDES];
    enum finding finding;
    bool has_values[DD_SIDES];
};

static bool is_heard(enum finding finding)
{
    return finding <= FOUND_UNPROVEN;
}

static bool is_pending(enum finding finding)
{
    return finding == FOUND_UNDATED || finding == FOUND_IN_FLIGHT;
}

/* Drift is always remembered, and the limit bounds it. An excuse counted twice does little harm. */
static bool was_counted(struct tally *tally, const struct difference *difference)
{
    if (!tally->may_repeat)
        return false;
    dd_auto_free char *hash = dd_format("%" PRIx64, key_hash(difference->key));
    const bool known = key_table_has(&tally->counted, hash);
    if (!known && (is_heard(difference->finding) || tally->counted.count < EXCUSED_TO_REMEMBER))
        (void)key_table_add(&tally->counted, hash);
    return known;
}

static int keep(struct tally *tally, const struct difference *difference, struct dd_error *err)
{
    const size_t columns = tally->pairing->compared_count;
    struct head head = {.finding = difference->finding};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        head.version[side] = difference->version[side];
        head.has_values[side] = difference->values[side] && is_pending(difference->finding);
    }
    dd_auto_buf record = {0};
    dd_buf_add_bytes(&record, &head, sizeof head);
    dd_buf_add_bytes(&record, difference->changed, columns * sizeof(bool));
    dd_buf_add_bytes(&record, difference->key, strlen(difference->key) + 1);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        for (size_t i = 0; head.has_values[side] && i < columns; i++) {
            const char *value = difference->values[side][i] ? difference->values[side][i] : "~";
            dd_buf_add_bytes(&record, value, strlen(value) + 1);
        }
    }
    if (!tally->kept)
        tally->kept = spool_new(1);
    return spool_add(tally->kept, 0, record.data, record.length, err);
}

static void count_columns(struct tally *tally, const struct difference *difference)
{
    if (!tally->changed_columns)
        tally->changed_columns = json_object();
    for (size_t i = 0; i < tally->pairing->compared_count; i++) {
        const char *name = tally->pairing->pairs[i].name;
        if (difference->changed[i])
            dd_json_set(tally->changed_columns, name,
                        json_integer(dd_json_integer(tally->changed_columns, name, 0) + 1));
    }
}

static int count(struct tally *tally, const struct difference *difference, struct dd_error *err)
{
    struct findings *findings = tally->findings;
    const enum finding finding = difference->finding;
    if (is_heard(finding) && tally->limit &&
        findings_drift(findings) + findings->found[FOUND_UNPROVEN] == tally->limit) {
        findings->truncated = true;
        return TALLY_FULL;
    }
    findings->found[finding]++;
    if (finding == FOUND_CHANGED)
        count_columns(tally, difference);
    if (finding_is_drift(finding))
        findings->uncured |=
            ~(finding == FOUND_EXTRA ? 1U << DD_TOLERATE_EXTRA_ROWS : difference->cures);
    if (finding == FOUND_UNPROVEN && findings->found[finding] <= UNPROVEN_KEYS_LIMIT) {
        if (!tally->unproven_keys)
            tally->unproven_keys = json_array();
        dd_json_append(tally->unproven_keys, difference_key(difference));
    }
    if (!tally->listener || !is_heard(finding))
        return 0;
    return tally->listener->hear(tally->listener->context, difference, err);
}

int tally_add(struct tally *tally, const struct difference *difference, struct dd_error *err)
{
    if (was_counted(tally, difference)) {
        tally->findings->suspects--;
        return 0;
    }
    const bool remains = is_heard(difference->finding) || is_pending(difference->finding);
    if (tally->keeps && remains && keep(tally, difference, err))
        return -1;
    return count(tally, difference, err);
}

struct visit {
    const struct pairing *pairing;
    difference_visitor *visit;
    void *context;
};

static int unpack(void *context, const char *record, size_t length, struct dd_error *err)
{
    (void)length;
    const struct visit *visit = context;
    const size_t columns = visit->pairing->compared_count;
    struct head head;
    memcpy(&head, record, sizeof head);
    struct difference difference = {
        .finding = head.finding,
        .pairing = visit->pairing,
        .changed = (const bool *)(record + sizeof head),
        .key = record + sizeof head + columns * sizeof(bool),
    };
    dd_auto_free const char **values = dd_alloc(DD_SIDES * columns, sizeof *values);
    const char *text = difference.key;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        difference.version[side] = head.version[side];
        for (size_t i = 0; head.has_values[side] && i < columns; i++) {
            text += strlen(text) + 1;
            values[side * columns + i] = *text == '~' ? NULL : text;
            difference.values[side] = &values[side * columns];
        }
    }
    return visit->visit(visit->context, &difference, err);
}

int tally_each(const struct tally *tally, difference_visitor *visit, void *context,
               struct dd_error *err)
{
    if (!tally->kept)
        return 0;
    return spool_each(tally->kept, 0, unpack, &(struct visit){tally->pairing, visit, context}, err);
}

int tally_worsen(struct tally *tally, const struct difference *difference, enum finding finding,
                 struct dd_error *err)
{
    if (!is_pending(difference->finding) || finding >= difference->finding)
        return 0;
    struct difference worse = *difference;
    worse.finding = finding;
    tally->findings->found[difference->finding]--;
    return count(tally, &worse, err) < 0 ? -1 : 0;
}

static int reject_if_undated(void *context, const struct difference *difference,
                             struct dd_error *err)
{
    struct tally *tally = context;
    if (difference->finding == FOUND_UNDATED) {
        struct difference drift = *difference;
        drift.finding = finding_as_drift(drift.version);
        tally->findings->found[FOUND_UNDATED]--;
        return keep(tally, &drift, err) || count(tally, &drift, err) < 0 ? -1 : 0;
    }
    return keep(tally, difference, err);
}

int tally_reject_undated(struct tally *tally, struct dd_error *err)
{
    struct tally before = {.pairing = tally->pairing, .kept = tally->kept};
    tally->kept = NULL;
    const int failed = tally_each(&before, reject_if_undated, tally, err);
    spool_free(&before.kept);
    return failed;
}

void tally_clear(struct tally *tally)
{
    key_table_free(&tally->counted);
    tally->counted = (struct key_table){0};
    spool_free(&tally->kept);
    json_decref(tally->unproven_keys);
    json_decref(tally->changed_columns);
    tally->unproven_keys = tally->changed_columns = NULL;
}

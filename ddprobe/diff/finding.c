#include "ddprobe/diff/finding.h"

#include "ddprobe/columns/value.h"
#include "ddprobe/scan/keys.h"
#include "libcommon/core/json.h"

const char *const finding_names[FINDING_COUNT] = {
    "missing", "extra",     "changed",    "duplicate", "unproven",
    "undated", "in_flight", "reconciled", "extra",
};

json_t *difference_key(const struct difference *difference)
{
    const struct pairing *pairing = difference->pairing;
    dd_auto_buf storage = {0};
    dd_auto_free const char **parts = dd_alloc(pairing->key_count, sizeof *parts);
    (void)key_split(difference->key, &storage, parts, pairing->key_count);
    json_t *key = json_array();
    for (size_t i = 0; i < pairing->key_count; i++)
        dd_json_append(key, value_display(&pairing->pairs[i].rule, parts[i],
                                          VALUE_DISPLAY_BYTES / pairing->key_count));
    return key;
}

bool finding_is_drift(enum finding finding)
{
    return finding <= FOUND_DUPLICATE;
}

enum finding finding_as_drift(const struct version version[DD_SIDES])
{
    const struct version *source = &version[DD_SOURCE], *target = &version[DD_TARGET];
    if (!target->rows)
        return FOUND_MISSING;
    if (!source->rows)
        return FOUND_EXTRA;
    if (source->rows != target->rows || (source->rows > 1 && source->digest == target->digest))
        return FOUND_DUPLICATE;
    return FOUND_CHANGED;
}

int64_t findings_drift(const struct findings *findings)
{
    int64_t drift = 0;
    for (enum finding finding = 0; finding_is_drift(finding); finding++)
        drift += findings->found[finding];
    return drift;
}

bool findings_are_complete(const struct findings *findings)
{
    int64_t judged = 0;
    for (enum finding finding = 0; finding < FINDING_COUNT; finding++)
        judged += findings->found[finding];
    return !findings->truncated && findings->buckets_read == findings->buckets &&
           findings->suspects == judged;
}

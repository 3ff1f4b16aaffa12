#include "ddprobe/diff/finding.h"

const char *const finding_names[FINDING_COUNT] = {
    "missing", "extra", "changed", "duplicate", "in_flight", "reconciled",
};

bool finding_is_lag(enum finding finding)
{
    return finding == FOUND_IN_FLIGHT || finding == FOUND_RECONCILED;
}

int64_t findings_drift(const struct findings *findings)
{
    int64_t drift = 0;
    for (enum finding finding = 0; finding < FINDING_COUNT; finding++)
        if (!finding_is_lag(finding))
            drift += findings->found[finding];
    return drift;
}

int64_t findings_excused(const struct findings *findings)
{
    return findings->found[FOUND_IN_FLIGHT] + findings->found[FOUND_RECONCILED];
}

bool findings_are_complete(const struct findings *findings)
{
    return !findings->truncated && findings->buckets_read == findings->buckets &&
           findings->suspects == findings_drift(findings) + findings_excused(findings);
}

#include "ddprobe/finding.h"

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

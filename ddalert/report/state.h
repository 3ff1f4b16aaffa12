/* What became of a table, a window or an audit. */
#ifndef DDALERT_REPORT_STATE_H
#define DDALERT_REPORT_STATE_H

/* From best to worst. Where several meet, the worst is shown. */
enum state {
    STATE_OUTSIDE, /* time before a check's first window, or after its last */
    STATE_PASSED,
    STATE_HEALED, /* passed, after an attempt that did not */
    STATE_ACCEPTED,
    STATE_UNCHECKED,
    STATE_ERROR,
    STATE_FAILED,
    STATE_COUNT,
};

static inline const char *state_name(enum state state)
{
    static const char *const names[STATE_COUNT] = {
        [STATE_OUTSIDE] = "unchecked", [STATE_PASSED] = "passed",       [STATE_HEALED] = "healed",
        [STATE_ACCEPTED] = "accepted", [STATE_UNCHECKED] = "unchecked", [STATE_ERROR] = "error",
        [STATE_FAILED] = "failed",
    };
    return names[state];
}

#endif

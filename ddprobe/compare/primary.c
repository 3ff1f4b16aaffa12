#include "ddprobe/compare/primary.h"

#include <stdio.h>

#include "libcommon/catalog/ask.h"
#include "libcommon/core/json.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"

enum {
    ASKING_SECONDS = 10,
    CATCH_UP_SECONDS = 5, /* a healthy replica of a busy primary is always a little behind */
};

#define POLL_SECONDS 0.1

bool primary_is_named(const struct dd_session *replica)
{
    return json_is_object(json_object_get(replica->settings, "primary"));
}

/* Returns {asked_at, position, grant}, or {asked_at, failure}. */
static json_t *ask_primary(const struct dd_session *replica)
{
    json_t *settings = json_object_get(replica->settings, "primary");
    dd_secret_remember(dd_json_text(settings, "password"));
    json_t *said = json_object();
    dd_json_set(said, "asked_at", json_integer(dd_now()));

    struct dd_error err = {0};
    struct dd_replication found DD_CLEANUP(dd_replication_free) = {0};
    dd_auto_free char *label = dd_format("the primary of %s", replica->label);
    struct dd_session *primary = dd_session_new(label, settings, replica->watch, &err);
    if (primary)
        primary->timeout_seconds = ASKING_SECONDS;
    if (!primary || dd_session_connect(primary, &err) || dd_sessions_wait_all(&primary, 1, &err) ||
        dd_ask_replication(primary, NULL, NULL, true, &found, &err))
        dd_json_set_text(said, "failure", err.message);
    dd_json_set_text(said, "position", found.position);
    dd_json_set_text(said, "grant", found.grant);
    dd_session_free(primary);
    return said;
}

static int await_position(struct dd_session *replica, const char *position, dd_instant until,
                          struct primary_answer *answer, struct dd_error *err)
{

    for (;;) {
        struct dd_replication found DD_CLEANUP(dd_replication_free) = {0};
        if (dd_ask_replication(replica, NULL, position, false, &found, err))
            return -1;
        if (found.applied != DD_APPLIED_UNKNOWN)
            answer->finding = found.applied == DD_APPLIED ? PRIMARY_REPLAYED : PRIMARY_AHEAD;
        if (answer->finding != PRIMARY_AHEAD || dd_now() >= until)
            return 0;
        if (dd_sessions_wait_any(&replica, 1, dd_clock() + POLL_SECONDS, err))
            return -1;
    }
}

int primary_compare(json_t *positions, struct dd_session *replica, dd_instant due,
                    struct primary_answer *answer, struct dd_error *err)
{
    json_t *said = json_object_get(positions, replica->label);
    if (json_integer_value(json_object_get(said, "asked_at")) < due || !said) {
        said = ask_primary(replica);
        dd_json_set(positions, replica->label, said);
    }
    if (dd_stop_signal())
        return dd_fail(err, "interrupted by %s", dd_stop_signal_name());

    const char *failure = dd_json_text(said, "failure");
    const char *position = dd_json_text(said, "position");
    answer->finding = failure ? PRIMARY_UNREACHABLE : PRIMARY_INCOMPARABLE;
    (void)snprintf(answer->why, sizeof answer->why, "%s", failure ? failure : "");
    (void)snprintf(answer->grant, sizeof answer->grant, "%s", dd_json_text_or(said, "grant", ""));
    if (failure || !position)
        return 0;
    const dd_instant asked_at = json_integer_value(json_object_get(said, "asked_at"));
    return await_position(replica, position, asked_at + CATCH_UP_SECONDS * DD_SECOND, answer, err);
}

#include "ddalert/reason.h"

#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/definition.h"
#include "libcommon/time/duration.h"
#include "libcommon/wording/result.h"

static bool holds_keys(const json_t *check)
{
    const char *type = dd_json_text(check, "type");
    return dd_text_is(type, dd_check_names[DD_CHECK_MIN_KEY]) ||
           dd_text_is(type, dd_check_names[DD_CHECK_MAX_KEY]);
}

static void describe_check(struct dd_buf *out, const json_t *check, bool shows_keys)
{
    dd_buf_separate(out, "; ");
    dd_buf_addf(out, "%s: ", dd_json_text_or(check, "type", "check"));
    if (holds_keys(check) && !shows_keys && dd_status_of(check) == DD_FAIL)
        dd_buf_add(out, "source and target differ");
    else if (dd_json_text(check, "error") || dd_status_of(check) != DD_FAIL)
        dd_buf_add(out, dd_json_text_or(check, "error", "ERROR"));
    else
        dd_buf_addf(out, "source %s, target %s", dd_json_text_or(check, "source", "NULL"),
                    dd_json_text_or(check, "target", "NULL"));
}

/* ddprobe puts no key in a reason, but anything may have written this record. */
static bool reason_quotes_key(const struct alert *alert)
{
    dd_json_each(alert->results, check) {
        if (!holds_keys(check) || dd_status_of(check) != DD_FAIL)
            continue;
        const char *mention = strstr(alert->reason, dd_json_text(check, "type"));
        for (enum dd_side side = DD_SOURCE; side < DD_SIDES; side++) {
            const char *key = dd_json_text(check, dd_side_names[side]);
            if (key && *key && strstr(mention ? mention : alert->reason, key))
                return true;
        }
    }
    return false;
}

void reason_public(struct dd_buf *out, const struct alert *alert)
{
    if (alert->reason && !reason_quotes_key(alert)) {
        dd_buf_add(out, alert->reason);
        return;
    }
    dd_json_each(alert->results, check)
        if (dd_status_of(check) == DD_FAIL || dd_status_of(check) == DD_ERROR)
            describe_check(out, check, false);
}

void reason_keys(struct dd_buf *out, const struct alert *alert)
{
    dd_json_each(alert->results, check)
        if (holds_keys(check) && dd_status_of(check) == DD_FAIL)
            describe_check(out, check, true);
}

void reason_split(const struct alert *alert, const char *reason, struct dd_buf *found,
                  struct dd_buf *rest)
{
    static const char lag[] = "the copy is ";
    if (reason && strncmp(reason, lag, strlen(lag)) == 0) {
        dd_buf_add_bytes(found, reason, strcspn(reason, ";"));
        reason += found->length;
        reason += strspn(reason, "; ");
    } else if (alert->status == DD_FAIL && alert->behind_seconds > 0) {
        dd_buf_add(found, lag);
        dd_duration_format(found, alert->behind_seconds);
        dd_buf_add(found, " behind");
    }
    dd_words_differing(found, alert->rows);
    if (reason && *reason)
        dd_buf_add(rest, reason);
}

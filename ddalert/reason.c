#include "ddalert/reason.h"

#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/definition.h"
#include "libcommon/record/record.h"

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
static bool reason_quotes_key(const char *reason, const json_t *results)
{
    dd_json_each(results, check) {
        if (!holds_keys(check) || dd_status_of(check) != DD_FAIL)
            continue;
        const char *mention = strstr(reason, dd_json_text(check, "type"));
        for (enum dd_side side = DD_SOURCE; side < DD_SIDES; side++) {
            const char *key = dd_json_text(check, dd_side_names[side]);
            if (key && *key && strstr(mention ? mention : reason, key))
                return true;
        }
    }
    return false;
}

void reason_public(struct dd_buf *out, const char *reason, const json_t *results)
{
    if (reason && !reason_quotes_key(reason, results)) {
        dd_buf_add(out, reason);
        return;
    }
    dd_json_each(results, check)
        if (dd_status_of(check) == DD_FAIL || dd_status_of(check) == DD_ERROR)
            describe_check(out, check, false);
}

void reason_keys(struct dd_buf *out, const json_t *results)
{
    dd_json_each(results, check)
        if (holds_keys(check) && dd_status_of(check) == DD_FAIL)
            describe_check(out, check, true);
}

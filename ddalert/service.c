#include "ddalert/service.h"

#include <string.h>

#include "ddalert/wording.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    SLACK_LIMIT = 4000,
    FIELD_LIMIT = 3000,
    TITLE_LIMIT = 200,
};

static const struct wording for_sending = {.field_limit = FIELD_LIMIT};

/* Without < nothing can be a mention or a link. */
static void slack_escape(struct dd_buf *out, const char *text)
{
    for (; *text; text++)
        if (strchr("&<>", *text))
            dd_buf_add(out, *text == '&' ? "&amp;" : *text == '<' ? "&lt;" : "&gt;");
        else
            dd_buf_add_char(out, *text);
}

/* Long fields are cut rather than the message's end, where the commands are. */
static json_t *slack_text(const struct alert *alert)
{
    for (struct wording style = for_sending;; style.field_limit = style.field_limit * 3 / 4) {
        dd_auto_buf text = {0};
        dd_auto_buf escaped = {0};
        wording_alert(&text, alert, style);
        slack_escape(&escaped, text.data);
        if (escaped.length <= SLACK_LIMIT)
            return dd_json_string(escaped.data);
    }
}

static json_t *slack_compose(const struct alert *alert, const char *channel)
{
    return json_pack("{s:o, s:o, s:b, s:s, s:b, s:b, s:b}", "channel", dd_json_string(channel),
                     "text", slack_text(alert), "mrkdwn", false, "parse", "none", "link_names",
                     false, "unfurl_links", false, "unfurl_media", false);
}

static enum receipt slack_judge(const json_t *reply, struct dd_error *err)
{
    static const char *const passing[] = {"ratelimited", "rate_limited", "internal_error",
                                          "service_unavailable", "request_timeout"};
    if (dd_json_flag(reply, "ok"))
        return RECEIPT_TAKEN;
    const char *code = dd_json_text(reply, "error");
    bool is_code = code && *code && !code[strspn(code, "abcdefghijklmnopqrstuvwxyz_")];
    dd_fail(err, "%s", is_code ? code : "the reply does not say ok");
    if (dd_text_is(code, "not_in_channel") || dd_text_is(code, "channel_not_found"))
        dd_hint(err, "check the channel's name, and invite the token's app to it");
    for (size_t i = 0; i < DD_COUNT(passing); i++)
        if (dd_text_is(code, passing[i]))
            return RECEIPT_TRY_AGAIN;
    return RECEIPT_REFUSED;
}

/* The same for every attempt at one window, so that a recovery closes its incident. */
static json_t *incident_id(const struct alert *alert)
{
    dd_auto_buf id = {0};
    dd_buf_addf(&id, "data-diff/%s", alert->subject);
    if (alert->kind == ALERT_ERROR && alert->reason)
        dd_buf_addf(&id, "/%.*s", (int)dd_text_prefix(alert->reason, TITLE_LIMIT), alert->reason);
    if (alert->window_start != DD_NO_INSTANT)
        dd_buf_addf(&id, "/%s", dd_instant_text(alert->window_start).text);
    bool is_audit = !alert->run_id && alert->window_start == DD_NO_INSTANT; /* its end moves on */
    if (alert->window_end != DD_NO_INSTANT && !is_audit)
        dd_buf_addf(&id, "/%s", dd_instant_text(alert->window_end).text);
    dd_auto_buf printable = {0};
    dd_text_printable(&printable, id.data);
    return dd_json_string(printable.data);
}

static json_t *victorops_compose(const struct alert *alert, const char *channel)
{
    (void)channel;
    dd_auto_buf title = {0};
    dd_auto_buf text = {0};
    wording_headline(&title, alert, (struct wording){.field_limit = TITLE_LIMIT});
    wording_alert(&text, alert, for_sending);
    return json_pack("{s:s, s:o, s:s, s:s, s:s}", "message_type",
                     alert->kind == ALERT_RECOVERY ? "RECOVERY" : "CRITICAL", "entity_id",
                     incident_id(alert), "entity_display_name", title.data, "state_message",
                     text.data, "monitoring_tool", "ddtools");
}

/* Its message goes unquoted, since it may repeat the secret URL. */
static enum receipt victorops_judge(const json_t *reply, struct dd_error *err)
{
    if (!dd_text_is(dd_json_text(reply, "result"), "failure"))
        return RECEIPT_TAKEN;
    dd_fail(err, "the reply says failure");
    return RECEIPT_REFUSED;
}

static json_t *instant_json(dd_instant instant)
{
    return instant == DD_NO_INSTANT ? json_null() : dd_json_string(dd_instant_text(instant).text);
}

/* Fields are picked one by one, so that none that holds keys can slip in. */
static json_t *webhook_compose(const struct alert *alert, const char *channel)
{
    (void)channel;
    dd_auto_buf reason = {0};
    dd_auto_buf text = {0};
    wording_public_reason(&reason, alert);
    wording_alert(&text, alert, for_sending);
    json_t *body = dd_record_new("alert");
    dd_json_set_text(body, "status", dd_status_name(alert->status));
    dd_json_set_text(body, alert->kind == ALERT_ERROR ? "program" : "check", alert->subject);
    dd_json_set_text(body, "tap_id", alert->tap_id);
    dd_json_set_text(body, "run_id", alert->run_id);
    dd_json_set_text(body, "trigger", alert->trigger);
    dd_json_set(body, "attempt", alert->attempt ? json_integer(alert->attempt) : json_null());
    dd_json_set(body, "window_start", instant_json(alert->window_start));
    dd_json_set(body, "window_end", instant_json(alert->window_end));
    dd_json_set_text(body, "reason", reason.data);
    dd_json_set_text(body, "text", text.data);
    return body;
}

static enum receipt webhook_judge(const json_t *reply, struct dd_error *err)
{
    (void)reply;
    (void)err;
    return RECEIPT_TAKEN;
}

const struct service services[SERVICE_COUNT] = {
    {"slack", slack_compose, slack_judge},
    {"victorops", victorops_compose, victorops_judge},
    {"webhook", webhook_compose, webhook_judge},
};

#include "ddalert/service.h"

#include <string.h>

#include "ddalert/wording.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    SLACK_LIMIT = 4000,
    TITLE_LIMIT = 200,
};

static const struct wording for_sending = {.field_limit = ALERT_FIELD_LIMIT};

/* Without < nothing can be a mention or a link. */
static void slack_escape(struct dd_buf *out, const char *text)
{
    for (; *text; text++)
        if (*text == '&')
            dd_buf_add(out, "&amp;");
        else if (*text == '<')
            dd_buf_add(out, "&lt;");
        else if (*text == '>')
            dd_buf_add(out, "&gt;");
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
    json_t *body = json_object();
    dd_json_set_text(body, "channel", channel);
    dd_json_set(body, "text", slack_text(alert));
    dd_json_set(body, "mrkdwn", json_false());
    dd_json_set_text(body, "parse", "none");
    dd_json_set(body, "link_names", json_false());
    dd_json_set(body, "unfurl_links", json_false());
    dd_json_set(body, "unfurl_media", json_false());
    return body;
}

static enum reply_verdict slack_judge(const json_t *reply, struct dd_error *err)
{
    static const char *const passing[] = {"ratelimited", "rate_limited", "internal_error",
                                          "service_unavailable", "request_timeout"};
    if (dd_json_flag(reply, "ok"))
        return REPLY_TAKEN;
    const char *code = dd_json_text(reply, "error");
    bool is_code = code && *code && !code[strspn(code, "abcdefghijklmnopqrstuvwxyz_")];
    dd_fail(err, "%s", is_code ? code : "the reply does not say ok");
    if (dd_text_is(code, "not_in_channel") || dd_text_is(code, "channel_not_found"))
        dd_hint(err, "check the channel's name, and invite the token's app to it");
    for (size_t i = 0; i < DD_COUNT(passing); i++)
        if (dd_text_is(code, passing[i]))
            return REPLY_TRY_AGAIN;
    return REPLY_REFUSED;
}

/* A phone shows only this, so it ends with what was found. */
static void victorops_title(struct dd_buf *out, const struct alert *alert)
{
    dd_auto_buf found = {0};
    dd_auto_buf rest = {0};
    alert_split_reason(alert, alert->reason, &found, &rest);
    wording_headline(out, alert, (struct wording){.field_limit = TITLE_LIMIT});
    if (!found.length)
        return;
    dd_buf_truncate(&found, dd_text_prefix(found.data, TITLE_LIMIT));
    dd_buf_add(out, ": ");
    dd_text_printable(out, found.data);
}

static json_t *victorops_compose(const struct alert *alert, const char *channel)
{
    (void)channel;
    dd_auto_buf incident = {0};
    dd_auto_buf title = {0};
    dd_auto_buf text = {0};
    alert_incident(&incident, alert);
    victorops_title(&title, alert);
    wording_alert(&text, alert, for_sending);
    json_t *body = json_object();
    dd_json_set_text(body, "message_type", alert->kind == ALERT_RECOVERY ? "RECOVERY" : "CRITICAL");
    dd_json_set_text(body, "entity_id", incident.data);
    dd_json_set_text(body, "entity_display_name", title.data);
    dd_json_set_text(body, "state_message", text.data);
    dd_json_set_text(body, "monitoring_tool", "ddtools");
    return body;
}

/* Its message goes unquoted, since it may repeat the secret URL. */
static enum reply_verdict victorops_judge(const json_t *reply, struct dd_error *err)
{
    if (!dd_text_is(dd_json_text(reply, "result"), "failure"))
        return REPLY_TAKEN;
    dd_fail(err, "the reply says failure");
    return REPLY_REFUSED;
}

static json_t *instant_json(dd_instant instant)
{
    return instant == DD_NO_INSTANT ? json_null() : dd_json_string(dd_instant_text(instant).text);
}

static json_t *webhook_compose(const struct alert *alert, const char *channel)
{
    (void)channel;
    dd_auto_buf reason = {0};
    dd_auto_buf text = {0};
    dd_auto_buf rest = {0};
    alert_split_reason(alert, alert->reason, &reason, &rest);
    if (rest.length) {
        dd_buf_separate(&reason, "; ");
        dd_buf_add(&reason, rest.data);
    }
    wording_alert(&text, alert, for_sending);
    json_t *body = dd_record_new("alert");
    dd_json_set_text(body, "status",
                     dd_status_name(alert->kind == ALERT_RECOVERY ? DD_PASS : alert->status));
    dd_json_set_text(body, alert->kind == ALERT_ERROR ? "program" : "check", alert->subject);
    dd_json_set_text(body, "tap_id", alert->tap_id);
    dd_json_set_text(body, "run_id", alert->run_id);
    dd_json_set_text(body, "trigger", alert->trigger);
    dd_json_set(body, "attempt", alert->attempt ? json_integer(alert->attempt) : json_null());
    dd_json_set(body, "window_start", instant_json(alert->window_start));
    dd_json_set(body, "window_end", instant_json(alert->window_end));
    dd_json_set_text(body, "reason", reason.data);
    dd_json_set_text(body, "text", text.data);
    if (alert->group)
        dd_json_set(body, "group", json_deep_copy(alert->group));
    return body;
}

static enum reply_verdict webhook_judge(const json_t *reply, struct dd_error *err)
{
    (void)reply;
    (void)err;
    return REPLY_TAKEN;
}

const struct service services[SERVICE_COUNT] = {
    [SERVICE_SLACK] = {.name = "slack", .compose = slack_compose, .judge = slack_judge},
    [SERVICE_VICTOROPS] = {.name = "victorops",
                           .compose = victorops_compose,
                           .judge = victorops_judge},
    [SERVICE_WEBHOOK] = {.name = "webhook", .compose = webhook_compose, .judge = webhook_judge},
};

#include "ddalert/dispatch.h"

#include "libcommon/core/json.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/settings/ask.h"

enum {
    ATTEMPTS = 3,
    REST_SECONDS = 60,
};

struct dispatcher dispatcher_new(const char *config, int64_t timeout_seconds)
{
    return (struct dispatcher){
        .config = config,
        .client.timeout_seconds = timeout_seconds,
        .routes = json_object(),
    };
}

void dispatcher_free(struct dispatcher *dispatcher)
{
    json_decref(dispatcher->handlers);
    json_decref(dispatcher->routes);
    http_client_close(&dispatcher->client);
}

/* JSON null, after a report, when ddconf cannot say. */
static json_t *ask(const char *config, const char *option, const char *value)
{
    struct dd_error err = {0};
    json_t *answer = dd_ask_ddconf(config, option, value, &err);
    if (!answer && dd_stop_signal()) /* a signal to the whole group may have killed it */
        answer = dd_ask_ddconf(config, option, value, &err);
    if (answer)
        return answer;
    dd_wrap(&err, "cannot read the alert settings");
    dd_report(&err);
    return json_null();
}

static void check_handler(const json_t *handler, const char *name)
{
    dd_secret_remember(dd_json_text(handler, "token"));
    dd_secret_remember(dd_json_text(handler, "url"));
    if (!dd_json_text(handler, "error"))
        return;
    struct dd_error err = {0};
    dd_refuse(&err, "cannot send to %s: %s", name, dd_json_text(handler, "error"));
    dd_report(&err);
}

static const json_t *handlers_of(struct dispatcher *dispatcher)
{
    if (dispatcher->handlers)
        return dispatcher->handlers;
    dispatcher->handlers = ask(dispatcher->config, "--alert-handlers", NULL);
    for (enum service_id id = SERVICE_SLACK; id < SERVICE_COUNT; id++)
        check_handler(json_object_get(dispatcher->handlers, services[id].name), services[id].name);
    return dispatcher->handlers;
}

bool dispatcher_has_no_handlers(struct dispatcher *dispatcher)
{
    const json_t *handlers = handlers_of(dispatcher);
    for (enum service_id id = SERVICE_SLACK; id < SERVICE_COUNT; id++)
        if (json_object_get(handlers, services[id].name))
            return false;
    return json_is_object(handlers);
}

const char *dispatcher_grouping(struct dispatcher *dispatcher)
{
    const json_t *handlers = handlers_of(dispatcher);
    return json_is_object(handlers) ? dd_json_text_or(handlers, "group", "window") : NULL;
}

static const json_t *route_of(struct dispatcher *dispatcher, const char *tap_id)
{
    if (!tap_id || !dispatcher_grouping(dispatcher) || dispatcher_has_no_handlers(dispatcher))
        return NULL;
    if (!json_object_get(dispatcher->routes, tap_id))
        dd_json_set(dispatcher->routes, tap_id, ask(dispatcher->config, "--alert-route", tap_id));
    return json_object_get(dispatcher->routes, tap_id);
}

bool dispatcher_silences(struct dispatcher *dispatcher, const struct alert *alert)
{
    return json_is_false(json_object_get(route_of(dispatcher, alert->tap_id), "send_alert"));
}

static void add_post(struct mailing *mailing, const json_t *handlers, enum service_id id,
                     const char *channel)
{
    const json_t *handler = json_object_get(handlers, services[id].name);
    if (dd_json_text(handler, "error"))
        mailing->is_complete = false;
    else if (handler)
        mailing->posts[mailing->count++] = (struct post){
            .service = &services[id],
            .url = dd_json_text(handler, "url"),
            .token = dd_json_text(handler, "token"),
            .channel = channel,
        };
}

static void add_slack_posts(struct mailing *mailing, struct dispatcher *dispatcher,
                            const struct alert *alert)
{
    const json_t *slack = json_object_get(dispatcher->handlers, services[SERVICE_SLACK].name);
    const json_t *route = route_of(dispatcher, alert->tap_id);
    const char *channel = dd_json_text(slack, "channel");
    const char *tap_channel = dd_json_text(route, "slack_channel");
    if (channel)
        add_post(mailing, dispatcher->handlers, SERVICE_SLACK, channel);
    if (tap_channel && !dd_text_is(tap_channel, channel))
        add_post(mailing, dispatcher->handlers, SERVICE_SLACK, tap_channel);
    if (!slack || ((channel || tap_channel) && !json_is_null(route)))
        return;
    mailing->is_complete = false;
    if (channel || dispatcher->lacks_channel || dd_json_text(slack, "error"))
        return;
    struct dd_error err = {0};
    dd_hint(&err, "set alert_handlers.slack.channel, in quotes if it starts with #");
    dd_fail(&err, "cannot send %s to slack: it has no channel", alert->subject);
    dd_report(&err);
    dispatcher->lacks_channel = true;
}

struct mailing dispatcher_address(struct dispatcher *dispatcher, const struct alert *alert)
{
    const json_t *handlers = handlers_of(dispatcher);
    struct mailing mailing = {.is_complete = json_is_object(handlers)};
    if (dispatcher_silences(dispatcher, alert))
        return mailing;
    add_post(&mailing, handlers, SERVICE_VICTOROPS, NULL);
    /*
     * Only VictorOps has incidents to close. A message for each healed window would be noise, and
     * so would one for what another run saw heal first.
     */
    if (alert->kind != ALERT_RECOVERY || alert->outage ||
        (alert->group && alert->was_failing != TOLD_NO)) {
        add_slack_posts(&mailing, dispatcher, alert);
        add_post(&mailing, handlers, SERVICE_WEBHOOK, NULL);
    }
    return mailing;
}

char *destination_name(const struct post *post)
{
    if (!post->channel)
        return dd_strdup(post->service->name);
    return dd_format("%s %s", post->service->name, post->channel);
}

static void prepare_post(const struct dispatcher *dispatcher, struct post *post,
                         const struct alert *alert)
{
    const struct service_health *health = &dispatcher->health[post->service - services];
    post->body = post->service->compose(alert, post->channel);
    post->attempts_left = health->is_down ? 1 : ATTEMPTS;
    if (health->resting_until > dd_clock()) {
        dd_fail(&post->failure, "not tried, since it stalled less than a minute ago");
        post->outcome = POST_UNAVAILABLE;
    }
}

static void finish_post(struct dispatcher *dispatcher, struct post *post, const char *subject)
{
    struct service_health *health = &dispatcher->health[post->service - services];
    json_decref(post->body);
    if (health->is_down && post->outcome == POST_DELIVERED)
        dispatcher->service_came_back = true;
    health->is_down = post->outcome == POST_UNAVAILABLE || post->outcome == POST_STALLED;
    if (post->outcome == POST_STALLED)
        health->resting_until = dd_clock() + REST_SECONDS;
    if (post->outcome == POST_DELIVERED)
        return;
    dd_auto_free char *destination = destination_name(post);
    dd_wrap(&post->failure, "cannot send %.200s to %s", subject, destination);
    dd_report(&post->failure);
}

void dispatcher_send(struct dispatcher *dispatcher, const struct alert *alert,
                     struct mailing *mailing, struct post_listener listener)
{
    for (size_t i = 0; i < mailing->count; i++)
        prepare_post(dispatcher, &mailing->posts[i], alert);
    post_all(&dispatcher->client, mailing->posts, mailing->count, listener);
    for (size_t i = 0; i < mailing->count; i++)
        finish_post(dispatcher, &mailing->posts[i], alert->subject);
}

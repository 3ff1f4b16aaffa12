#include "ddalert/dispatch.h"

#include <stdlib.h>

#include "libcommon/core/json.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/settings/ask.h"

enum {
    ATTEMPTS = 3,
    REST_SECONDS = 60,
    MOST_POSTS = SERVICE_COUNT + 1, /* Slack has two channels */
};

struct mailing {
    const struct alert *alert;
    struct post posts[MOST_POSTS];
    size_t count;
};

/* An empty object when ddconf cannot say. */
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
    return json_object();
}

static void admit_handler(json_t *handlers, const char *name)
{
    const json_t *handler = json_object_get(handlers, name);
    dd_secret_remember(dd_json_text(handler, "token"));
    dd_secret_remember(dd_json_text(handler, "url"));
    if (!dd_json_text(handler, "error"))
        return;
    struct dd_error err = {0};
    dd_refuse(&err, "cannot send to %s: %s", name, dd_json_text(handler, "error"));
    dd_report(&err);
    dd_json_remove(handlers, name);
}

static void load_handlers(struct dispatcher *dispatcher)
{
    const char *config = dispatcher->config ? dispatcher->config : getenv("DD_CONFIG");
    dispatcher->handlers =
        config && *config ? ask(config, "--alert-handlers", NULL) : json_object();
    dispatcher->routes = json_object();
    for (enum service_id id = SERVICE_SLACK; id < SERVICE_COUNT; id++)
        admit_handler(dispatcher->handlers, services[id].name);
}

static const json_t *route_of(struct dispatcher *dispatcher, const char *tap_id)
{
    if (!tap_id)
        return NULL;
    if (!json_object_get(dispatcher->routes, tap_id))
        dd_json_set(dispatcher->routes, tap_id, ask(dispatcher->config, "--alert-route", tap_id));
    return json_object_get(dispatcher->routes, tap_id);
}

static void address(struct mailing *mailing, const struct dispatcher *dispatcher,
                    enum service_id id, const char *channel)
{
    const json_t *handler = json_object_get(dispatcher->handlers, services[id].name);
    const struct service_health *health = &dispatcher->health[id];
    if (!handler)
        return;
    struct post *post = &mailing->posts[mailing->count++];
    *post = (struct post){
        .service = &services[id],
        .url = dd_json_text(handler, "url"),
        .token = dd_json_text(handler, "token"),
        .channel = channel,
        .body = services[id].compose(mailing->alert, channel),
        .attempts_left = health->is_down ? 1 : ATTEMPTS,
    };
    if (health->resting_until > dd_clock()) {
        dd_fail(&post->failure, "not tried, since it stalled less than a minute ago");
        post->outcome = POST_REFUSED;
    }
}

static void address_slack(struct mailing *mailing, const struct dispatcher *dispatcher,
                          const char *own_channel)
{
    const json_t *slack = json_object_get(dispatcher->handlers, services[SERVICE_SLACK].name);
    const char *channel = dd_json_text(slack, "channel");
    if (channel)
        address(mailing, dispatcher, SERVICE_SLACK, channel);
    if (own_channel && !dd_text_is(own_channel, channel))
        address(mailing, dispatcher, SERVICE_SLACK, own_channel);
    if (slack && !channel && !own_channel) {
        struct dd_error err = {0};
        dd_hint(&err, "set alert_handlers.slack.channel, in quotes if it starts with #");
        dd_fail(&err, "cannot send %s to slack: it has no channel", mailing->alert->subject);
        dd_report(&err);
    }
}

static void conclude(struct dispatcher *dispatcher, struct post *post, const char *subject)
{
    struct service_health *health = &dispatcher->health[post->service - services];
    json_decref(post->body);
    if (post->attempts_made)
        health->is_down = post->outcome == POST_UNAVAILABLE || post->outcome == POST_STALLED;
    if (post->outcome == POST_STALLED)
        health->resting_until = dd_clock() + REST_SECONDS;
    if (post->outcome == POST_DELIVERED)
        return;
    dd_wrap(&post->failure, "cannot send %.200s to %s%s%s", subject, post->service->name,
            post->channel ? " " : "", post->channel ? post->channel : "");
    dd_report(&post->failure);
}

bool dispatch_alert(struct dispatcher *dispatcher, const struct alert *alert)
{
    if (!dispatcher->handlers)
        load_handlers(dispatcher);
    if (!json_object_size(dispatcher->handlers))
        return true;
    const json_t *route = route_of(dispatcher, alert->tap_id);
    if (json_is_false(json_object_get(route, "send_alert")))
        return false;
    struct mailing mailing = {.alert = alert};
    address(&mailing, dispatcher, SERVICE_VICTOROPS, NULL);
    if (alert->kind != ALERT_RECOVERY) {
        address_slack(&mailing, dispatcher, dd_json_text(route, "slack_channel"));
        address(&mailing, dispatcher, SERVICE_WEBHOOK, NULL);
    }
    post_all(&dispatcher->office, mailing.posts, mailing.count);
    for (size_t i = 0; i < mailing.count; i++)
        conclude(dispatcher, &mailing.posts[i], alert->subject);
    return true;
}

void dispatcher_free(struct dispatcher *dispatcher)
{
    json_decref(dispatcher->handlers);
    json_decref(dispatcher->routes);
    post_office_close(&dispatcher->office);
}

/* Who is told of an alert, and how each handler is faring. ddconf is asked only when need be. */
#ifndef DDALERT_DISPATCH_H
#define DDALERT_DISPATCH_H

#include "ddalert/post.h"

/* How a service fared last, so that a dead one does not hold up a thousand alerts. */
struct service_health {
    bool is_down;
    double resting_until;
};

struct dispatcher {
    const char *config;
    struct http_client client;
    json_t *handlers;   /* NULL until they are needed */
    json_t *routes;     /* by tap; null for one whose file cannot be read */
    bool lacks_channel; /* Slack has none, and that has been reported */
    struct service_health health[SERVICE_COUNT];
    bool service_came_back;
};

/* The posts for one alert. Slack may get two, for the handler's channel and for the tap's. */
struct mailing {
    struct post posts[SERVICE_COUNT + 1];
    size_t count;
    bool is_complete; /* false when a fault in the config hides a destination */
};

struct dispatcher dispatcher_new(const char *config, int64_t timeout_seconds);
void dispatcher_free(struct dispatcher *dispatcher);

/* Whether the config was read, and names no handler. */
bool dispatcher_has_no_handlers(struct dispatcher *dispatcher);
/* alert_handlers.group: "window", "check" or "tap". NULL when the config cannot be read. */
const char *dispatcher_grouping(struct dispatcher *dispatcher);
/* Whether the alert's tap has `send_alert: false`. */
bool dispatcher_silences(struct dispatcher *dispatcher, const struct alert *alert);

/* Finds every destination. The caller may take some out before it sends. */
struct mailing dispatcher_address(struct dispatcher *dispatcher, const struct alert *alert);
/* Gives every post its outcome, and reports each failure, which raises the exit status. */
void dispatcher_send(struct dispatcher *dispatcher, const struct alert *alert,
                     struct mailing *mailing, struct post_listener listener);
/* "slack #data" or "webhook", which the caller frees. */
char *destination_name(const struct post *post);

#endif

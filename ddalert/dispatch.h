/* Who is told of an alert. The config is asked when the first one comes, not before. */
#ifndef DDALERT_DISPATCH_H
#define DDALERT_DISPATCH_H

#include "ddalert/post.h"

/* How a service fared last, so that a dead one does not hold up a thousand alerts. */
struct service_health {
    bool is_down;
    double resting_until;
};

/* Set the config, which may be NULL, and the office's timeout; the rest start as zero. */
struct dispatcher {
    const char *config;
    struct post_office office;
    json_t *handlers, *routes;
    struct service_health health[SERVICE_COUNT];
};

/* Returns false if its tap is silenced. Reports each failure, which raises the exit status. */
bool dispatch_alert(struct dispatcher *dispatcher, const struct alert *alert);
void dispatcher_free(struct dispatcher *dispatcher);

#endif

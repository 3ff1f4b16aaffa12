/* What each service is sent, and what its answer means. */
#ifndef DDALERT_SERVICE_H
#define DDALERT_SERVICE_H

#include "ddalert/alert.h"

enum service_id {
    SERVICE_SLACK,
    SERVICE_VICTOROPS,
    SERVICE_WEBHOOK,
    SERVICE_COUNT,
};

enum reply_verdict {
    REPLY_TAKEN,
    REPLY_TRY_AGAIN,
    REPLY_REFUSED,
};

struct service {
    const char *name; /* its key under alert_handlers */
    /* A new request body, for an alert from alert_restore(). Only Slack has channels. */
    json_t *(*compose)(const struct alert *alert, const char *channel);
    /* Judges the body of a 2xx reply, which is NULL if it is no JSON. `err` says why not. */
    enum reply_verdict (*judge)(const json_t *reply, struct dd_error *err);
};

extern const struct service services[SERVICE_COUNT];

#endif

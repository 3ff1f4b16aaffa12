/* HTTP POSTs of JSON, side by side, each retried within bounds. */
#ifndef DDALERT_POST_H
#define DDALERT_POST_H

#include <curl/curl.h>

#include "ddalert/service.h"
#include "libcommon/core/buf.h"

enum post_outcome {
    POST_PENDING,
    POST_DELIVERED,
    POST_REFUSED,     /* trying again would not help */
    POST_UNAVAILABLE, /* every attempt failed, quickly */
    POST_STALLED,     /* the last attempt timed out, or was told to stay away */
};

/* Set the first group; the rest start as zero. */
struct post {
    const struct service *service;
    const char *url, *token, *channel; /* the last two may be NULL */
    json_t *body;
    int attempts_left;

    enum post_outcome outcome;
    struct dd_error failure; /* never quotes the URL */

    CURL *transfer;
    struct curl_slist *headers;
    struct dd_buf reply;
    int attempts_made;
    double due;
};

/* Keeps connections open from one alert to the next. Set the timeout; the rest start as zero. */
struct post_office {
    int64_t timeout_seconds;
    CURLM *transfers;
};

/* Returns once every post has its outcome. */
void post_all(struct post_office *office, struct post *posts, size_t count);
void post_office_close(struct post_office *office);

#endif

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

struct post {
    /* The request. */
    const struct service *service;
    const char *url, *token, *channel; /* the last two may be NULL */
    json_t *body;
    int attempts_left;

    /* What became of it. */
    enum post_outcome outcome;
    struct dd_error failure; /* never quotes the URL */

    /* The attempt under way. */
    CURL *transfer;
    struct curl_slist *headers;
    struct dd_buf reply;
    int attempts_made;
    double due;
};

/* Keeps connections open from one alert to the next. */
struct http_client {
    int64_t timeout_seconds;
    CURLM *transfers;
    void (*while_waiting)(void *context); /* called often while a post is pending; may be NULL */
    void *context;
};

/* Called as soon as a post is delivered, while the others may still take many seconds. */
struct post_listener {
    void (*delivered)(const struct post *post, void *context);
    void *context;
};

/* Returns once every post has its outcome. */
void post_all(struct http_client *client, struct post *posts, size_t count,
              struct post_listener listener);
void http_client_close(struct http_client *client);

#endif

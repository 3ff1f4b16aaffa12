/* ddprobe's dealings with the backend: claiming a job, and showing that it is still at work. */
#ifndef DDPROBE_CLAIM_H
#define DDPROBE_CLAIM_H

#include <jansson.h>
#include <stdbool.h>

#include "libcommon/core/error.h"

/* Start it with `config` alone. The backend is opened by the first claim. */
struct claims {
    const char *config;
    struct dd_backend *backend;
    bool backend_is_down;
    const char *run_id; /* while a claim is ours */
    double last_sign_of_life;
};

/* Opens the backend if need be. */
struct dd_backend *claims_backend(struct claims *claims, struct dd_error *err);
/* Returns 1 if the job is ours, 0 if not, with the reason in `err`, or -1. */
int claim_take(struct claims *claims, const json_t *job, const char *run_id, struct dd_error *err);
/* Gives a sign of life if one is due. */
void claim_keep_alive(struct claims *claims);
/* Marks the result as interrupted, and records it if the claim is ours. */
void claim_give_up(struct claims *claims, json_t *result);
void claims_free(struct claims *claims);

#endif

/*
 * ddprobe's dealings with the backend: claiming a job, showing that it is still at work, and going
 * on with the rest of an audit's part when a job has compared only its start.
 */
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
    bool was_needless;  /* the last one was lost to a run that has passed */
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
/* If the claim is ours and the result covers less than the job, queues jobs for the rest. */
int claim_queue_rest(struct claims *claims, const json_t *job, json_t *result, json_t *queue,
                     struct dd_error *err);
/* Tells the backend the tables of a check of "*", and queues jobs for those that are new to it. */
int claims_queue_members(struct claims *claims, const json_t *job, json_t *members, json_t *queue,
                         struct dd_error *err);
void claims_free(struct claims *claims);

#endif

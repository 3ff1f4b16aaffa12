/*
 * Talking to the backend. Statements take one JSON parameter and yield one JSON column. Nothing
 * outlives a transaction, so a pooler may sit in between, and every wait has a deadline.
 */
#ifndef DD_BACKEND_H
#define DD_BACKEND_H

#include <jansson.h>
#include <stdbool.h>

#include "libcommon/core/error.h"

/* The number of migrations. */
enum {
    DD_SCHEMA_VERSION = 14
};

enum dd_access {
    DD_READ,   /* read-only, and given up on a stop signal */
    DD_WRITE,  /* seen through whatever signal comes */
    DD_BULK,   /* as DD_WRITE, with ten times the patience */
    DD_SCHEMA, /* as DD_BULK, whatever the schema's version */
};

#define dd_auto_backend struct dd_backend *DD_CLEANUP(dd_backend_close_indirect)

struct dd_backend;

/* For $DD_BACKEND, else the backend_db of `config`, which may be NULL. It connects on first use. */
struct dd_backend *dd_backend_open(const char *config, struct dd_error *err);
/* Takes NULL. */
void dd_backend_close(struct dd_backend *backend);

/* $DD_BACKEND, or NULL when it is unset or empty. */
const char *dd_backend_url(void);
/* The settings in $DD_BACKEND, else those of the config's backend_db. */
json_t *dd_backend_settings(const char *config, struct dd_error *err);
/* Connects when first used, and again whenever the connection was lost. */
struct dd_backend *dd_backend_new(json_t *settings, struct dd_error *err);
void dd_backend_close_indirect(struct dd_backend **backend);

/*
 * One statement in a transaction of its own, and one round trip. Returns its rows, as an array. If
 * the connection is lost it may be sent again, and its argument then has the member "resent".
 */
json_t *dd_backend_call(struct dd_backend *backend, enum dd_access access, const char *sql,
                        const json_t *argument, struct dd_error *err);

/* The steps of a longer transaction, with the access DD_SCHEMA. One that fails has rolled it back.
 */
int dd_backend_begin(struct dd_backend *backend, struct dd_error *err);
/* Without an argument `sql` may hold several statements. `rows` may be NULL. */
int dd_backend_run(struct dd_backend *backend, const char *sql, const json_t *argument,
                   json_t **rows, struct dd_error *err);
int dd_backend_commit(struct dd_backend *backend, struct dd_error *err);

/* Whether the last failure was the backend's own, as opposed to that of what was asked of it. */
bool dd_backend_is_down(const struct dd_backend *backend);
/* Whether the last call failed in such a way that it may have been committed all the same. */
bool dd_backend_is_in_doubt(const struct dd_backend *backend);
/* Fails unless a schema of this version is the one that this release works with. */
int dd_backend_check_version(int64_t version, struct dd_error *err);

#endif

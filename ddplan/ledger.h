/* ddplan's questions to the backend, and the records that are made from the answers. */
#ifndef DDPLAN_LEDGER_H
#define DDPLAN_LEDGER_H

#include <jansson.h>

#include "ddplan/request.h"
#include "libcommon/backend/backend.h"

struct ledger {
    struct dd_backend *backend;
    const struct request *request;
    const json_t *run; /* the row of sql/run.sql that the request names, or NULL */
};

/* The rows of a query whose $1 is the request. `extra` adds fields to that, and may be NULL. */
json_t *ledger_ask(const struct ledger *ledger, const char *sql, json_t *extra,
                   struct dd_error *err);
/* As ledger_ask(), but having no row is the error of ledger_no_match(). */
json_t *ledger_select(const struct ledger *ledger, const char *sql, struct dd_error *err);
int ledger_no_match(const struct ledger *ledger, struct dd_error *err);
/* The one selected run whose id starts as the request says. */
json_t *ledger_find_run(const struct ledger *ledger, struct dd_error *err);
/* The whole id of ledger->run, or NULL. */
const char *ledger_run_id(const struct ledger *ledger);

/* A record of this kind, from what the backend's dd_revision_fields() gives. */
json_t *revision_record(const char *kind, const json_t *revision);
/* The same with what dd_attempt_fields() gives. */
json_t *attempt_record(const char *kind, const json_t *revision, json_t *attempt);
/* Copies the fields that are not null. */
void add_fields(json_t *record, json_t *fields);

#endif

/* ddplan's questions to the backend, and the records that are made from the answers. */
#ifndef DDPLAN_LEDGER_H
#define DDPLAN_LEDGER_H

#include <jansson.h>

#include "ddplan/request.h"
#include "libcommon/backend/backend.h"

struct ledger {
    struct dd_backend *backend;
    const struct request *request;
};

/* The rows of a query that continues sql/selection.sql. `extra` adds to $1, and may be NULL. */
json_t *ledger_ask(const struct ledger *ledger, const char *sql, json_t *extra,
                   struct dd_error *err);
/* As ledger_ask(), but having no row is the error of ledger_no_match(). */
json_t *ledger_select(const struct ledger *ledger, const char *sql, struct dd_error *err);
int ledger_no_match(const struct ledger *ledger, struct dd_error *err);

/* A record of this kind holding the definition and revision that `identity` gives. */
json_t *revision_record(const char *kind, const json_t *identity);
/* Copies the fields that are not null, and window_start even if it is. */
void add_fields(json_t *record, json_t *fields);

#endif

/* Questions for a server's catalog, which a connector answers with a phrase or with a call. */
#ifndef DD_ASK_H
#define DD_ASK_H

#include "libcommon/catalog/table.h"

/* Every function here that returns an int gives 0, -1, or DD_UNANSWERED if the connector cannot
 * say. */
int dd_ask(struct dd_session *session, const struct dd_question *question, dd_row_sink *take,
           void *context, struct dd_error *err);
/* The two halves of dd_ask(), so that several servers can work at once. Wait only after a 0. */
int dd_ask_send(struct dd_session *session, const struct dd_question *question, dd_row_sink *take,
                void *context);
int dd_ask_wait(struct dd_session *session, struct dd_error *err);
/* It borrows from the table. */
struct dd_question dd_question_about(const struct dd_table *table, enum dd_topic topic);

/*
 * Appends {schema, table, rows} to the array `tables` for each base table of the schema, or of the
 * default one for NULL. `rows` is an estimate, or -1. The name is tried again in the engine's case.
 */
int dd_ask_tables(struct dd_session *session, const char *schema, json_t *tables,
                  struct dd_error *err);
/* Sets, in the object `values`, each auto-numbered column's name to its next value, as text. */
int dd_ask_next_values(struct dd_session *session, const struct dd_table *table, json_t *values,
                       struct dd_error *err);
/* The zone that the server gives its other clients, as it names it. The caller frees it. */
int dd_ask_zone(struct dd_session *session, char **zone, struct dd_error *err);
/* Whether ddprobe can read the whole table in short statements. Returns 0 or -1. */
int dd_ask_can_chunk(struct dd_session *session, const struct dd_table *table, bool *can,
                     struct dd_error *err);

#endif

/*
 * Questions for an idle session's connector. Every function here that returns an int gives 0, -1,
 * or DD_UNANSWERED if the connector cannot say.
 */
#ifndef DD_ASK_H
#define DD_ASK_H

#include "libcommon/catalog/table.h"

/* Its sink, if it has one, is called on the session's thread. `table` may be NULL. */
int dd_ask(struct dd_session *session, const struct dd_table *table, struct dd_question question,
           struct dd_error *err);
/* The two halves of dd_ask(), so that several servers can work at once. */
void dd_ask_send(struct dd_session *session, const struct dd_question *question);
int dd_ask_wait(struct dd_session *session, struct dd_error *err);
/* It borrows from the table. */
struct dd_name dd_name_of(const struct dd_table *table);

/*
 * Appends {schema, table, kind, rows, unpopulated} to the array for each relation of the schema, or
 * of the default one for NULL. `kind` is a dd_relation_kind, and `rows` an estimate or -1. The name
 * is tried again in the engine's case.
 */
int dd_ask_relations(struct dd_session *session, const char *schema, json_t *relations,
                     struct dd_error *err);
/* The same for only the base tables. */
int dd_ask_tables(struct dd_session *session, const char *schema, json_t *tables,
                  struct dd_error *err);
/* The zone that the server gives its other clients, as it names it. The caller frees it. */
int dd_ask_zone(struct dd_session *session, char **zone, struct dd_error *err);
/* Whether ddprobe can read the whole table in short statements. Returns 0 or -1. */
int dd_ask_can_chunk(struct dd_session *session, const struct dd_table *table, bool *can,
                     struct dd_error *err);

/*
 * `table` and `position`, which is another server's, may be NULL. A connector that cannot say is
 * taken for no replica, so this returns 0 or -1. Free the answer even after a failure.
 */
int dd_ask_replication(struct dd_session *session, const struct dd_table *table,
                       const char *position, bool wants_position, struct dd_replication *answer,
                       struct dd_error *err);
void dd_replication_free(struct dd_replication *answer);
/*
 * Gives a target that is a replica ten seconds to apply all that the source has now. `tables` may
 * be NULL. Returns 1 if it does not get so far, or else 0 or -1.
 */
int dd_await_replica(struct dd_session *const sessions[DD_SIDES], const struct dd_table *tables,
                     struct dd_error *err);

#endif

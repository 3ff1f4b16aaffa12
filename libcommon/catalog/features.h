/* What a schema has besides rows: keys, constraints, defaults, counters, triggers and the like. */
#ifndef DD_FEATURES_H
#define DD_FEATURES_H

#include "libcommon/catalog/table.h"
#include "libcommon/connector/builtin.h"

/* Those of one table, or those of a schema that belong to no table. They are borrowed. */
struct dd_features {
    const struct dd_feature *each;
    size_t count;
    const char *const *unseen; /* for each kind, why some may be left out; or NULL */
    const char *spelling;      /* see DD_FACT_SPELLING; may be NULL */
    size_t name_limit;
};

/* Start it as {0}. Once it is read, several threads may look at it. */
struct dd_structure {
    struct dd_feature *each; /* by table; a counter's `next` is a number */
    size_t count;
    const char *unseen[DD_FEATURE_KINDS];
    const char *spelling;
    size_t name_limit;
    json_t *strings; /* its keys are what the pointers borrow from */
};

/*
 * Replaces `structure` with that of the schema, or of one table of it if `table` is not NULL.
 * Returns 0, -1, or DD_UNANSWERED if the connector cannot say.
 */
int dd_structure_read(struct dd_structure *structure, struct dd_session *session,
                      const char *schema, const struct dd_table *table, struct dd_error *err);
/* Replaces it with what every connector tells of a table: its indexes and NOT NULL. */
void dd_structure_infer(struct dd_structure *structure, const struct dd_table *table);
/* `table` is NULL for the schema's own. */
struct dd_features dd_structure_of(const struct dd_structure *structure, const char *table);
void dd_structure_free(struct dd_structure *structure);

#endif

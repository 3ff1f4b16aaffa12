/* What the catalog says of a table: its columns, its indexes and its size. */
#ifndef DD_TABLE_H
#define DD_TABLE_H

#include "libcommon/connector/session.h"
#include "libcommon/record/definition.h"

struct dd_index {
    char *name;
    char *problem;   /* why it cannot serve a range scan, or NULL */
    json_t *columns; /* names; null for an expression */
    bool primary, unique, nulls_first;
    bool in_order; /* the rows are stored roughly in its order */
};

/* Start it as {0}. */
struct dd_table {
    char *sql;                      /* quoted and qualified */
    char *database, *schema, *name; /* unquoted, as they were found; NULL where none was given */
    char *found_in;                 /* its schema, even if none was given; or NULL */
    char *instance, *origin;        /* as in struct dd_identity */
    enum dd_relation_kind kind;
    struct dd_column *columns;
    size_t column_count;
    struct dd_index *indexes;
    size_t index_count;
    int64_t rows, bytes; /* estimates; -1 when there is none */
    int64_t partitions;
    json_t *ordered;                  /* the names in DD_FACT_ORDER */
    bool rows_guessed, hides_nothing; /* as in struct dd_relation */

    char *asked_as; /* what was asked for, and when */
    double read_at;
    struct dd_agenda *agenda; /* the owner may set it, and it outlasts what is read */
};

/*
 * Replaces `table` with the named one. If it already is that table and was read within the last
 * second it is kept, so that a run of small windows does not mostly read the catalog.
 */
int dd_table_describe(struct dd_table *table, struct dd_session *session,
                      const struct dd_table_name *name, struct dd_error *err);
/* The same for several tables at once, each on a session of its own. */
int dd_tables_describe(struct dd_table *tables, struct dd_session *const *sessions,
                       const struct dd_table_name *names, size_t count, struct dd_error *err);
/*
 * Replaces `result` with the columns that selecting `expressions`, a list in SQL, from `table`
 * would give. It reads no row. A connector that cannot tell leaves `result` without columns.
 */
int dd_table_describe_expressions(struct dd_table *result, struct dd_session *session,
                                  const struct dd_table *table, const char *expressions,
                                  struct dd_error *err);
void dd_table_free(struct dd_table *table);

/* Whether the two are one table, on one server, whatever the addresses that reached it. */
bool dd_tables_are_one(const struct dd_table tables[DD_SIDES],
                       struct dd_session *const sessions[DD_SIDES]);

/* Appends a deep copy. */
void dd_table_add_column(struct dd_table *table, const struct dd_column *column);
/* By exact name, then by a unique match that ignores case; else NULL. */
const struct dd_column *dd_table_column(const struct dd_table *table, const char *name);
bool dd_index_leads_with(const struct dd_index *index, const char *column);
/* A usable index that leads with the column, preferably one in the table's order; or NULL. */
const struct dd_index *dd_table_index(const struct dd_table *table, const char *column);
/* That column of the index, counting from 0, if a scan can be cut into ranges of it; else NULL. */
const struct dd_column *dd_index_can_cut(const struct dd_table *table, const struct dd_index *index,
                                         size_t position, const struct dd_session *session);
/* The names in the primary key, borrowed; or NULL. */
const json_t *dd_table_primary_key(const struct dd_table *table);
/* Whether an index keeps rows apart on some of these columns, where none is NULL. */
bool dd_table_is_unique_on(const struct dd_table *table, const json_t *columns);

#endif

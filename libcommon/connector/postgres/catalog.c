/*
 * A question is answered in two steps of one transaction. First its subject, such as the table's
 * OID, is looked up through the role's own search_path. Then the path is cut down to pg_catalog,
 * and a fixed query runs with the subject as $1.
 */
#include "libcommon/connector/postgres/catalog.h"

#include <stdlib.h>

#include "libcommon/connector/postgres/columns.sql.h"
#include "libcommon/connector/postgres/indexes.sql.h"
#include "libcommon/connector/postgres/ordered.sql.h"
#include "libcommon/connector/postgres/pages.sql.h"
#include "libcommon/connector/postgres/position.sql.h"
#include "libcommon/connector/postgres/replayed.sql.h"
#include "libcommon/connector/postgres/replica.sql.h"
#include "libcommon/connector/postgres/sequences.sql.h"
#include "libcommon/connector/postgres/size.sql.h"
#include "libcommon/connector/postgres/tables.sql.h"
#include "libcommon/core/json.h"

enum subject {
    SUBJECT_NONE,
    SUBJECT_TABLE,  /* its OID */
    SUBJECT_SCHEMA, /* its name */
    SUBJECT_TEXT,   /* the question's `sql` */
};

static const struct topic {
    const char *sql;
    enum subject subject;
} topics[] = {
    [DD_ASK_COLUMNS] = {.sql = columns_sql, .subject = SUBJECT_TABLE},
    [DD_ASK_INDEXES] = {.sql = indexes_sql, .subject = SUBJECT_TABLE},
    [DD_ASK_SIZE] = {.sql = size_sql, .subject = SUBJECT_TABLE},
    [DD_ASK_ORDERED_COLUMNS] = {.sql = ordered_sql, .subject = SUBJECT_TABLE},
    [DD_ASK_TABLES] = {.sql = tables_sql, .subject = SUBJECT_SCHEMA},
    [DD_ASK_DESCRIBE] = {.sql = columns_sql},
    [DD_ASK_NEXT_VALUES] = {.sql = sequences_sql, .subject = SUBJECT_TABLE},
    [DD_ASK_ZONE] = {.sql = "SELECT reset_val FROM pg_settings WHERE name = 'TimeZone'"},
    [DD_ASK_REPLICA] = {.sql = replica_sql},
    [DD_ASK_POSITION] = {.sql = position_sql},
    [DD_ASK_REPLAYED] = {.sql = replayed_sql, .subject = SUBJECT_TEXT},
    [DD_ASK_PAGES] = {.sql = pages_sql, .subject = SUBJECT_TABLE},
    [DD_ASK_NOTHING] = {.sql = "SELECT WHERE false"},
};

/* A select list is worked out from left to right, so the path changes after the look-up. */
static char *subject_query(const struct pg_link *link, const struct dd_question *question)
{
    static const char pin[] = "pg_catalog.set_config('search_path', 'pg_catalog', true)";
    const enum subject subject = topics[question->topic].subject;
    const char *text = subject == SUBJECT_SCHEMA ? question->schema : question->sql;
    dd_auto_free char *quoted = subject && text ? pg_quote(link, text, PQescapeLiteral) : NULL;
    const char *literal = quoted ? quoted : "NULL";
    if (subject == SUBJECT_TABLE)
        return dd_format("SELECT pg_catalog.to_regclass(%s)::pg_catalog.oid, %s", literal, pin);
    if (subject == SUBJECT_SCHEMA && !text)
        return dd_format("SELECT pg_catalog.current_schema(), %s", pin);
    return dd_format("SELECT %s, %s", literal, pin);
}

/* The query's columns as the JSON that columns.sql takes; or NULL. */
static char *describe(struct pg_link *link, const struct dd_question *question,
                      struct dd_fault *fault)
{
    int status = pg_begin(link, question->timeout_seconds, fault);
    dd_auto_result *columns = status ? NULL : pg_describe(link, question->sql, fault);
    if (pg_end(link, columns ? 0 : -1, fault))
        return NULL;
    json_auto_t *list = json_array();
    for (int i = 0; i < PQnfields(columns); i++) {
        json_t *column = json_object();
        dd_json_set(column, "number", json_integer(i + 1));
        dd_json_set_text(column, "name", PQfname(columns, i));
        dd_json_set(column, "type", json_integer(PQftype(columns, i)));
        dd_json_set(column, "modifier", json_integer(PQfmod(columns, i)));
        dd_json_append(list, column);
    }
    struct dd_buf text = {0};
    dd_json_dump(&text, list, 0);
    return dd_buf_detach(&text);
}

static void keep_text(void *context, const char *const *cells, size_t count)
{
    if (count == 1 && cells[0])
        dd_buf_add(context, cells[0]);
}

/* For a query whose answer is the query to run, if there is any. */
static int run_twice(struct pg_link *link, const char *sql, const char *subject, dd_row_sink *sink,
                     void *context, struct dd_fault *fault)
{
    dd_auto_buf second = {0};
    if (pg_rows(link, sql, &subject, 1, keep_text, &second, fault))
        return -1;
    return second.length ? pg_rows(link, second.data, NULL, 0, sink, context, fault) : 0;
}

int pg_ask_catalog(struct pg_link *link, const struct dd_question *question, dd_row_sink *sink,
                   void *context, struct dd_fault *fault)
{
    if (question->topic >= DD_COUNT(topics) || !topics[question->topic].sql)
        return DD_UNANSWERED;
    const struct topic *topic = &topics[question->topic];
    dd_auto_free char *listed = NULL;
    if (question->topic == DD_ASK_DESCRIBE && !(listed = describe(link, question, fault)))
        return -1;

    dd_auto_free char *look_up = subject_query(link, question);
    dd_auto_result *found = pg_begin_with(link, question->timeout_seconds, look_up, fault);
    if (!found)
        return pg_end(link, -1, fault);
    const char *subject = PQgetisnull(found, 0, 0) ? NULL : PQgetvalue(found, 0, 0);
    if (question->topic == DD_ASK_NEXT_VALUES)
        return pg_end(link, run_twice(link, topic->sql, subject, sink, context, fault), fault);
    const char *const parameters[] = {subject, listed};
    const int count = topic->sql == columns_sql ? 2 : topic->subject != SUBJECT_NONE;
    return pg_end(link, pg_rows(link, topic->sql, parameters, count, sink, context, fault), fault);
}

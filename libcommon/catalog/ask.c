#include "libcommon/catalog/ask.h"

#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

static char *literal_or_null(const struct dd_session *session, const char *text)
{
    return text ? dd_sql_text(session, text) : dd_strdup("NULL");
}

/* The query that answers the question, or NULL if the connector has no such phrase. */
static char *word_question(const struct dd_session *session, const struct dd_question *question)
{
    dd_auto_free char *qualified = literal_or_null(session, question->sql);
    dd_auto_free char *schema = literal_or_null(session, question->schema);
    dd_auto_free char *table = literal_or_null(session, question->table);
    const char *const arguments[4] = {question->sql, qualified, schema, table};
    switch (question->topic) {
    case DD_ASK_COLUMNS:
        return dd_sql_expand(session->dialect, DD_SQL_COLUMNS, NULL, arguments);
    case DD_ASK_INDEXES:
        return dd_sql_expand(session->dialect, DD_SQL_INDEXES, NULL, arguments);
    case DD_ASK_SIZE:
        return dd_sql_expand(session->dialect, DD_SQL_SIZE, NULL, arguments);
    case DD_ASK_ORDERED_COLUMNS:
        return dd_sql_expand(session->dialect, DD_SQL_ORDERED_COLUMNS, NULL, arguments);
    case DD_ASK_TABLES:
        return dd_sql_expand(session->dialect, DD_SQL_TABLES, NULL, arguments);
    case DD_ASK_DESCRIBE:
        return dd_sql_expand(session->dialect, DD_SQL_DESCRIBE, NULL, arguments);
    case DD_ASK_NEXT_VALUES:
        return dd_sql_expand(session->dialect, DD_SQL_NEXT_VALUES, NULL, arguments);
    case DD_ASK_ZONE:
        return dd_sql_expand(session->dialect, DD_SQL_ZONE, NULL, arguments);
    default:
        return NULL;
    }
}

int dd_ask_send(struct dd_session *session, const struct dd_question *question, dd_row_sink *take,
                void *context)
{
    dd_auto_free char *sql = word_question(session, question);
    if (!sql && !session->connector->ask)
        return DD_UNANSWERED;
    const struct dd_query query = {
        .sql = sql,
        .question = sql ? NULL : question,
        .raw = take,
        .context = context,
    };
    dd_session_send(session, &query);
    return 0;
}

int dd_ask_wait(struct dd_session *session, struct dd_error *err)
{
    struct dd_error failure = *err;
    if (dd_sessions_wait_all(&session, 1, &failure) == 0)
        return 0;
    if (session->outcome == DD_FAILED_UNANSWERED)
        return DD_UNANSWERED;
    *err = failure;
    return -1;
}

int dd_ask(struct dd_session *session, const struct dd_question *question, dd_row_sink *take,
           void *context, struct dd_error *err)
{
    const int status = dd_ask_send(session, question, take, context);
    return status ? status : dd_ask_wait(session, err);
}

struct dd_question dd_question_about(const struct dd_table *table, enum dd_topic topic)
{
    return (struct dd_question){
        .topic = topic,
        .database = table->database,
        .schema = table->schema,
        .table = table->name,
        .sql = table->sql,
    };
}

struct answer {
    json_t *value;
    bool garbled;
};

static int gather(struct dd_session *session, const struct dd_question *question, dd_row_sink *take,
                  json_t *value, struct dd_error *err)
{
    struct answer answer = {.value = value};
    int status = dd_ask(session, question, take, &answer, err);
    if (status == 0 && answer.garbled)
        return dd_fail(err, "%s: the catalog's answer makes no sense", session->label);
    return status;
}

static void take_table(void *context, const char *const *cells, size_t count)
{
    struct answer *answer = context;
    int64_t rows = -1;
    json_t *table = NULL;
    if (count == 3 && (!cells[2] || dd_text_integer(cells[2], &rows)))
        table = json_pack("{s:s?, s:s, s:I}", "schema", cells[0], "table", cells[1], "rows",
                          (json_int_t)rows);
    if (table)
        dd_json_append(answer->value, table);
    else
        answer->garbled = true;
}

int dd_ask_tables(struct dd_session *session, const char *schema, json_t *tables,
                  struct dd_error *err)
{
    const enum dd_folding folding = session->dialect->folding;
    const size_t before = json_array_size(tables);
    struct dd_question question = {.topic = DD_ASK_TABLES, .schema = schema};
    int status = gather(session, &question, take_table, tables, err);
    if (status || json_array_size(tables) > before || !schema || folding == DD_FOLD_NONE)
        return status;
    dd_auto_free char *folded = dd_text_change_case(schema, folding == DD_FOLD_UPPER);
    question.schema = folded;
    return gather(session, &question, take_table, tables, err);
}

static void take_next_value(void *context, const char *const *cells, size_t count)
{
    struct answer *answer = context;
    if (count != 2 || !cells[0] ||
        (cells[1] && json_object_set_new(answer->value, cells[0], json_string(cells[1]))))
        answer->garbled = true;
}

int dd_ask_next_values(struct dd_session *session, const struct dd_table *table, json_t *values,
                       struct dd_error *err)
{
    const struct dd_question question = dd_question_about(table, DD_ASK_NEXT_VALUES);
    return gather(session, &question, take_next_value, values, err);
}

static void take_zone(void *context, const char *const *cells, size_t count)
{
    char **zone = context;
    if (count == 1 && cells[0] && !*zone)
        *zone = dd_strdup(cells[0]);
}

int dd_ask_zone(struct dd_session *session, char **zone, struct dd_error *err)
{
    *zone = NULL;
    int status = dd_ask(session, &(struct dd_question){.topic = DD_ASK_ZONE}, take_zone, zone, err);
    return status == 0 && !*zone ? DD_UNANSWERED : status;
}

static void note_row(void *context, const char *const *cells, size_t count)
{
    (void)cells;
    (void)count;
    *(bool *)context = true;
}

int dd_ask_can_chunk(struct dd_session *session, const struct dd_table *table, bool *can,
                     struct dd_error *err)
{
    *can = false;
    for (size_t i = 0; i < table->index_count; i++)
        *can |= dd_index_can_cut(table, &table->indexes[i], 0, session) != NULL;
    const struct dd_question question = dd_question_about(table, DD_ASK_PAGES);
    return !*can && dd_ask(session, &question, note_row, can, err) < 0 ? -1 : 0;
}

/*
 * Reads a struct dd_table from the catalog: its columns, indexes, size and order. For a small table
 * that is most of the work, so a source and a target are asked each question at the same time.
 */
#include <stdlib.h>
#include <string.h>

#include "libcommon/catalog/ask.h"
#include "libcommon/catalog/table.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/time/instant.h"

enum {
    FRESH_SECONDS = 1,
    INDEX_PARTS_LIMIT = 4096,
    SMALL_TABLE_ROWS = 10000
};

struct reading {
    struct dd_table *table;
    struct dd_session *session;
    const struct dd_table_name *name;
    bool wanted; /* the next question is for this table too */
    int status;  /* of the last question, as dd_ask() returns it */
    bool garbled;
};

static void take_column(void *context, const char *const *cells, size_t count)
{
    struct reading *reading = context;
    struct dd_column column = {0};
    struct dd_column element = {0};
    if (reading->session->dialect->read_column(cells, count, &column, &element) || !column.name ||
        !dd_utf8_valid(column.name, strlen(column.name)))
        reading->garbled = true;
    else
        dd_table_add_column(reading->table, &column);
}

static struct dd_index *index_for(struct dd_table *table, const struct dd_index_part *part)
{
    if (table->index_count && strcmp(table->indexes[table->index_count - 1].name, part->index) == 0)
        return &table->indexes[table->index_count - 1];
    table->indexes = dd_resize(table->indexes, table->index_count + 1, sizeof *table->indexes);
    table->indexes[table->index_count] = (struct dd_index){
        .name = dd_strdup(part->index),
        .columns = json_array(),
        .primary = part->primary,
        .unique = part->unique,
        .nulls_first = part->nulls_first,
        .in_order = part->primary,
    };
    return &table->indexes[table->index_count++];
}

static void take_index_part(void *context, const char *const *cells, size_t count)
{
    struct reading *reading = context;
    struct dd_index_part part = {0};
    if (reading->session->dialect->read_index(cells, count, &part) || !part.index ||
        part.position < 1 || part.position > INDEX_PARTS_LIMIT) {
        reading->garbled = true;
        return;
    }
    struct dd_index *index = index_for(reading->table, &part);
    while (json_array_size(index->columns) < (size_t)part.position)
        dd_json_append(index->columns, json_null());
    if (json_array_set_new(index->columns, (size_t)part.position - 1, dd_json_string(part.column)))
        dd_out_of_memory();
    if (part.problem && !index->problem)
        index->problem = dd_strdup(part.problem);
}

static void take_size(void *context, const char *const *cells, size_t count)
{
    struct reading *reading = context;
    if (count != 2 || (cells[0] && !dd_text_integer(cells[0], &reading->table->rows)))
        reading->garbled = true;
    else
        reading->table->rows_guessed = dd_text_is(cells[1], "1");
}

static void take_ordered_column(void *context, const char *const *cells, size_t count)
{
    struct reading *reading = context;
    for (size_t i = 0; count == 1 && i < reading->table->index_count; i++)
        if (dd_index_leads_with(&reading->table->indexes[i], cells[0]))
            reading->table->indexes[i].in_order = true;
}

static int await_answer(struct reading *reading, enum dd_topic topic, struct dd_error *err)
{
    struct dd_session *session = reading->session;
    const int status = dd_ask_wait(session, err);
    if (status == 0 && reading->garbled)
        return dd_fail(err, "%s: the catalog's answer makes no sense", session->label);
    /* A table that does not exist under this spelling is left without columns. */
    if (topic == DD_ASK_COLUMNS && session->outcome == DD_FAILED_ABSENT &&
        !reading->table->column_count)
        return 0;
    return status;
}

/* Asks for each table that is wanted. All are awaited, and the first failure is reported. */
static int ask(struct reading *readings, size_t count, enum dd_topic topic, dd_row_sink *take,
               struct dd_error *err)
{
    for (struct reading *each = readings; each < readings + count; each++) {
        const struct dd_question question = dd_question_about(each->table, topic);
        each->status =
            each->wanted ? dd_ask_send(each->session, &question, take, each) : DD_UNANSWERED;
    }
    bool failed = false;
    for (struct reading *each = readings; each < readings + count; each++) {
        struct dd_error failure = {0};
        if (each->status == 0)
            each->status = await_answer(each, topic, &failure);
        if (each->status < 0 && !failed)
            *err = failure;
        failed |= each->status < 0;
    }
    return failed ? -1 : 0;
}

static char *fold(const char *name, enum dd_folding folding)
{
    if (!name)
        return NULL;
    if (folding == DD_FOLD_NONE)
        return dd_strdup(name);
    return dd_text_change_case(name, folding == DD_FOLD_UPPER);
}

static void spell(struct dd_table *table, const struct dd_session *session,
                  const struct dd_table_name *name, enum dd_folding folding)
{
    table->database = fold(name->database, folding);
    table->schema = fold(name->schema, folding);
    table->name = fold(name->table, folding);
    const char *const parts[] = {table->database, table->schema, table->name};
    struct dd_buf qualified = {0};
    for (size_t i = 0; i < DD_COUNT(parts); i++) {
        if (!parts[i])
            continue;
        dd_auto_free char *quoted = dd_sql_name(session, parts[i]);
        dd_buf_separate(&qualified, ".");
        dd_buf_add(&qualified, quoted);
    }
    table->sql = dd_buf_detach(&qualified);
}

static void start_afresh(struct reading *reading, enum dd_folding folding)
{
    static const struct dd_table_name only_table = {.table = "data"};
    const bool one_table = reading->session->traits & DD_ONE_TABLE;
    dd_table_free(reading->table);
    reading->table->rows = -1;
    spell(reading->table, reading->session, one_table ? &only_table : reading->name, folding);
}

/* A name that does not exist as written is tried again in the engine's usual case. */
static int read_columns(struct reading *readings, size_t count, struct dd_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (readings[i].wanted)
            start_afresh(&readings[i], DD_FOLD_NONE);
    if (ask(readings, count, DD_ASK_COLUMNS, take_column, err))
        return -1;
    for (struct reading *each = readings; each < readings + count; each++) {
        const enum dd_folding folding = each->session->dialect->folding;
        if (!each->table->column_count && folding != DD_FOLD_NONE) {
            start_afresh(each, folding);
            if (ask(each, 1, DD_ASK_COLUMNS, take_column, err))
                return -1;
        }
        const char *schema = each->name->schema;
        if (!each->table->column_count)
            return dd_fail(err, "%s: table %s%s%s does not exist, or this role cannot see it",
                           each->session->label, schema ? schema : "", schema ? "." : "",
                           each->name->table);
    }
    return 0;
}

/* Only a large scan cares, so a small table is spared the query. */
static int read_order(struct reading *reading, struct dd_error *err)
{
    struct dd_table *table = reading->table;
    if (table->rows <= SMALL_TABLE_ROWS)
        return 0;
    for (size_t i = 0; i < table->index_count; i++)
        table->indexes[i].in_order = false;
    if (ask(reading, 1, DD_ASK_ORDERED_COLUMNS, take_ordered_column, err))
        return -1;
    for (size_t i = 0; reading->status == DD_UNANSWERED && i < table->index_count; i++)
        table->indexes[i].in_order = table->indexes[i].primary;
    return 0;
}

int dd_table_describe_expressions(struct dd_table *result, struct dd_session *session,
                                  const struct dd_table *table, const char *expressions,
                                  struct dd_error *err)
{
    struct reading reading = {.table = result, .session = session, .wanted = true};
    dd_table_free(result);
    result->sql = dd_format("SELECT %s\nFROM %s WHERE 1 = 0", expressions, table->sql);
    return ask(&reading, 1, DD_ASK_DESCRIBE, take_column, err);
}

static char *identify(const struct dd_session *session, const struct dd_table_name *name)
{
    json_auto_t *identity =
        json_pack("[Os?s?s]", session->settings, name->database, name->schema, name->table);
    struct dd_buf text = {0};
    dd_json_dump(&text, identity, 0);
    return dd_buf_detach(&text);
}

static bool is_fresh(const struct reading *reading)
{
    dd_auto_free char *identity = identify(reading->session, reading->name);
    return dd_text_is(reading->table->identity, identity) &&
           dd_clock() - reading->table->read_at < FRESH_SECONDS;
}

int dd_tables_describe(struct dd_table *tables, struct dd_session *const *sessions,
                       const struct dd_table_name *names, size_t count, struct dd_error *err)
{
    dd_auto_free struct reading *readings = dd_alloc(count, sizeof *readings);
    for (size_t i = 0; i < count; i++) {
        readings[i] =
            (struct reading){.table = &tables[i], .session = sessions[i], .name = &names[i]};
        readings[i].wanted = !is_fresh(&readings[i]);
    }
    if (read_columns(readings, count, err) ||
        ask(readings, count, DD_ASK_INDEXES, take_index_part, err) ||
        ask(readings, count, DD_ASK_SIZE, take_size, err))
        return -1;
    for (struct reading *each = readings; each < readings + count; each++) {
        if (!each->wanted)
            continue;
        if (read_order(each, err))
            return -1;
        each->table->identity = identify(each->session, each->name);
        each->table->read_at = dd_clock();
    }
    return 0;
}

int dd_table_describe(struct dd_table *table, struct dd_session *session,
                      const struct dd_table_name *name, struct dd_error *err)
{
    return dd_tables_describe(table, &session, name, 1, err);
}

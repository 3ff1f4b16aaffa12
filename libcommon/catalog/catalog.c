/*
 * Reads a struct dd_table from the catalog, with one question. For a small table that is most of
 * the work, so a source and a target are asked at the same time, and the question also names the
 * next tables of the agenda, if there is one.
 */
#include <stdlib.h>
#include <string.h>

#include "libcommon/catalog/agenda.h"
#include "libcommon/catalog/ask.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/time/instant.h"

enum {
    FRESH_SECONDS = 1,
    INDEX_PARTS_LIMIT = 4096,
    SMALL_TABLE_ROWS = 10000, /* the order of so few matters to no scan */
    BATCH = 32,
};

/* One question, and the tables that its answer fills in. The first is the one that is wanted. */
struct reading {
    struct dd_session *session;
    struct dd_table_name names[BATCH];
    struct dd_table tables[BATCH];

    bool tells_order, garbled;
    size_t count;
};

static char *copy_text(const char *text)
{
    return text ? dd_strdup(text) : NULL;
}

static void replace_text(char **kept, const char *text)
{
    free(*kept);
    *kept = copy_text(text);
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
    };
    return &table->indexes[table->index_count++];
}

static bool add_index_part(struct dd_table *table, const struct dd_index_part *part)
{
    if (!part->index || part->position < 1 || part->position > INDEX_PARTS_LIMIT)
        return false;
    struct dd_index *index = index_for(table, part);
    while (json_array_size(index->columns) < (size_t)part->position)
        dd_json_append(index->columns, json_null());
    if (json_array_set_new(index->columns, (size_t)part->position - 1,
                           dd_json_string(part->column)))
        dd_out_of_memory();
    if (part->problem && !index->problem)
        index->problem = dd_strdup(part->problem);
    return true;
}

static bool add_fact(struct reading *reading, const struct dd_fact *fact)
{
    struct dd_table *table = &reading->tables[fact->table];
    switch (fact->kind) {
    case DD_FACT_COLUMN:
        if (!fact->column->name || !dd_utf8_valid(fact->column->name, strlen(fact->column->name)))
            return false;
        dd_table_add_column(table, fact->column);
        return true;
    case DD_FACT_INDEX_PART:
        return add_index_part(table, &fact->index_part);
    case DD_FACT_RELATION:
        replace_text(&table->found_in, fact->relation.schema);
        table->kind = fact->relation.kind;
        table->rows = fact->relation.rows;
        table->rows_guessed = fact->relation.rows_guessed;
        table->hides_nothing = fact->relation.hides_nothing;
        table->bytes = fact->relation.bytes;
        table->partitions = fact->relation.partitions;
        reading->tells_order = fact->relation.tells_order;
        return true;
    case DD_FACT_ORDER:
        dd_json_append(table->ordered, dd_json_string(fact->text));
        return true;
    case DD_FACT_EXACT_ORDER:
        for (size_t i = 0; i < table->column_count; i++)
            table->columns[i].sorted |= dd_text_is(fact->text, table->columns[i].name);
        return true;
    case DD_FACT_IDENTITY:
        replace_text(&table->instance, fact->identity.instance);
        replace_text(&table->origin, fact->identity.origin);
        return true;
    default:
        return true;
    }
}

static void take_fact(void *context, const struct dd_fact *fact)
{
    struct reading *reading = context;
    if (fact->table >= reading->count || !add_fact(reading, fact))
        reading->garbled = true;
}

static void set_order(struct reading *reading, size_t place)
{
    struct dd_table *table = &reading->tables[place];
    const bool is_told = reading->tells_order && table->rows > SMALL_TABLE_ROWS;
    for (struct dd_index *index = table->indexes; index < table->indexes + table->index_count;
         index++) {
        const char *leader = json_string_value(json_array_get(index->columns, 0));
        index->in_order = is_told ? dd_json_contains(table->ordered, leader) : index->primary;
    }
}

static void reading_free(struct reading *reading)
{
    for (size_t i = 0; i < BATCH; i++)
        dd_table_free(&reading->tables[i]);
    reading->garbled = false;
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

static void send_question(struct reading *reading, enum dd_folding folding)
{
    static const struct dd_table_name only_table = {.table = "data"};
    const bool one_table = reading->session->traits & DD_ONE_TABLE;
    struct dd_name names[BATCH];
    reading_free(reading);
    for (size_t i = 0; i < reading->count; i++) {
        struct dd_table *table = &reading->tables[i];
        table->rows = table->bytes = -1;
        spell(table, reading->session, one_table ? &only_table : &reading->names[i], folding);
        names[i] = dd_name_of(table);
        table->ordered = json_array();
    }
    const struct dd_question question = {
        .topic = DD_ASK_TABLE,
        .tables = names,
        .table_count = reading->count,
        .sink = take_fact,
        .context = reading,
    };
    dd_ask_send(reading->session, &question);
}

/* A table may truly have no columns. One that a server cannot open shows none either, nor a size.
 */
static bool is_found(const struct dd_table *table)
{
    return table->column_count || (table->hides_nothing && table->bytes >= 0);
}

/* A table that does not exist under this spelling is no failure here. */
static int await_answer(struct reading *reading, struct dd_error *err)
{
    struct dd_session *session = reading->session;
    struct dd_error failure = {0};
    const int status = dd_ask_wait(session, &failure);
    if (status == 0 && reading->garbled)
        return dd_fail(err, "%s: the catalog's answer makes no sense", session->label);
    if (status >= 0 || (session->outcome == DD_FAILED_ABSENT && !is_found(reading->tables)))
        return 0;
    *err = failure;
    return -1;
}

static int ask_alone(struct reading *reading, enum dd_folding folding, struct dd_error *err)
{
    reading->count = 1;
    do {
        send_question(reading, folding);
        if (await_answer(reading, err) == 0)
            return 0;
    } while (dd_session_recover(reading->session, err) == 0);
    return -1;
}

/*
 * One locked or broken table can fail a whole batch, so then the first is asked for alone. A name
 * that does not exist as written is tried again in the engine's usual case.
 */
static int finish_reading(struct reading *reading, struct dd_table *table, struct dd_error *err)
{
    struct dd_session *session = reading->session;
    struct dd_error failure = {0};
    int failed = await_answer(reading, &failure);
    const bool blames_batch =
        reading->count > 1 && session->worker && (failed || !is_found(reading->tables));
    if (blames_batch || (failed && dd_session_recover(session, &failure) == 0))
        failed = ask_alone(reading, DD_FOLD_NONE, &failure);
    if (!failed && !is_found(reading->tables) && session->dialect->folding != DD_FOLD_NONE)
        failed = ask_alone(reading, session->dialect->folding, &failure);
    if (failed) {
        *err = failure;
        return -1;
    }
    const char *schema = reading->names->schema;
    if (!is_found(reading->tables))
        return dd_fail(err, "%s: table %s%s%s does not exist, or this role cannot see it",
                       session->label, schema ? schema : "", schema ? "." : "",
                       reading->names->table);

    for (size_t i = 0; i < reading->count; i++) {
        set_order(reading, i);
        if (i > 0 && is_found(&reading->tables[i]))
            dd_agenda_keep(table->agenda, &reading->names[i], &reading->tables[i]);
    }
    reading->tables->agenda = table->agenda;
    *table = reading->tables[0];
    reading->tables[0] = (struct dd_table){0};
    return 0;
}

static void take_column(void *context, const struct dd_fact *fact)
{
    if (fact->kind == DD_FACT_COLUMN)
        dd_table_add_column(context, fact->column);
}

int dd_table_describe_expressions(struct dd_table *result, struct dd_session *session,
                                  const struct dd_table *table, const char *expressions,
                                  struct dd_error *err)
{
    dd_table_free(result);
    result->sql = dd_format("SELECT %s\nFROM %s WHERE 1 = 0", expressions, table->sql);
    const struct dd_question question = {
        .topic = DD_ASK_DESCRIBE, .text = result->sql, .sink = take_column, .context = result};
    return dd_ask(session, NULL, question, err) < 0 ? -1 : 0;
}

static char *identify(const struct dd_session *session, const struct dd_table_name *name)
{
    json_auto_t *identity =
        json_pack("[Os?s?s]", session->settings, name->database, name->schema, name->table);
    struct dd_buf text = {0};
    dd_json_dump(&text, identity, 0);
    return dd_buf_detach(&text);
}

static void stamp(struct dd_table *table, const struct dd_session *session,
                  const struct dd_table_name *name)
{
    table->asked_as = identify(session, name);
    table->read_at = dd_clock();
}

/* Leaves `reading` without a session if the table is at hand. */
static void start_reading(struct reading *reading, struct dd_table *table,
                          struct dd_session *session, const struct dd_table_name *name)
{
    dd_auto_free char *asked_as = identify(session, name);
    if (dd_text_is(table->asked_as, asked_as) && dd_clock() - table->read_at < FRESH_SECONDS)
        return;
    dd_table_free(table);
    if (dd_agenda_take(table->agenda, name, table)) {
        stamp(table, session, name);
        return;
    }
    reading->session = session;
    reading->names[0] = *name;
    reading->count = 1 + dd_agenda_claim(table->agenda, name, reading->names + 1, BATCH - 1);
    send_question(reading, DD_FOLD_NONE);
}

/* Every answer is awaited, and the first failure is reported. */
int dd_tables_describe(struct dd_table *tables, struct dd_session *const *sessions,
                       const struct dd_table_name *names, size_t count, struct dd_error *err)
{
    dd_auto_free struct reading *readings = dd_alloc(count, sizeof *readings);
    for (size_t i = 0; i < count; i++)
        start_reading(&readings[i], &tables[i], sessions[i], &names[i]);
    bool failed = false;
    for (size_t i = 0; i < count; i++) {
        if (!readings[i].session)
            continue;
        struct dd_error later = {0};
        if (finish_reading(&readings[i], &tables[i], failed ? &later : err))
            failed = true;
        else
            stamp(&tables[i], sessions[i], &names[i]);
        reading_free(&readings[i]);
    }
    return failed ? -1 : 0;
}

int dd_table_describe(struct dd_table *table, struct dd_session *session,
                      const struct dd_table_name *name, struct dd_error *err)
{
    return dd_tables_describe(table, &session, name, 1, err);
}

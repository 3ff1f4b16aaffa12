/*
 * conformance-table URL TABLE
 *
 * Holds a connector's catalog, streams and constants to one another, and prints TAP. The table
 * should have awkward values of every type, and a first column that numbers its rows from 1.
 */
#include "libcommon/catalog/ask.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/url.h"
#include "libcommon/time/instant.h"
#include "libcommon/value/cell.h"
#include "t/unit/unit.h"

static struct dd_session *session;
static struct dd_table table;
static struct dd_table_name table_name;
static struct dd_error err;
static int64_t row_count;
static bool bulk;

/* One value of the table. */
struct place {
    const struct dd_column *column;
    const char *name; /* the column's, quoted */
    const char *from; /* FROM and WHERE, for its row */
};

typedef void value_test(const struct place *place, const char *text);

static bool succeeded(int status)
{
    if (status)
        EXPECT_TEXT(status == DD_UNANSWERED ? "unanswered" : err.message, "");
    return status == 0;
}

/* The first cell, which the caller frees. */
static char *answer(const char *what, const char *from)
{
    char *cell = NULL;
    dd_auto_free char *sql = dd_format("SELECT %s %s", what, from);
    if (!succeeded(dd_session_row(session, sql, &cell, 1, &err)))
        printf("# in: %s\n", sql);
    return cell;
}

static int64_t count_where(const char *from, const char *condition)
{
    dd_auto_free char *narrowed = dd_format("%s AND %s", from, condition);
    dd_auto_free char *cell = answer("COUNT(*)", narrowed);
    int64_t count = -1;
    return dd_text_integer(cell, &count) ? count : -1;
}

static int print_cell(void *context, const struct dd_cell *cells, struct dd_error *error)
{
    (void)error;
    struct dd_buf printed = {0};
    if (cells[0].type != DD_TYPE_NULL) {
        dd_cell_print(&printed, &cells[0]);
        *(char **)context = dd_buf_detach(&printed);
    }
    return 0;
}

/* The value as its stream gives it, printed; NULL for NULL. The caller frees it. */
static char *streamed(const struct place *place)
{
    char *text = NULL;
    const enum dd_type type = dd_cell_type_of(place->column);
    dd_auto_free char *cell = dd_sql(session->dialect, DD_SQL_CELL, place->column, place->name);
    dd_auto_free char *sql = dd_format("SELECT %s %s", cell ? cell : "(no cell)", place->from);
    const struct dd_query query = {.sql = sql,
                                   .width = 1,
                                   .types = &type,
                                   .bulk = bulk,
                                   .handle_cells = print_cell,
                                   .context = &text};
    if (!succeeded(dd_session_run(session, &query, &err)))
        printf("# in: %s\n", sql);
    return text;
}

static void each_value(value_test *test)
{
    dd_auto_free char *number = dd_sql_name(session, table.columns[0].name);
    for (int64_t row = 1; row <= row_count; row++) {
        dd_auto_free char *from = dd_format("FROM %s WHERE %s = %" PRId64, table.sql, number, row);
        for (size_t i = 0; i < table.column_count; i++) {
            dd_auto_free char *name = dd_sql_name(session, table.columns[i].name);
            const struct place place = {.column = &table.columns[i],

                                        .name = name,
                                        .from = from};
            dd_auto_free char *text = streamed(&place);
            test(&place, text);
        }
    }
}

static void expect_same_text(const struct place *place, const char *text)
{
    dd_auto_free char *sql =
        dd_sql(session->dialect, DD_SQL_PORTABLE_TEXT, place->column, place->name);
    if (!sql)
        sql = dd_sql(session->dialect, DD_SQL_TEXT, place->column, place->name);
    if (!sql || place->column->type == DD_TYPE_FLOAT)
        return;
    dd_auto_free char *wanted = answer(sql, place->from);
    if (dd_text_is(text, wanted) || (!text && !wanted))
        return;
    /* A stream may keep the zeros that the text of a decimal with no scale drops. */
    if (place->column->scale < 0 && text && wanted && strstr(text, wanted) == text &&
        !text[strlen(wanted) + strspn(text + strlen(wanted), ".0")])
        return;
    printf("# %s %s\n", place->name, place->from);
    EXPECT_TEXT(text, wanted ? wanted : "(null)");
}

static void expect_found(const struct place *place, const char *condition)
{
    if (count_where(place->from, condition) != 1)
        EXPECT_TEXT(condition, "a condition that finds the row");
}

static void expect_literal_finds(const struct place *place, const char *text)
{
    const enum dd_type type = place->column->type;
    const bool is_number = type == DD_TYPE_INTEGER || type == DD_TYPE_DECIMAL;
    if (!text || (is_number && text[strspn(text, "-.0123456789")]) || place->column->raw)
        return;
    dd_instant instant = 0; /* ddtools asks for no time outside the years 1 to 9999 */
    if ((type == DD_TYPE_DATE || type == DD_TYPE_TIMESTAMP) &&
        dd_instant_parse(text, &instant, &(struct dd_error){0}))
        return;
    dd_auto_free char *argument = is_number ? dd_strdup(text) : dd_sql_text(session, text);
    dd_auto_free char *literal = dd_sql(session->dialect, DD_SQL_LITERAL, place->column, argument);
    dd_auto_free char *condition = literal ? dd_format("%s = %s", place->name, literal) : NULL;
    if (condition)
        expect_found(place, condition);
}

static void expect_constant_finds(const struct place *place, const char *text)
{
    if (!text)
        return;
    dd_auto_free char *quoted = dd_sql_text(session, text);
    dd_auto_free char *constant = dd_sql(session->dialect, DD_SQL_CONSTANT, place->column, quoted);
    dd_auto_free char *condition =
        constant ? dd_sql(session->dialect, DD_SQL_IDENTICAL, place->column, place->name, constant)
                 : NULL;
    if (condition)
        expect_found(place, condition);
}

static void streams_what_it_prints(void)
{
    bulk = true;
    each_value(expect_same_text);
    bulk = false;
    each_value(expect_same_text);
}

static void finds_each_value_by_its_literal(void)
{
    each_value(expect_literal_finds);
}

static void finds_each_value_by_its_constant(void)
{
    each_value(expect_constant_finds);
}

static void describes_a_column_as_an_expression(void)
{
    for (size_t i = 0; i < table.column_count; i++) {
        struct dd_table result DD_CLEANUP(dd_table_free) = {0};
        dd_auto_free char *name = dd_sql_name(session, table.columns[i].name);
        if (!succeeded(dd_table_describe_expressions(&result, session, &table, name, &err)) ||
            !result.column_count)
            continue;
        if (result.columns[0].type != table.columns[i].type && dd_is_scalar(table.columns[i].type))
            EXPECT_TEXT(result.columns[0].declared, table.columns[i].declared);
    }
}

static void lists_the_table(void)
{
    json_auto_t *tables = json_array();
    const int status = dd_ask_tables(session, NULL, tables, &err);
    bool listed = false;
    dd_json_each(tables, one)
        listed |= dd_text_is(dd_json_text(one, "table"), table.name);
    EXPECT(status == DD_UNANSWERED || (succeeded(status) && listed));
}

static void count_fact(void *context, const struct dd_fact *fact)
{
    (void)fact;
    ++*(size_t *)context;
}

/* The number of facts in the answer. */
static size_t ask(enum dd_topic topic)
{
    size_t facts = 0;
    const struct dd_question question = {.topic = topic, .sink = count_fact, .context = &facts};
    const int status = dd_ask(session, &table, question, &err);
    (void)succeeded(status == DD_UNANSWERED ? 0 : status);
    return facts;
}

static void is_no_replica(void)
{
    struct dd_replication found DD_CLEANUP(dd_replication_free) = {0};
    EXPECT(succeeded(dd_ask_replication(session, &table, NULL, true, &found, &err)));
    EXPECT_INT(found.state, DD_REPLICA_NONE);
}

static void reads_every_page_once_under_a_snapshot(void)
{
    EXPECT(ask(DD_ASK_HOLD) <= 1);
    (void)ask(DD_ASK_NOTHING);
    dd_auto_free char *from = dd_format("FROM %s WHERE 1 = 1", table.sql);
    EXPECT_INT(count_where(from, "1 = 1"), row_count);
    if (ask(DD_ASK_STORAGE)) {
        dd_auto_free char *first = dd_sql(session->dialect, DD_SQL_PAGE_RANGE, NULL, "0", "1");
        dd_auto_free char *rest =
            dd_sql(session->dialect, DD_SQL_PAGE_RANGE, NULL, "1", "4294967295");
        EXPECT(first && rest && count_where(from, first) + count_where(from, rest) == row_count);
    }
    (void)ask(DD_ASK_RELEASE);
    EXPECT_INT(count_where(from, "1 = 1"), row_count);
}

static void reads_the_table(void)
{
    if (!succeeded(dd_session_connect(session, &err) || dd_sessions_wait_all(&session, 1, &err) ||
                           dd_table_describe(&table, session, &table_name, &err)
                       ? -1
                       : 0))
        return;
    dd_auto_free char *from = dd_format("FROM %s WHERE 1 = 1", table.sql);
    row_count = count_where(from, "1 = 1");
    EXPECT(row_count > 0);
}

int main(int argc, char **argv)
{
    dd_program_start("conformance-table");
    dd_refuse(&err, "usage: conformance-table URL TABLE");
    json_auto_t *settings = argc == 3 ? dd_url_parse(argv[1], &err) : NULL;
    if (!settings || !(session = dd_session_new("the connector", settings, NULL, &err))) {
        dd_say("%s", err.message);
        return DD_EXIT_USAGE;
    }
    table_name.table = argv[2];
    RUN(reads_the_table);
    if (!unit.failed) {
        RUN(streams_what_it_prints);
        RUN(finds_each_value_by_its_literal);
        RUN(finds_each_value_by_its_constant);
        RUN(describes_a_column_as_an_expression);
        RUN(lists_the_table);
        RUN(is_no_replica);
        RUN(reads_every_page_once_under_a_snapshot);
    }
    dd_table_free(&table);
    dd_session_free(session);
    return DONE;
}

/*
 * conformance URL [SLOW-QUERY [BROKEN-QUERY]]
 *
 * Holds any connector to the promises of ddconnector.h, and prints TAP. Use a scratch database:
 * one test tries to create a table. SLOW-QUERY, which must run for half a minute, adds the tests
 * of timeouts and cancelling. BROKEN-QUERY must fail after it has sent some rows.
 */
#include "ddprobe/scan/server/selftest.h"
#include "libcommon/catalog/ask.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/url.h"
#include "libcommon/time/instant.h"
#include "t/unit/unit.h"

static const char *const awkward_texts[] = {
    "plain",      " ",      "it's", "\"\"", "`", "back\\", "\\'",
    "$1 $$ ? :x", "{fn x}", "--",   "/*",   ";", "a\nb",   "é€😀",
};

static struct dd_session *session;
static const char *slow_query, *broken_query;
static struct dd_error err;

/* The first cell, which the caller frees. If the query fails, NULL, and `err` says why. */
static char *answer(const char *sql)
{
    char *cell = NULL;
    err = (struct dd_error){0};
    if (dd_session_connect(session, &err) == 0 && dd_sessions_wait_all(&session, 1, &err) == 0)
        (void)dd_session_row(session, sql, &cell, 1, &err);
    return cell;
}

static void expect_answer(const char *sql, const char *wanted)
{
    dd_auto_free char *cell = answer(sql);
    EXPECT_TEXT(cell ? cell : err.message, wanted);
}

static void expect_refusal(const char *sql)
{
    free(answer(sql));
    EXPECT(session->outcome > DD_DONE && session->outcome != DD_FAILED_LINK);
    expect_answer("SELECT 1", "1");
}

static void has_the_phrases_that_are_not_optional(void)
{
    static const struct dd_column stamp = {.name = "", .type = DD_TYPE_TIMESTAMP, .scale = 6};
    static const enum dd_phrase needed[] = {
        DD_SQL_TEXT,        DD_SQL_MIDNIGHT_TEXT, DD_SQL_MILLIS_TEXT,   DD_SQL_DOUBLE,
        DD_SQL_EPOCH,       DD_SQL_DOUBLE_BITS,   DD_SQL_DOUBLE_DIGITS, DD_SQL_TRIM_ZEROS,
        DD_SQL_TRIM_SPACES, DD_SQL_LOWER,         DD_SQL_EMPTY_AS_NULL, DD_SQL_LENGTH,
        DD_SQL_HEX,         DD_SQL_BYTE_ORDER,    DD_SQL_HASH,          DD_SQL_JOIN,
        DD_SQL_SUM,         DD_SQL_QUOTIENT,      DD_SQL_MOMENT,
    };
    for (size_t i = 0; i < DD_COUNT(needed); i++)
        if (!dd_sql_has(session->dialect, needed[i], &stamp))
            EXPECT_INT(-1, needed[i]);
}

/* The number is far enough out that indexing an array by it would crash. */
static void lacks_the_types_and_phrases_of_later_versions(void)
{
    const int later = 1 << 28;
    const struct dd_column column = {.name = "", .type = (enum dd_type)later};

    for (enum dd_phrase phrase = 0; phrase <= DD_SQL_UNHEX; phrase++)
        (void)dd_sql_has(session->dialect, phrase, &column);
    EXPECT(!dd_sql_has(session->dialect, DD_SQL_SAMPLE, &column));
    EXPECT(!dd_sql_has(session->dialect, (enum dd_phrase)later, NULL));
}

static void knows_the_known_answers(void)
{
    EXPECT_TEXT(self_test(session, &err) ? err.message : "", "");
    const char *wrong = self_test_any_fault(session);
    EXPECT_TEXT(wrong ? wrong : "", "");
    EXPECT(session->self_test.can_join || !dd_sql_has(session->dialect, DD_SQL_JOINED_HASH, NULL));
}

static void tells_null_from_empty(void)
{
    expect_answer("SELECT ''", "");
    dd_auto_free char *cell = answer("SELECT NULL");
    EXPECT(!cell && session->outcome == DD_DONE);
}

static void expect_round_trip(const char *text)
{
    dd_auto_buf in_hex = {0};
    dd_hex_encode(&in_hex, text, strlen(text));
    dd_auto_free char *literal = dd_sql_text(session, text);
    dd_auto_free char *hex = dd_sql(session->dialect, DD_SQL_HEX, NULL, literal);
    dd_auto_free char *sql = dd_format("SELECT %s", hex ? hex : literal);
    expect_answer(sql, hex ? in_hex.data : text);
}

static void quotes_any_text(void)
{
    for (size_t i = 0; i < DD_COUNT(awkward_texts); i++)
        expect_round_trip(awkward_texts[i]);
}

static void quotes_any_name(void)
{
    static const char *const names[] = {"select", "a b", "a\"b", "a`b", "a'b", "a\\", "a;--", "é"};
    for (size_t i = 0; i < DD_COUNT(names); i++) {
        dd_auto_free char *name = dd_sql_name(session, names[i]);
        dd_auto_free char *sql = dd_format("SELECT 1 AS %s", name);
        expect_answer(sql, "1");
    }
}

static void returns_long_cells_whole(void)
{
    static const int lengths[] = {6, 7, 2047, 2048, 4095, 4096, 300000};
    for (size_t i = 0; i < DD_COUNT(lengths); i++) {
        dd_auto_free char *text = dd_format("%0*d", lengths[i], 7);
        expect_round_trip(text);
    }
}

static void cuts_quotients_towards_zero(void)
{
    static const char *const cases[][3] = {
        {"9999999", "10000000", "0"},
        {"(-19)", "10", "-1"},
        {"9223372036854775807", "2", "4611686018427387903"},
    };
    for (size_t i = 0; i < DD_COUNT(cases); i++) {
        dd_auto_free char *quotient =
            dd_sql(session->dialect, DD_SQL_QUOTIENT, NULL, cases[i][0], cases[i][1]);
        dd_auto_free char *sql = dd_format("SELECT %s", quotient);
        expect_answer(sql, cases[i][2]);
    }
}

static void outlives_a_bad_query(void)
{
    expect_refusal("SELECT FROM FROM");
}

static void refuses_several_statements(void)
{
    expect_refusal("SELECT 1; SELECT 2");
    expect_refusal("SELECT 1); SELECT (2");
}

static void refuses_to_write(void)
{
    expect_refusal("CREATE TABLE dd_conformance (a INTEGER)");
}

/* Some engines make something of the text; those that fail must not repeat it. */
static void keeps_values_out_of_errors(void)
{
    static const struct dd_column integer = {.name = "", .type = DD_TYPE_INTEGER};
    dd_auto_free char *cast = dd_sql(session->dialect, DD_SQL_SAMPLE, &integer, "'private'");
    dd_auto_free char *sql = dd_format("SELECT %s", cast ? cast : "CAST('private' AS INTEGER)");
    free(answer(sql));
    EXPECT(!strstr(err.message, "private") && !strstr(err.hint, "private"));
}

static void knows_an_absent_table(void)
{
    struct dd_table table DD_CLEANUP(dd_table_free) = {0};
    const struct dd_table_name names[] = {{.table = "dd_absent"},
                                          {.schema = "dd_absent", .table = "it's \"absent\""}};
    for (size_t i = 0; i < DD_COUNT(names); i++) {
        EXPECT(dd_table_describe(&table, session, &names[i], &err) != 0);
        EXPECT_CONTAINS(err.message, "does not exist, or this role cannot see it");
    }
}

static void times_a_query_out(void)
{
    session->timeout_seconds = 1;
    free(answer(slow_query));
    EXPECT_INT(session->outcome, DD_FAILED_TIMEOUT);
    expect_answer("SELECT 1", "1");
    session->timeout_seconds = DD_DEFAULT_TIMEOUT_SECONDS;
}

static int drop_row(void *context, const char *const *cells, struct dd_error *error)
{
    (void)context;
    (void)cells;
    (void)error;
    return 0;
}

static void fails_half_way(void)
{
    EXPECT(dd_session_run(session, &(struct dd_query){broken_query, .handle = drop_row}, &err) !=
           0);
    expect_answer("SELECT 1", "1");
}

static void cancels_from_another_thread(void)
{
    dd_session_send(session, &(struct dd_query){slow_query, .handle = drop_row});
    EXPECT(dd_sessions_wait_any(&session, 1, dd_clock() + 0.3, &err) == 0);
    EXPECT(dd_session_busy(session));
    const double deadline = dd_clock() + 10;
    while (dd_session_busy(session) && dd_clock() < deadline) {
        session->connector->cancel(dd_worker_link(session->worker));
        (void)dd_sessions_wait_any(&session, 1, dd_clock() + 0.2, &err);
    }
    EXPECT(session->outcome > DD_DONE);
}

static int drop_cells(void *context, const struct dd_cell *cells, struct dd_error *error)
{
    (void)context;
    (void)cells;
    (void)error;
    return 0;
}

static void expect_stream_to_fail(const char *sql, bool bulk)
{
    const struct dd_query query = {.sql = sql,
                                   .width = 1,
                                   .types = &(enum dd_type){DD_TYPE_INTEGER},
                                   .bulk = bulk,
                                   .handle_cells = drop_cells};
    expect_answer("SELECT 1", "1");
    EXPECT(dd_session_run(session, &query, &err) != 0);
    expect_answer("SELECT 1", "1");
}

static void holds_streams_to_the_same_rules(void)
{
    const char *const statements[] = {
        "SELECT FROM FROM",
        "SELECT 1; SELECT 2",
        "SELECT 1) TO STDOUT --",
        "SELECT 1, 2",
        "CREATE TABLE dd_conformance (a INTEGER)",
        broken_query,
    };
    for (size_t i = 0; i < DD_COUNT(statements) && statements[i]; i++) {
        expect_stream_to_fail(statements[i], false);
        expect_stream_to_fail(statements[i], true);
    }
}

static void leaves_later_questions_unanswered(void)
{
    const struct dd_question question = {.topic = (enum dd_topic)(1 << 28)};
    EXPECT_INT(dd_ask(session, NULL, question, &err), DD_UNANSWERED);
    expect_answer("SELECT 1", "1");
}

static void connects(void)
{
    expect_answer("SELECT 1", "1");
}

static void run_tests(void)
{
    if (!(session->traits & DD_CANNOT_HASH)) {
        RUN(has_the_phrases_that_are_not_optional);
        RUN(knows_the_known_answers);
        RUN(cuts_quotients_towards_zero);
    }

    RUN(lacks_the_types_and_phrases_of_later_versions);
    RUN(tells_null_from_empty);
    RUN(quotes_any_text);
    RUN(quotes_any_name);
    RUN(returns_long_cells_whole);
    RUN(outlives_a_bad_query);
    RUN(refuses_several_statements);
    RUN(refuses_to_write);
    RUN(keeps_values_out_of_errors);
    RUN(knows_an_absent_table);
    RUN(leaves_later_questions_unanswered);

    RUN(holds_streams_to_the_same_rules);
    if (broken_query)
        RUN(fails_half_way);
    if (slow_query) {
        RUN(times_a_query_out);
        RUN(cancels_from_another_thread);
    }
}

int main(int argc, char **argv)
{
    dd_program_start("conformance");
    dd_refuse(&err, "usage: conformance URL [SLOW-QUERY [BROKEN-QUERY]]");
    json_auto_t *settings = argc >= 2 && argc <= 4 ? dd_url_parse(argv[1], &err) : NULL;
    if (!settings || !(session = dd_session_new("the connector", settings, NULL, &err))) {
        dd_say("%s", err.message);
        return DD_EXIT_USAGE;
    }
    slow_query = argv[2];
    broken_query = slow_query ? argv[3] : NULL;
    RUN(connects);
    if (!unit.failed)
        run_tests();
    dd_session_free(session);
    return DONE;
}

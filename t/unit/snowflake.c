/* What of the Snowflake connector is pure: its connection strings, literals and catalog rows. */
#include "libcommon/connector/snowflake/dialect.h"
#include "libcommon/connector/snowflake/faults.h"
#include "libcommon/connector/snowflake/login.h"
#include "libcommon/core/program.h"
#include "libcommon/settings/url.h"
#include "t/unit/unit.h"

static void expect_login(const char *url, const char *part)
{
    struct dd_error err = {0};
    json_auto_t *settings = dd_url_parse(url, &err);
    dd_auto_free char *login = dd_snowflake_login(settings, "D", NULL, &err);
    EXPECT_CONTAINS(login ? login : err.message, part);
}

static void an_account_becomes_a_server(void)
{
    expect_login("snowflake://org-my_dwh/d",
                 "DRIVER=D;SERVER=org-my-dwh.snowflakecomputing.com;ACCOUNT=org-my_dwh;DA");
    expect_login("snowflake://xy1.us-east-2.aws",
                 "=xy1.us-east-2.aws.snowflakecomputing.com;ACCOUNT=xy1;");
    expect_login("snowflake://?account=a", "SERVER=a.snowflakecomputing.com;ACCOUNT=a;APP");
    expect_login("snowflake://a.snowflakecomputing.cn", "SERVER=a.snowflakecomputing.cn;");
    expect_login("snowflake://proxy?account=a", "SERVER=proxy;ACCOUNT=a;");
    expect_login("snowflake://proxy:8443", "SERVER=proxy;PORT=8443;");
    expect_login("snowflake://a?use_proxy_env=true", ";USE_PROXY_ENV=true;");
    expect_login("snowflake://?dsn=mine&driver=other", "DSN=mine;APP");
    expect_login("snowflake:///d", "neither an account nor a dsn");
}

static void a_path_is_a_database_and_a_schema(void)
{
    expect_login("snowflake://a/d/s", ";DATABASE=d;SCHEMA=s;");
    expect_login("snowflake://a/d/s?schema=t", ";DATABASE=d;SCHEMA=t;");
    expect_login("snowflake://a/d/", ";DATABASE=d;APP");
}

static void values_are_escaped(void)
{
    expect_login("snowflake://a?role=x;y%3D{z}", ";ROLE={x;y={z}}};");
}

static void literals_are_ascii(void)
{
    static const char *const cases[][2] = {
        {"a b", "'a b'"},
        {"", "''"},
        {"\\", "HEX_DECODE_STRING('5c')"},
        {"é'", "HEX_DECODE_STRING('c3a927')"},
    };
    for (size_t i = 0; i < DD_COUNT(cases); i++) {
        dd_auto_free char *sql = dd_snowflake_quote_text(cases[i][0]);
        EXPECT_TEXT(sql, cases[i][1]);
    }
}

static void a_catalog_row_that_makes_no_sense_is_rejected(void)
{
    static const char *const types[] = {NULL, "NUMBER", "{}", "{\"type\":\"FIXED\"}",
                                        "{\"type\":\"TIME\",\"scale\":99}"};
    struct dd_column column = {0};
    for (size_t i = 0; i < DD_COUNT(types); i++)
        EXPECT_INT(dd_snowflake_read_column((const char *[]){"T", "S", "C", types[i]}, 4, &column),
                   -1);
    EXPECT_INT(dd_snowflake_read_column((const char *[]){"T"}, 1, &column), -1);
    EXPECT_INT(dd_snowflake_read_index((const char *[]){"T"}, 1, &(struct dd_index_part){0}), -1);
}

static void only_errors_that_cannot_quote_data_keep_their_words(void)
{
    static const struct {
        struct dd_diagnosis diagnosis;
        bool kept;
        int cause;
    } cases[] = {
        {{"42S02", 2003, "words", false}, true, DD_FAULT_ABSENT},
        {{"08001", 390114, "words", false}, true, DD_FAULT_CONNECTION},
        {{"HY001", 0, "words", true}, true, DD_FAULT_QUERY},
        {{"HY000", 0, "words", false}, true, DD_FAULT_CONNECTION},
        {{"HY000", 0, "at https://a/b?words failed", false}, false, DD_FAULT_CONNECTION},
        {{"HY000", 100001, "words", false}, false, DD_FAULT_QUERY},
        {{"22000", 90073, "'words'", false}, true, DD_FAULT_CONNECTION},
        {{"22023", 1038, "cannot convert 'x' to words", false}, true, DD_FAULT_QUERY},
        {{"22023", 1038, "cannot convert ''words'' to x", false}, false, DD_FAULT_QUERY},
        {{"22003", 0, "words", false}, false, DD_FAULT_QUERY},
        {{"22018", 100038, "words", false}, false, DD_FAULT_QUERY},
        {{"42P18", 100090, "words", false}, false, DD_FAULT_QUERY},
    };
    for (size_t i = 0; i < DD_COUNT(cases); i++) {
        struct dd_fault fault = {0};
        dd_snowflake_fault(NULL, &cases[i].diagnosis, &fault);
        EXPECT_INT(strstr(fault.message, "words") != NULL, cases[i].kept);
        EXPECT_INT(fault.cause, cases[i].cause);
    }
}

int main(void)
{
    dd_program_start("unit");
    RUN(an_account_becomes_a_server);
    RUN(a_path_is_a_database_and_a_schema);
    RUN(values_are_escaped);
    RUN(literals_are_ascii);
    RUN(a_catalog_row_that_makes_no_sense_is_rejected);
    RUN(only_errors_that_cannot_quote_data_keep_their_words);
    return DONE;
}

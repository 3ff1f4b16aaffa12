#include "libcommon/settings/url.h"
#include "libcommon/core/json.h"
#include "t/unit/unit.h"

static void expect_settings(const char *url, const char *want)
{
    struct dd_error err = {0};
    json_auto_t *settings = dd_url_parse(url, &err);
    dd_auto_buf got = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(settings, key, value)
        dd_buf_addf(&got, "%s%s=%s", got.length ? " " : "", key, json_string_value(value));
    EXPECT_TEXT(settings ? got.data : err.message, want);
}

static void parts_become_settings(void)
{
    expect_settings("postgres://us%65r:pa%2Fss@host:5433/d%C3%A9?sslmode=require&a=b%26c",
                    "scheme=postgres password=pa/ss user=user host=host port=5433 dbname=dé "
                    "sslmode=require a=b&c");
    expect_settings("postgres://", "scheme=postgres");
    expect_settings("postgres:///db?host=/run/pg", "scheme=postgres dbname=db host=/run/pg");
    expect_settings("postgres://[::1]:1,[::2],c:3/db",
                    "scheme=postgres host=::1,::2,c port=1,,3 dbname=db");
    expect_settings("duckdb:a/b%20?.db", "scheme=duckdb path=a/b%20?.db");
}

static void a_password_may_hold_bare_punctuation(void)
{
    expect_settings("mysql://u:p@s:s/x@h/db",
                    "scheme=mysql password=p@s:s/x user=u host=h dbname=db");
    expect_settings("mysql://u:wh?t=s@h", "scheme=mysql password=wh?t=s user=u host=h");
    expect_settings("mysql://h/db?user=me@corp", "scheme=mysql host=h dbname=db user=me@corp");
}

static void errors_never_quote_the_url(void)
{
    const char *const bad[] = {
        "canary",
        "://canary",
        "Postgres://u:canary@h",
        "postgres://u:canary%@h",
        "postgres://u:canary%00@h",
        "postgres://u:canary%FF@h",
        "postgres://u:canary",
        "postgres://h:123456/canary",
        "postgres://h/db?canary",
        "postgres://h/db?scheme=canary",
    };
    for (size_t i = 0; i < DD_COUNT(bad); i++) {
        struct dd_error err = {0};
        json_auto_t *settings = dd_url_parse(bad[i], &err);
        EXPECT(!settings && err.exit == DD_EXIT_USAGE && !strstr(err.message, "canary"));
    }
}

static void secrets_are_masked_from_then_on(void)
{
    struct dd_error err = {0};
    json_auto_t *settings = dd_url_parse("snowflake://u:one%20two@a?Token=three4", &err);
    dd_fail(&err, "one%%20two, one two, three4");
    EXPECT(settings != NULL);
    EXPECT_TEXT(err.message, "***, ***, ***");
}

static void so_are_those_in_other_tools_urls(void)
{
    struct dd_error err = {0};
    json_decref(dd_url_parse("postgres://h/db?user=u;password=five5;x=y", &err));
    json_decref(dd_url_parse("duckdb:md:db?motherduck_token=six6", &err));
    dd_fail(&err, "u;password=five5;x=y, six6");
    EXPECT_TEXT(err.message, "u;password=***;x=y, ***");
}

static void and_so_is_what_may_be_a_password(void)
{
    struct dd_error err = {0};
    json_decref(dd_url_parse("postgres://me:7007?eight=nine@there/shop", &err));
    json_decref(dd_url_parse("odbc:DSN=there;PWD={ten;}}10}", &err));
    dd_fail(&err, "me, port 7007, 'eight', nine@there/shop, ten;}10, {ten;}}10}");
    EXPECT_TEXT(err.message, "me, port ***, '***', ***@there/shop, ***, ***");
}

static void labels_hold_no_secret(void)
{
    const char *const labels[][2] = {
        {"postgres://u:canary@h:1/db?password=canary", "postgres://u@h:1/db"},
        {"postgres://h/db?password=can@ary", "postgres://h/db"},
        {"postgres://h?password=can@ary", "postgres://h"},
        {"postgres://u:can@a?ry@h/db", "postgres://u@h/db"},
        {"postgres://u:can/a?r=y@h/db", "postgres://u@h/db"},
        {"postgres://u:canary", "(URL)"},
        {"postgres:/u:canary@h", "(URL)"},
        {"host=h password=canary", "(URL)"},
        {"jdbc:mysql://h/db?user=u&password=canary", "(URL)"},
        {"mysql://h/db;Pwd=canary", "(URL)"},
        {"duckdb:day=1/tokens.db", "duckdb:day=1/tokens.db"},
        {"postgres://u:4711?can=ary@h/db", "(URL)"},
        {"postgres://u:4711/c?an=ary@h/db", "(URL)"},
        {"postgres://u:ca@n?a=ry@h/db", "(URL)"},
        {"postgres://h:5432/db?user=me@corp", "postgres://h:5432/db"},
        {"postgres://h/db?application_name=me@corp", "postgres://h/db"},
        {"odbc:erp", "odbc:erp"},
        {"odbc:u:canary@erp", "(URL)"},
        {"odbc://u:canary@erp", "odbc://u@erp"},
        {"odbc:Driver={My SQL}; Pwd={can;UID=}}ary} ;uid=me@corp;Auth=canary",
         "odbc:DRIVER=My SQL;UID=me@corp"},
        {"odbc:DSN=erp;UID=me PWD=canary", "odbc:DSN=erp"},
        {"odbc:DSN=erp;SERVER=u:canary@h", "odbc:DSN=erp"},
        {"odbc:DSN=erp;PWD=can;ary", "(URL)"},
        {"odbc:DRIVER={x;PWD=canary", "(URL)"},
        {"duckdb:a.db", "duckdb:a.db"},
    };
    for (size_t i = 0; i < DD_COUNT(labels); i++) {
        dd_auto_free char *label = dd_url_label(labels[i][0]);
        EXPECT_TEXT(label, labels[i][1]);
    }
}

int main(void)
{
    RUN(parts_become_settings);
    RUN(a_password_may_hold_bare_punctuation);
    RUN(errors_never_quote_the_url);
    RUN(secrets_are_masked_from_then_on);
    RUN(so_are_those_in_other_tools_urls);
    RUN(and_so_is_what_may_be_a_password);
    RUN(labels_hold_no_secret);
    return DONE;
}

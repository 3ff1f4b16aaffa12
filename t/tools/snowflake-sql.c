/*
 * snowflake-sql URL < statements
 *
 * Runs statements that write, which the connector will not. Each ends a line with a semicolon.
 */
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/snowflake/faults.h"
#include "libcommon/connector/snowflake/login.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/settings/url.h"

static int log_in(struct dd_odbc *odbc, const char *url, struct dd_fault *fault)
{
    struct dd_error err = {0};
    if (dd_odbc_start(odbc, dd_snowflake_fault, fault))
        return -1;
    json_auto_t *settings = dd_url_parse(url, &err);
    dd_auto_free char *login = settings
                                   ? dd_snowflake_login(settings, dd_snowflake_find_driver(odbc),
                                                        dd_json_text(settings, "private_key"), &err)
                                   : NULL;
    if (!login)
        return dd_fault_from(fault, &err);
    if (dd_odbc_connect(odbc, login, !dd_odbc_is_ascii(login), fault))
        return -1;
    return dd_odbc_command(
        odbc, "ALTER SESSION SET TIMEZONE = 'UTC', QUOTED_IDENTIFIERS_IGNORE_CASE = FALSE", fault);
}

static int run_each(struct dd_odbc *odbc, char *statements, struct dd_fault *fault)
{
    for (char *end = NULL; statements && (end = strstr(statements, ";\n")); statements = end + 2) {
        *end = '\0';
        if (dd_odbc_command(odbc, statements + strspn(statements, " \n"), fault))
            return -1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    struct dd_odbc odbc DD_CLEANUP(dd_odbc_close) = {0};
    struct dd_fault fault = {.message = "usage: snowflake-sql URL < statements"};
    dd_auto_buf input = {0};
    dd_program_start("snowflake-sql");
    if (argc == 2 && dd_buf_read(&input, STDIN_FILENO, INT32_MAX) == 0 &&
        log_in(&odbc, argv[1], &fault) == 0 && run_each(&odbc, input.data, &fault) == 0)
        return 0;
    dd_say("%s", fault.message);
    return 1;
}

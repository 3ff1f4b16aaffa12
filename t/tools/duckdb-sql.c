/*
 * duckdb-sql FILE < statements
 *
 * Runs statements in a DuckDB file, in UTC, creating the file if need be. It holds the file as a
 * writer from its start until its input ends, and prints nothing but errors.
 */
#include <stdio.h>
#include <stdlib.h>

#include "duckdb/library.h"

static int complain(const char *why)
{
    (void)fprintf(stderr, "duckdb-sql: %s\n", why);
    return 1;
}

static int run(struct duck_connection *connection, const char *sql)
{
    struct duck_result result = {0};
    int status = duck.query(connection, sql, &result) ? complain(duck.result_error(&result)) : 0;
    duck.destroy_result(&result);
    return status;
}

static int run_input(struct duck_database *database)
{
    struct duck_connection *connection = NULL;
    if (duck.connect(database, &connection))
        return complain("cannot connect");
    char *sql = NULL;
    size_t capacity = 0;
    int status = run(connection, "SET TimeZone = 'UTC'");
    if (status == 0 && getdelim(&sql, &capacity, '\0', stdin) > 0)
        status = run(connection, sql);
    free(sql);
    duck.disconnect(&connection);
    return status;
}

int main(int argc, char **argv)
{
    struct dd_fault fault = {0};
    struct duck_database *database = NULL;
    char *error = NULL;
    if (argc != 2)
        return complain("usage: duckdb-sql FILE < statements");
    if (duck_load(&fault))
        return complain(fault.message);
    int status = duck.get_or_create_from_cache(duck.cache, argv[1], &database, NULL, &error)
                     ? complain(error)
                     : run_input(database);
    duck.free(error);
    duck.close(&database);
    return status;
}

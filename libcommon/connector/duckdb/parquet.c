#include "parquet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "dialect.h"

#define NO_MATCH "no file matches"
#define ROUNDING "has types that cannot be read as one without rounding"

/*
 * DuckDB casts a column of all the files to one type. That rounds where some are floats and others
 * exact, or where the exact ones need over 38 digits between them. The fields of lists and structs
 * share names, so each file's fields of one name are taken together.
 */
#define REFUSE_ROUNDING                                                                            \
    "WITH field AS (SELECT file_name, lower(name) AS name, type IN ('FLOAT', 'DOUBLE') AS floats," \
    "   coalesce(scale, 0) AS places, coalesce(nullif(precision, 0) - places,"                     \
    "     CASE type WHEN 'INT32' THEN 10 WHEN 'INT64' THEN 20 END) AS digits"                      \
    "   FROM parquet_schema(getvariable('files'))),"                                               \
    " file AS (SELECT file_name, name, list_sort(list((floats, digits, places))) AS types,"        \
    "   bool_or(floats) AS floats, max(digits) AS digits, max(places) AS places"                   \
    "   FROM field GROUP BY file_name, name)"                                                      \
    " SELECT error(concat('column ', name, ' " ROUNDING ", in ',"                                  \
    "   arg_min(file_name, types), ' and ', arg_max(file_name, types)))"                           \
    " FROM file GROUP BY name HAVING count(DISTINCT types) > 1"                                    \
    "   AND ((bool_or(floats) AND max(digits) IS NOT NULL) OR max(digits) + max(places) > 38);"

/*
 * The files are listed once, so that all of a link's queries read the same ones. Columns are
 * matched by name, since otherwise each file would be cast to the types of the first. The cache of
 * files is off because it would grow with the table.
 */
static const char statements[] =
    "SET VARIABLE files = (SELECT coalesce(list(file ORDER BY file), error('" NO_MATCH "'))"
    " FROM glob(%s));"
    "SET allowed_paths = getvariable('files');"
    "SET enable_external_access = false;"
    "SET enable_external_file_cache = false;" REFUSE_ROUNDING
    "CREATE VIEW data AS FROM read_parquet(getvariable('files'), union_by_name = true)";

/* With ./ in front, a name that starts with ~ or s3:// is only a name. The caller frees it. */
static char *quoted_glob(const char *path)
{
    struct stat status;
    const bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    const char *below = is_folder ? "/**/*.parquet" : "";
    char *glob = NULL;
    if (asprintf(&glob, "%s%s%s", *path == '/' ? "" : "./", path, below) < 0)
        return NULL;
    char *quoted = duck_enclose(glob, '\'');
    free(glob);
    return quoted;
}

/* So far only names and footers have been read, so the message quotes no row. */
static int explain(const char *error, const char *path, struct dd_fault *fault)
{
    if (strstr(error, ROUNDING))
        duck_hint(fault, "compare the files of each type apart, with a narrower glob and --where");
    if (!strstr(error, "Error: " NO_MATCH))
        return duck_fail(fault, "%.*s", (int)strcspn(error, "\n"), error);
    duck_hint(fault, "name a local file, a folder with *.parquet below it, or a glob");
    return duck_fail(fault, NO_MATCH " %s", path);
}

int duck_attach_parquet(struct duck_connection *connection, const char *path,
                        struct dd_fault *fault)
{
    char *glob = quoted_glob(path);
    char *sql = NULL;
    const bool worded = glob && asprintf(&sql, statements, glob) >= 0;
    free(glob);
    if (!worded)
        return duck_fail(fault, "out of memory");
    struct duck_result result = {0};
    int failed = 0;
    if (duck.query(connection, sql, &result))
        failed = explain(duck.result_error(&result), path, fault);
    duck.destroy_result(&result);
    free(sql);
    return failed;
}

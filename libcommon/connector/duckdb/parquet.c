#include "parquet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "dialect.h"

#define NO_MATCH "no file matches"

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
    "SET enable_external_file_cache = false;"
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

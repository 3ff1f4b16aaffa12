/* The files are listed once, so that all of a link's queries read the same ones. */
#include "parquet.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "dialect.h"
#include "files.sql.h"
#include "partitions.sql.h"
#include "rows.h"

static bool write_literal(FILE *sql, const char *before, const char *text)
{
    char *literal = duck_enclose(text, '\'');
    const bool written = literal && fprintf(sql, "%s%s", before, literal) > 0;
    free(literal);
    return written;
}

/* DuckDB's own listing would pass over a link, or a folder that cannot be read, without a word. */
static int list_tree(FILE *sql, char *root, struct dd_fault *fault)
{
    FTS *tree = fts_open((char *[]){root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        return duck_fail(fault, "cannot read %s: %s", root, strerror(errno));
    int failed = 0;
    const char *before = "";
    for (FTSENT *entry = NULL; !failed && (errno = 0, entry = fts_read(tree));) {
        const char *name = entry->fts_name;
        const bool is_folder = entry->fts_info == FTS_D || entry->fts_info == FTS_DP;
        if (entry->fts_level && (*name == '.' || (*name == '_' && !strchr(name, '=')))) {
            (void)fts_set(tree, entry, FTS_SKIP); /* it cannot fail with this option */
        } else if (entry->fts_info == FTS_F) {
            failed =
                write_literal(sql, before, entry->fts_path) ? 0 : duck_fail(fault, "out of memory");
            before = ", ";
        } else if (!is_folder) {
            failed = duck_fail(fault, "cannot read %s: %s", entry->fts_path,
                               entry->fts_errno ? strerror(entry->fts_errno) : "it is no file");
        }
    }
    if (!failed && errno)
        failed = duck_fail(fault, "cannot read %s: %s", root, strerror(errno));
    (void)fts_close(tree); /* it was only read */
    return failed;
}

/* Sets the variables that files.sql needs. `path` is overwritten. */
static int list_files(FILE *sql, char *path, struct dd_fault *fault)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--)
            path[length - 1] = '\0';
        (void)fputs("SET VARIABLE listed = [", sql); /* the caller checks the stream */
        if (list_tree(sql, path, fault))
            return -1;
        (void)fputs("]::VARCHAR[]", sql);
    } else {
        if (!write_literal(sql, "SET VARIABLE listed = (SELECT list(file) FROM glob(", path))
            return duck_fail(fault, "out of memory");
        (void)fputs("))", sql);
        /* What the user named ends with the last folder before a wildcard. */
        char *wildcard = strpbrk(path, "*?[");
        if (wildcard)
            *(char *)memrchr(path, '/', (size_t)(wildcard - path)) = '\0';
    }
    if (!write_literal(sql, "; SET VARIABLE base = 1 + length(", path))
        return duck_fail(fault, "out of memory");
    (void)fprintf(sql, ");\n%s", files_sql);
    return 0;
}

/* Only names, footers and our own words are in these messages, so they quote no row. */
static int execute(struct duck_connection *connection, const char *sql, const char *path,
                   struct dd_fault *fault)
{
    struct duck_result result = {0};
    const char *error = duck.query(connection, sql, &result) ? duck.result_error(&result) : NULL;
    if (error && strstr(error, "Error: no file matches")) {
        duck_hint(
            fault,
            "name a local file, a folder of Parquet files, or a glob; names that start with _ or . are skipped");
        duck_fail(fault, "no file matches %s", path);
    } else if (error && strstr(error, "is not valid UTF8")) {
        duck_fail(fault, "a text in a Parquet file is not valid UTF-8");
    } else if (error) {
        duck_fail(fault, "%.*s", (int)strcspn(error, "\n"), error);
        if (strstr(error, "without rounding"))
            duck_hint(fault,
                      "compare the files of each type apart, with a narrower glob and --where");
        else if (strstr(error, "only the log in"))
            duck_hint(fault, "export the table's current rows as plain Parquet, and name that");
        else if (strstr(error, "magic bytes") || strstr(error, "too small to be"))
            duck_hint(fault,
                      "to leave out a file that is not Parquet, name the others with a glob");
    }
    duck.destroy_result(&result);
    return error ? -1 : 0;
}

static int keep_text(void *context, const char *const *cells, struct dd_fault *fault)
{
    char **text = context;
    return (*text = cells[0] ? strdup(cells[0]) : NULL) ? 0 : duck_fail(fault, "out of memory");
}

/* With ./ in front, a name that starts with ~ or s3:// is only a name. */
static int attach_files(struct duck_connection *connection, const char *path,
                        struct dd_fault *fault)
{
    char *local = NULL;
    if (asprintf(&local, "%s%s", *path == '/' ? "" : "./", path) < 0)
        return duck_fail(fault, "out of memory");
    char *text = NULL;
    size_t length = 0;
    FILE *sql = open_memstream(&text, &length);
    int failed = sql ? list_files(sql, local, fault) : duck_fail(fault, "out of memory");
    const bool is_cut = sql && ferror(sql);
    if (sql && (fclose(sql) || is_cut) && !failed)
        failed = duck_fail(fault, "out of memory");
    if (!failed)
        failed = execute(connection, text, path, fault);
    free(text);
    free(local);
    return failed;
}

int duck_attach_parquet(struct duck_connection *connection, const char *path,
                        struct dd_fault *fault)
{
    char *sql = NULL;
    const bool failed =
        attach_files(connection, path, fault) ||
        duck_read_texts(connection, partitions_sql, 1, keep_text, (void *)&sql, fault) ||
        execute(connection, sql, path, fault);
    free(sql);
    return failed ? -1 : 0;
}

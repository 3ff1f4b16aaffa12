#include "catalog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dialect.h"
#include "oddities.h"

enum {
    CELLS_LIMIT = 16
};

/* Names match without regard to case, but only that of ASCII letters. */
#define FOLDED(name)                                                                               \
    "translate(" name ", 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')"
#define SAME(one, other) FOLDED(one) " = " FOLDED(other)
#define THE_SCHEMA                                                                                 \
    " WHERE database_name = current_database()"                                                    \
    " AND " SAME("schema_name", "coalesce($2, current_schema())")
#define THE_TABLE THE_SCHEMA " AND " SAME("table_name", "$3")
#define RELATIONS                                                                                  \
    "SELECT schema_name, table_name, is_view, estimated_size FROM ("                               \
    "SELECT database_name, schema_name, table_name, false AS is_view, estimated_size"              \
    " FROM duckdb_tables() UNION ALL"                                                              \
    " SELECT database_name, schema_name, view_name, true, NULL FROM duckdb_views() WHERE NOT internal)"

/* In these, $1 is the quoted table or a query, and $2 to $4 are literals of the schema, the table
 * and $1. */

static const char schemas_query[] = "SELECT DISTINCT schema_name FROM duckdb_tables()"
                                    " WHERE database_name = current_database() ORDER BY 1";

static const char keys_query[] =
    "SELECT constraint_type || ' ' || constraint_index,"
    " generate_subscripts(constraint_column_names, 1), unnest(constraint_column_names)"
    " FROM duckdb_constraints()" THE_TABLE " AND constraint_type IN ('PRIMARY KEY', 'UNIQUE')"
    " ORDER BY 1, 2";

/* Only a generated column has a default in one of these listings and none in the other. */
static const char columns_query[] =
    "SELECT column_name, column_type, \"default\" IS NULL AND column_name IN"
    " (SELECT column_name FROM duckdb_columns()" THE_TABLE " AND column_default IS NOT NULL),"
    " \"null\" IS NOT DISTINCT FROM 'NO', \"default\" IS NULL"
    " FROM (SELECT *, row_number() OVER () AS place FROM (DESCRIBE SELECT * FROM $1))"
    " ORDER BY place";

/*
 * DuckDB skips each group of rows whose least and greatest values rule it out. That finds a range
 * quickly if, on average, only a few groups span any one value. If the groups do not overlap at
 * all, the rows within them are most likely in order too.
 */
static const char ordered_query[] =
    "SELECT column_name, count(*) > 1 AND sum(high - low) <= max(high) - min(low)"
    " FROM (SELECT column_name,"
    " min(TRY_CAST(regexp_extract(stats, 'Min: (-?[0-9]+),', 1) AS DOUBLE)) AS low,"
    " max(TRY_CAST(regexp_extract(stats, 'Max: (-?[0-9]+)]', 1) AS DOUBLE)) AS high"
    " FROM pragma_storage_info($4) WHERE segment_type LIKE '%INT%' GROUP BY column_name, row_group_id)"
    " GROUP BY column_name HAVING sum(high - low) <= 8 * (max(high) - min(low))";

/* Tells what one row says; false rejects it. */
typedef bool row_reader(const struct dd_question *question, const char *const *cells, size_t count);

struct reading {
    const struct dd_question *question;
    row_reader *read;
    bool garbled;
};

/* DuckDB's strings have no terminator. */
static void read_row(void *context, struct dd_cell *cells, size_t count)
{
    struct reading *reading = context;
    char *texts[CELLS_LIMIT] = {NULL};
    reading->garbled |= count > CELLS_LIMIT;
    for (size_t i = 0; i < count && !reading->garbled; i++)
        if (cells[i].type != DD_TYPE_NULL)
            reading->garbled =
                !(texts[i] = strndup(cells[i].length ? cells[i].bytes : "", cells[i].length));
    if (!reading->garbled)
        reading->garbled = !reading->read(reading->question, (const char *const *)texts, count);
    for (size_t i = 0; i < CELLS_LIMIT; i++)
        free(texts[i]);
}

static bool write_literal(FILE *sql, const char *text)
{
    char *literal = text ? duck_enclose(text, '\'') : strdup("NULL");
    const bool written = literal && fputs(literal, sql) != EOF;
    free(literal);
    return written;
}

/* NULL when out of memory. */
static char *word(const char *query, const struct dd_question *question)
{
    const struct dd_name name =
        question->table_count ? question->tables[0]
                              : (struct dd_name){.schema = question->text, .sql = question->text};
    const char *const literals[] = {name.schema, name.table, name.sql};
    char *text = NULL;
    size_t length = 0;
    FILE *sql = open_memstream(&text, &length);
    bool written = sql != NULL;
    for (const char *at = query; written && *at; at++) {
        if (*at != '$')
            written = fputc(*at, sql) != EOF;
        else if (*++at == '1')
            written = fputs(name.sql, sql) != EOF;
        else
            written = write_literal(sql, literals[*at - '2']);
    }
    if (sql && fclose(sql) == 0 && written)
        return text;
    free(text);
    return NULL;
}

static int ask(const struct duck_session *session, const struct dd_question *question,
               const char *query, row_reader *read, struct dd_fault *fault)
{
    char *sql = word(query, question);
    if (!sql)
        return duck_fail(fault, "out of memory");
    struct reading reading = {.question = question, .read = read};
    const struct dd_statement statement = {.sql = sql, .sink = read_row, .context = &reading};
    const int failed = duck_query(session, &statement, fault);
    free(sql);
    return !failed && reading.garbled ? duck_fail(fault, "the catalog's answer makes no sense")
                                      : failed;
}

/* No column is marked not_null: DESCRIBE says so even of a view's outer join. */
static bool read_column(const struct dd_question *question, const char *const *cells, size_t count)
{
    char *type =
        count == 5 && cells[1] && cells[2] && cells[3] && cells[4] ? strdup(cells[1]) : NULL;
    if (!type)
        return false;
    struct dd_column column = {
        .name = cells[0],
        .generated = strcmp(cells[2], "true") == 0,
        .required = strcmp(cells[3], "true") == 0,
        .no_default = strcmp(cells[4], "true") == 0,
    };
    const bool is_read = duck_read_type(type, &column);
    if (is_read)
        dd_tell(question, (struct dd_fact){DD_FACT_COLUMN, .column = &column});
    duck_free_members(&column);
    free(type);
    return is_read;
}

static bool read_key_part(const struct dd_question *question, const char *const *cells,
                          size_t count)
{
    if (count != 3 || !cells[0] || !cells[1])
        return false;
    const struct dd_index_part part = {
        .index = cells[0],
        .position = (int)strtol(cells[1], NULL, 10),
        .column = cells[2],
        .problem = "for single keys only",
        .primary = cells[0][0] == 'P',
        .unique = true,
    };
    dd_tell(question, (struct dd_fact){DD_FACT_INDEX_PART, .index_part = part});
    return true;
}

static bool read_relation(const struct dd_question *question, const char *const *cells,
                          size_t count)
{
    if (count != 4 || !cells[2])
        return false;
    const struct dd_relation relation = {
        .schema = cells[0],
        .name = cells[1],
        .kind = strcmp(cells[2], "true") == 0 ? DD_VIEW : DD_BASE_TABLE,
        .rows = cells[3] ? strtoll(cells[3], NULL, 10) : -1,
        .bytes = -1,
    };
    dd_tell(question, (struct dd_fact){DD_FACT_RELATION, .relation = relation});
    return true;
}

static bool read_order(const struct dd_question *question, const char *const *cells, size_t count)
{
    if (count != 2)
        return false;
    dd_tell(question, (struct dd_fact){DD_FACT_ORDER, .text = cells[0]});
    if (cells[1] && strcmp(cells[1], "true") == 0)
        dd_tell(question, (struct dd_fact){DD_FACT_EXACT_ORDER, .text = cells[0]});
    return true;
}

static bool read_schema(const struct dd_question *question, const char *const *cells, size_t count)
{
    if (count == 1)
        dd_tell(question,
                (struct dd_fact){DD_FACT_SCHEMA, .schema = {cells[0], .has_tables = true}});
    return count == 1;
}

struct amendment {
    const struct dd_question *question;
    struct oddities oddities;
};

static void amend_column(void *context, const struct dd_fact *fact)
{
    const struct amendment *amendment = context;
    struct dd_column column = *fact->column;
    oddities_apply(&amendment->oddities, &column);
    dd_tell(amendment->question, (struct dd_fact){DD_FACT_COLUMN, .column = &column});
}

/* Parquet files have no keys, and their footers count their rows. */
static int ask_files(const struct duck_session *session, const struct dd_question *question,
                     struct dd_fault *fault)
{
    struct amendment amendment = {.question = question};
    struct dd_question amended = *question;
    amended.sink = amend_column;
    amended.context = &amendment;
    const bool failed =
        oddities_read(&amendment.oddities, session->connection, fault) ||
        ask(session, &amended, columns_query, read_column, fault) ||
        ask(session, question, "SELECT NULL, $3, false, count(*) FROM $1", read_relation, fault);
    oddities_free(&amendment.oddities);
    return failed ? -1 : 0;
}

static int ask_table(const struct duck_session *session, const struct dd_question *question,
                     struct dd_fault *fault)
{
    if (ask(session, question, columns_query, read_column, fault))
        return -1;
    if (ask(session, question, keys_query, read_key_part, fault))
        return -1;
    if (ask(session, question, RELATIONS THE_TABLE, read_relation, fault))
        return -1;
    /* A view has no storage, and the order is only a hint. */
    (void)ask(session, question, ordered_query, read_order, &(struct dd_fault){0});
    return 0;
}

int duck_ask(const struct duck_session *session, const char *path, bool is_parquet,
             const struct dd_question *question, struct dd_fault *fault)
{
    static const char describe[] =
        "SELECT column_name, column_type, false, false, true FROM (DESCRIBE $1)";
    if (question->topic == DD_ASK_TABLE) {
        dd_tell(question, (struct dd_fact){DD_FACT_IDENTITY, .identity = {.instance = path}});
        return (is_parquet ? ask_files : ask_table)(session, question, fault);
    }
    if (question->topic == DD_ASK_DESCRIBE)
        return ask(session, question, describe, read_column, fault);
    if (question->topic == DD_ASK_SCHEMA && !is_parquet)
        return ask(session, question, RELATIONS THE_SCHEMA, read_relation, fault);
    if (question->topic == DD_ASK_DATABASE && !is_parquet)
        return ask(session, question, schemas_query, read_schema, fault);
    return DD_UNANSWERED;
}

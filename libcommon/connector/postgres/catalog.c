/*
 * A question is answered in one transaction, and one round trip. Its first step looks the tables up
 * through the role's own search_path, leaves their OIDs in a setting, and cuts the path down to
 * pg_catalog. Each later step is a fixed query, run once for each table, which it calls `subject`.
 */
#include "libcommon/connector/postgres/catalog.h"

#include <stdlib.h>

#include "libcommon/connector/postgres/columns.sql.h"
#include "libcommon/connector/postgres/indexes.sql.h"
#include "libcommon/connector/postgres/ordered.sql.h"
#include "libcommon/connector/postgres/pages.sql.h"
#include "libcommon/connector/postgres/size.sql.h"
#include "libcommon/connector/postgres/tables.sql.h"
#include "libcommon/connector/postgres/types.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

/* A select list is worked out from left to right, so the path changes after the look-up. */
#define SET_SUBJECTS(array)                                                                        \
    "SELECT pg_catalog.set_config('ddtools.subjects', (" array ")::pg_catalog.text, true),"        \
    " pg_catalog.set_config('search_path', 'pg_catalog', true)"

struct reading {
    const struct dd_question *question;
    dd_row_reader *read;
    bool garbled;
    struct pg_texts texts;
    char *sql;
};

static void read_row(void *context, const char *const *cells, size_t count)
{
    struct reading *reading = context;
    int64_t place = 0;
    if (!count || !dd_text_integer(cells[0], &place) ||
        !reading->read(reading->question, (size_t)place, cells + 1, count - 1))
        reading->garbled = true;
}

/* Runs `look_up`, and then each query for each subject, which is of the given type. */
static int ask_subjects(struct pg_link *link, const struct dd_question *question,
                        const char *look_up, const char *type, const struct pg_query *queries,
                        size_t count, struct dd_fault *fault)
{
    dd_auto_free struct reading *readings = dd_alloc(count, sizeof *readings);
    dd_auto_free struct pg_step *steps = dd_alloc(count + 1, sizeof *steps);
    steps[0].sql = look_up;
    for (size_t i = 0; i < count; i++) {
        readings[i] = (struct reading){
            .question = question,
            .read = queries[i].read,
            .texts = {read_row, &readings[i]},
            .sql = dd_format(
                "SELECT place - 1, one.* FROM unnest(current_setting('ddtools.subjects')::%s[])"
                " WITH ORDINALITY AS asked (subject, place), LATERAL (\n%s\n) AS one",
                type, queries[i].sql),
        };
        steps[i + 1] = (struct pg_step){
            .sql = readings[i].sql,
            .parameters = &queries[i].parameter,
            .parameter_count = queries[i].has_parameter,
            .read = pg_read_texts,
            .context = &readings[i].texts,
        };
    }
    int status = pg_run(link, question->timeout_seconds, steps, count + 1, fault);
    for (size_t i = 0; i < count; i++) {
        if (status == 0 && readings[i].garbled)
            status = dd_fault_garbled(fault);
        free(readings[i].sql);
    }
    return status;
}

static char *literal_of(const struct pg_link *link, const char *text)
{
    char *literal = pg_quote(link, text, PQescapeLiteral);
    return literal ? literal : dd_strdup("NULL");
}

int pg_ask_tables(struct pg_link *link, const struct dd_question *question,
                  const struct pg_query *queries, size_t count, struct dd_fault *fault)
{
    dd_auto_buf oids = {0};
    for (size_t i = 0; i < question->table_count; i++) {
        dd_auto_free char *name = literal_of(link, question->tables[i].sql);
        dd_buf_separate(&oids, ", ");
        dd_buf_addf(&oids, "pg_catalog.to_regclass(%s)::pg_catalog.oid", name);
    }
    dd_auto_free char *look_up =
        dd_format(SET_SUBJECTS("ARRAY[%s]"), oids.length ? oids.data : "NULL");
    return ask_subjects(link, question, look_up, "oid", queries, count, fault);
}

int pg_ask_schema(struct pg_link *link, const struct dd_question *question,
                  const struct pg_query *queries, size_t count, struct dd_fault *fault)
{
    dd_auto_free char *name = question->text ? literal_of(link, question->text) : NULL;
    dd_auto_free char *look_up =
        dd_format(SET_SUBJECTS("ARRAY[%s]"), name ? name : "pg_catalog.current_schema()");
    return ask_subjects(link, question, look_up, "name", queries, count, fault);
}

static bool read_column(const struct dd_question *question, size_t table, const char *const *cells,
                        size_t count)
{
    struct dd_column column DD_CLEANUP(pg_free_members) = {0};
    if (pg_read_column(cells, count, &column))
        return false;
    dd_tell(question, (struct dd_fact){DD_FACT_COLUMN, table, .column = &column});
    return true;
}

static enum dd_relation_kind kind_of(const char *relkind)
{
    if (dd_text_is(relkind, "v"))
        return DD_VIEW;
    if (dd_text_is(relkind, "m"))
        return DD_MATERIALIZED_VIEW;
    return dd_text_is(relkind, "f") ? DD_FOREIGN_TABLE : DD_BASE_TABLE;
}

static bool read_relation(const struct dd_question *question, size_t table,
                          const char *const *cells, size_t count)
{
    enum {
        SCHEMA,
        NAME,
        KIND,
        UNPOPULATED,
        ROWS,
        GUESSED,
        BYTES,
        PARTITIONS,
        COUNT
    };
    if (count != COUNT)
        return false;
    struct dd_relation relation = {
        .schema = cells[SCHEMA],
        .name = cells[NAME],
        .kind = kind_of(cells[KIND]),
        .unpopulated = dd_text_is(cells[UNPOPULATED], "1"),
        .rows_guessed = dd_text_is(cells[GUESSED], "1"),
        .tells_order = true,
        .hides_nothing = true,
    };
    if (!dd_read_count(cells[ROWS], &relation.rows) ||
        !dd_read_count(cells[BYTES], &relation.bytes) ||
        !dd_read_count(cells[PARTITIONS], &relation.partitions))
        return false;
    if (relation.name)
        dd_tell(question, (struct dd_fact){DD_FACT_RELATION, table, .relation = relation});
    return true;
}

static bool read_order(const struct dd_question *question, size_t table, const char *const *cells,
                       size_t count)
{
    if (count == 1)
        dd_tell(question, (struct dd_fact){DD_FACT_ORDER, table, .text = cells[0]});
    return count == 1;
}

static bool read_storage(const struct dd_question *question, size_t table, const char *const *cells,
                         size_t count)
{
    struct dd_storage storage = {0};
    if (count != 2 || !dd_read_count(cells[0], &storage.pages))
        return false;
    storage.name = cells[1];
    dd_tell(question, (struct dd_fact){DD_FACT_STORAGE, table, .storage = storage});
    return true;
}

static int ask_table(struct pg_link *link, const struct dd_question *question,
                     struct dd_fault *fault)
{
    static const struct pg_query queries[] = {
        {.sql = columns_sql, .read = read_column, .has_parameter = true},
        {.sql = size_sql, .read = read_relation},
        {.sql = indexes_sql, .read = dd_read_index_part},
        {.sql = ordered_sql, .read = read_order},
    };
    const struct dd_identity identity = {.instance = link->instance, .origin = link->origin};
    for (size_t i = 0; i < question->table_count; i++)
        dd_tell(question, (struct dd_fact){DD_FACT_IDENTITY, i, .identity = identity});
    return pg_ask_tables(link, question, queries, DD_COUNT(queries), fault);
}

/* Writes a query's columns as the JSON that columns.sql takes. */
static int list_columns(void *context, const PGresult *columns, struct dd_fault *fault)
{
    (void)fault;
    json_auto_t *list = json_array();
    for (int i = 0; i < PQnfields(columns); i++) {
        json_t *column = json_object();
        dd_json_set(column, "number", json_integer(i + 1));
        dd_json_set_text(column, "name", PQfname(columns, i));
        dd_json_set(column, "type", json_integer(PQftype(columns, i)));
        dd_json_set(column, "modifier", json_integer(PQfmod(columns, i)));
        dd_json_append(list, column);
    }
    dd_json_dump(context, list, 0);
    return 0;
}

static int ask_describe(struct pg_link *link, const struct dd_question *question,
                        struct dd_fault *fault)
{
    dd_auto_buf listed = {0};
    const struct pg_step step = {
        .sql = question->text, .describe = true, .read = list_columns, .context = &listed};
    if (pg_run(link, question->timeout_seconds, &step, 1, fault))
        return -1;
    const struct pg_query query = {
        .sql = columns_sql, .read = read_column, .has_parameter = true, .parameter = listed.data};
    return pg_ask_tables(link, question, &query, 1, fault);
}

int pg_ask_catalog(struct pg_link *link, const struct dd_question *question, struct dd_fault *fault)
{
    static const struct pg_query relations = {.sql = tables_sql, .read = read_relation};
    static const struct pg_query storage = {.sql = pages_sql, .read = read_storage};
    static const struct pg_query zone = {
        .sql = "SELECT reset_val FROM pg_settings WHERE name = 'TimeZone'", .read = dd_read_zone};
    switch (question->topic) {
    case DD_ASK_TABLE:
        return ask_table(link, question, fault);
    case DD_ASK_SCHEMA:
        return pg_ask_schema(link, question, &relations, 1, fault);
    case DD_ASK_DESCRIBE:
        return ask_describe(link, question, fault);
    case DD_ASK_ZONE:
        return pg_ask_tables(link, question, &zone, 1, fault);
    case DD_ASK_STORAGE:
        return pg_ask_tables(link, question, &storage, 1, fault);
    case DD_ASK_NOTHING:
        return pg_run(link, question->timeout_seconds, NULL, 0, fault);
    default:
        return DD_UNANSWERED;
    }
}

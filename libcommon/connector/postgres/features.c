#include "libcommon/connector/postgres/features.h"

#include "libcommon/connector/postgres/catalog.h"
#include "libcommon/connector/postgres/features.sql.h"
#include "libcommon/connector/postgres/schemas.sql.h"
#include "libcommon/core/text.h"

/* Only a superuser may read pg_largeobject, and lo_get() cannot return over 1 GB at once. */
static const char large_object_digest[] =
    "(WITH RECURSIVE piece (number, digest) AS ("
    "SELECT 0::pg_catalog.int8, ''::pg_catalog.bytea UNION ALL"
    " SELECT number + 1, pg_catalog.sha256(digest || data) FROM piece,"
    " pg_catalog.lo_get(oid, number * 1048576, 1048576) AS data WHERE pg_catalog.length(data) > 0)"
    " SELECT pg_catalog.encode(digest, 'hex') FROM piece ORDER BY number DESC LIMIT 1)";

static bool read_schema(const struct dd_question *question, size_t table, const char *const *cells,
                        size_t count)
{
    if (count != 2)
        return false;
    const struct dd_schema schema = {.name = cells[0], .has_tables = dd_text_is(cells[1], "1")};
    dd_tell(question, (struct dd_fact){DD_FACT_SCHEMA, table, .schema = schema});
    return true;
}

static bool read_large_objects(const struct dd_question *question, size_t table,
                               const char *const *cells, size_t count)
{
    const struct dd_large_objects objects = {
        .schema = "pg_catalog",
        .table = "pg_largeobject_metadata",
        .key = "oid",
        .digest = large_object_digest,
        .exist = count == 1 && dd_text_is(cells[0], "1"),
    };
    dd_tell(question, (struct dd_fact){DD_FACT_LARGE_OBJECTS, table, .large_objects = objects});
    return count == 1;
}

int pg_ask_database(struct pg_link *link, const struct dd_question *question,
                    struct dd_fault *fault)
{
    static const struct pg_query queries[] = {
        {.sql = schemas_sql, .read = read_schema},
        {.sql = "SELECT EXISTS (SELECT FROM pg_largeobject_metadata)::int",
         .read = read_large_objects},
    };
    return pg_ask_tables(link, question, queries, DD_COUNT(queries), fault);
}

static bool read_feature(const struct dd_question *question, size_t table, const char *const *cells,
                         size_t count)
{
    (void)table;
    json_auto_t *feature = count == 1 && cells[0] ? json_loads(cells[0], 0, NULL) : NULL;
    return dd_tell_feature(question, feature);
}

int pg_ask_features(struct pg_link *link, const struct dd_question *question,
                    struct dd_fault *fault)
{
    const struct pg_query query = {
        .sql = features_sql,
        .read = read_feature,
        .has_parameter = true,
        .parameter = question->table_count ? question->tables->table : NULL,
    };
    dd_tell(question, (struct dd_fact){DD_FACT_SPELLING, .text = "postgres"});
    return pg_ask_schema(link, question, &query, 1, fault);
}

#include "oddities.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "arrow.h"
#include "dialect.h"
#include "nanos.h"
#include "nanos.sql.h"
#include "oddities.sql.h"
#include "rows.h"

#define PANDAS_INDEX "__index_level_"

struct oddity {
    char *name;
    bool only_nulls, cut;
    int duration;
    char inexact[48]; /* the type of a column that cannot be read exactly, or empty */
};

static bool is_true(const char *cell)
{
    return cell && strcmp(cell, "true") == 0;
}

static struct oddity *find(const struct oddities *oddities, const char *name)
{
    for (size_t i = 0; name && i < oddities->count; i++)
        if (strcasecmp(oddities->each[i].name, name) == 0)
            return &oddities->each[i];
    return NULL;
}

static int take_column(void *context, const char *const *cells, struct dd_fault *fault)
{
    struct oddities *oddities = context;
    struct oddity *each = realloc(oddities->each, (oddities->count + 1) * sizeof *each);
    if (each)
        oddities->each = each;
    char *name = each && cells[0] ? strdup(cells[0]) : NULL;
    if (!name)
        return duck_fail(fault, "out of memory");
    each += oddities->count++;
    *each =
        (struct oddity){.name = name, .only_nulls = is_true(cells[1]), .cut = is_true(cells[3])};
    (void)snprintf(each->inexact, sizeof each->inexact, "%s", cells[2] ? cells[2] : "");
    return 0;
}

static void take_arrow_schema(void *context, struct dd_cell *cells, size_t count)
{
    (void)count;
    const struct oddities *oddities = context;
    for (size_t i = 0; cells->type == DD_TYPE_BINARY && i < oddities->count; i++) {
        struct oddity *each = &oddities->each[i];
        const int unit =
            arrow_duration((const unsigned char *)cells->bytes, cells->length, each->name);
        if (unit && each->duration && unit != each->duration)
            (void)snprintf(each->inexact, sizeof each->inexact, "durations in several units");
        if (unit)
            each->duration = unit;
    }
}

/* The link's own database may open no file but the table's, so another reads the copies. */
struct probe {
    const struct oddities *oddities;
    struct duck_database *database;
    struct duck_connection *reader;
};

static int open_reader(struct probe *probe, struct dd_fault *fault)
{
    struct duck_config *config = NULL;
    char *error = NULL;
    const bool failed =
        duck.create_config(&config) || duck.set_config(config, "threads", "1") ||
        duck.set_config(config, "enable_external_file_cache", "false") ||
        duck.get_or_create_from_cache(duck.cache, ":memory:", &probe->database, config, &error) ||
        duck.connect(probe->database, &probe->reader);
    duck.free(error);
    duck.destroy_config(&config);
    return failed ? duck_fail(fault, "DuckDB cannot open a database in memory") : 0;
}

static int take_times(void *context, const char *const *cells, struct dd_fault *fault)
{
    struct probe *probe = context;
    struct oddity *oddity = find(probe->oddities, cells[0]);
    if (!oddity || !cells[1] || !cells[4] || !cells[5] || !cells[6] || !cells[7])
        return duck_fail(fault, "the footer of a Parquet file makes no sense");
    const struct duck_times times = {
        .file = cells[1],
        .is_int96 = is_true(cells[2]),
        .is_optional = is_true(cells[3]),
        .codec = strtoll(cells[4], NULL, 10),
        .start = strtoll(cells[5], NULL, 10),
        .size = strtoll(cells[6], NULL, 10),
        .values = strtoll(cells[7], NULL, 10),
    };
    if (oddity->cut)
        return 0;
    if (!probe->reader && open_reader(probe, fault))
        return -1;
    return duck_find_nanoseconds(probe->reader, &times, &oddity->cut, fault);
}

int oddities_read(struct oddities *oddities, struct duck_connection *connection,
                  struct dd_fault *fault)
{
    static const char arrow_schemas[] =
        "SELECT DISTINCT TRY(from_base64(decode(value)))"
        " FROM parquet_kv_metadata(getvariable('patterns')) WHERE key = 'ARROW:schema'";
    struct probe probe = {.oddities = oddities};
    const bool failed =
        duck_read_texts(connection, oddities_sql, 4, take_column, oddities, fault) ||
        duck_read_rows(connection, arrow_schemas, take_arrow_schema, oddities, fault) ||
        duck_read_texts(connection, nanos_sql, 8, take_times, &probe, fault);
    duck.disconnect(&probe.reader);
    duck.close(&probe.database);
    return failed ? -1 : 0;
}

static void mark_cut(struct dd_column *column) /* NOLINT(misc-no-recursion) */
{
    const bool is_time = column->type == DD_TYPE_TIME || column->type == DD_TYPE_TIMESTAMP;
    column->cut = (is_time && column->scale <= 6) || column->type == DD_TYPE_TIMETZ;
    for (size_t i = 0; i < column->member_count; i++)
        mark_cut((struct dd_column *)&column->members[i]);
}

void oddities_apply(const struct oddities *oddities, struct dd_column *column)
{
    const struct oddity *oddity = find(oddities, column->name);
    if (!oddity)
        return;
    column->incidental = strncmp(column->name, PANDAS_INDEX, strlen(PANDAS_INDEX)) == 0;
    column->only_nulls = oddity->only_nulls;
    column->duration = column->type == DD_TYPE_INTEGER ? oddity->duration : 0;
    if (oddity->cut)
        mark_cut(column);
    if (*oddity->inexact) {
        column->type = DD_TYPE_OTHER;
        column->variant = DUCK_OPAQUE;
        (void)snprintf(column->declared, sizeof column->declared,
                       "%s, which DuckDB cannot read exactly", oddity->inexact);
    }
}

void oddities_free(struct oddities *oddities)
{
    for (size_t i = 0; i < oddities->count; i++)
        free(oddities->each[i].name);
    free(oddities->each);
}

/*
 * Each table's block is complete in itself, so that it needs no data_diff_defaults. A table that
 * cannot be checked is listed without a block, under a comment that says why.
 */
#include "ddprobe/schema/suggest.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ddprobe/output/yaml.h"
#include "ddprobe/schema/advice.h"
#include "ddprobe/schema/fitting.h"
#include "ddprobe/schema/listing.h"
#include "libcommon/core/json.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/time/duration.h"

enum {
    IN_SCHEMA = 4, /* indents */
    IN_TABLES = 6,
    IN_BLOCK = 10,
};

/* The definition's fields that a block spells the same way. */
static const char *const plain_fields[] = {
    "checks",       "compare_columns", "column_map",     "column_rules", "where",
    "source_where", "target_where",    "tolerate",       "float_digits", "strict",
    "source_zone",  "target_zone",     "timestamp_unit",
};

/*
 * A config folds a target's name as loaders do, unless it stands in double quotes. Returns NULL
 * if `written` folds to `name` anyway, else the quoted name, which the caller frees.
 */
static char *quote_unless_folded(const char *written, const char *name, enum dd_folding folding)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    dd_auto_free char *folded = dd_text_change_case(written, folding == DD_FOLD_UPPER);
    if (dd_text_is(folded, name) && !written[strspn(written, plain)])
        return NULL;
    struct dd_buf quoted = {0};
    dd_buf_add_char(&quoted, '"');
    for (const char *at = name; *at; at++)
        dd_buf_addf(&quoted, "%c%s", *at, *at == '"' ? "\"" : "");
    dd_buf_add_char(&quoted, '"');
    return dd_buf_detach(&quoted);
}

static void add_duration(struct dd_buf *out, const char *key, int64_t seconds)
{
    dd_buf_addf(out, "%*s%s: ", IN_BLOCK, "", key);
    dd_duration_format(out, seconds);
    dd_buf_add_char(out, '\n');
}

/* The starter config's schedule. Audits start at different minutes, to spread the load. */
static void add_schedule(struct dd_buf *out, const struct advice *advice, size_t number)
{
    if (advice->timestamp) {
        yaml_add_text(out, IN_BLOCK, "timestamp_column", advice->timestamp);
        yaml_add_text(out, IN_BLOCK, "frequency", "0 */6 * * *");
        dd_buf_addf(out, "%*swindow_start: -15h\n%*swindow_end: -3h\n", IN_BLOCK, "", IN_BLOCK, "");
    }
    dd_auto_free char *nightly = dd_format("%zu 2 * * *", number * 10 % 60);
    yaml_add_text(out, IN_BLOCK, "audit_frequency", nightly);
    dd_buf_addf(out, "%*sconfirm_after: 15min\n%*sretry_failed: 3d\n", IN_BLOCK, "", IN_BLOCK, "");
    if (advice->row_limit)
        dd_buf_addf(out, "%*srow_limit: %" PRId64 "\n", IN_BLOCK, "", advice->row_limit);
}

/* Whatever else the command line said of the comparison. */
static void add_options(struct dd_buf *out, const struct request *request,
                        const struct advice *advice, const json_t *definition)
{
    for (size_t i = 0; i < DD_COUNT(plain_fields); i++)
        if (json_object_get(definition, plain_fields[i]))
            yaml_add_value(out, IN_BLOCK, plain_fields[i],
                           json_object_get(definition, plain_fields[i]));
    if (request->hash)
        yaml_add_text(out, IN_BLOCK, "hash", request->hash);
    if (request->grace != UNSET && advice->timestamp)
        add_duration(out, "grace", request->grace);
    if (request->timeout != UNSET)
        add_duration(out, "statement_timeout", request->timeout);
    if (!request->strict && request->settle != 0)
        add_duration(out, "settle", request->settle == UNSET ? 60 : request->settle);
}

struct suggestion {
    const struct request *request;
    struct probe probe;
    struct listing listing;
    enum dd_folding folding; /* the target's */
    json_t *used_names;
};

static int pair_columns(struct probe *probe, const struct dd_definition *definition,
                        struct pairing *pairing, struct dd_error *err)
{
    struct dd_session *sessions[DD_SIDES];
    if (dd_pool_take(&probe->pool, definition->connection, DD_SIDES, sessions, err) ||
        dd_tables_describe(probe->tables, sessions, definition->table, DD_SIDES, err))
        return -1;
    return pairing_make(pairing, definition, probe->tables, sessions, NULL, err);
}

static void add_block(struct dd_buf *out, const struct suggestion *suggestion,
                      const struct listed_table *table, const struct advice *advice,
                      const json_t *definition)
{
    dd_buf_addf(out, "%*sdata_diff:\n", IN_BLOCK - 2, "");
    dd_json_each(advice->doubts, doubt)
        yaml_add_comment(out, IN_BLOCK, json_string_value(doubt));
    dd_auto_free char *renamed =
        quote_unless_folded(table->name[DD_SOURCE], table->name[DD_TARGET], suggestion->folding);
    if (renamed)
        yaml_add_text(out, IN_BLOCK, "target_table", renamed);
    if (json_array_size(advice->key))
        yaml_add_value(out, IN_BLOCK, "key_column", advice->key);
    if (json_array_size(advice->excluded))
        yaml_add_value(out, IN_BLOCK, "exclude_columns", advice->excluded);
    add_schedule(out, advice, (size_t)(table - suggestion->listing.tables));
    add_options(out, suggestion->request, advice, definition);
}

static bool has_outer_space(const char *name)
{
    return name && *name &&
           (isspace((unsigned char)*name) || isspace((unsigned char)name[strlen(name) - 1]));
}

/* ddconf trims the names that it reads. */
static bool can_be_configured(const struct listed_table *table, const struct advice *advice)
{
    bool trimmed = has_outer_space(table->name[DD_SOURCE]) || has_outer_space(advice->timestamp);
    dd_json_each(advice->key, name)
        trimmed |= has_outer_space(json_string_value(name));
    dd_json_each(advice->excluded, name)
        trimmed |= has_outer_space(json_string_value(name));
    return !trimmed;
}

static int add_table(struct dd_buf *out, struct suggestion *suggestion,
                     const struct listed_table *table, struct dd_error *err)
{
    const struct dd_table_name names[] = {listing_name(&suggestion->listing, table, DD_SOURCE),
                                          listing_name(&suggestion->listing, table, DD_TARGET)};
    struct fitted fitted DD_CLEANUP(fitted_free) = {0};
    fit_request(&fitted, suggestion->request, &suggestion->probe, names, suggestion->used_names);
    json_auto_t *record = listing_definition(&suggestion->listing, table, suggestion->request);
    struct dd_job job;
    struct pairing pairing DD_CLEANUP(pairing_free) = {0};
    if (request_apply(&fitted.request, record, &job, err) ||
        pair_columns(&suggestion->probe, &job.definition, &pairing, err))
        return -1;
    if (!pairing.count || (pairing.faults.in_key && !pairing.key_is_row)) {
        yaml_add_comment(out, IN_BLOCK - 2,
                         "Not checked: its key cannot be compared with the target's.");
        return 0;
    }
    struct advice advice DD_CLEANUP(advice_free) = {0};
    advise(&advice, &pairing, suggestion->probe.tables, &job.definition);
    if (can_be_configured(table, &advice))
        add_block(out, suggestion, table, &advice, record);
    else
        yaml_add_comment(
            out, IN_BLOCK - 2,
            "Not checked: a config cannot hold a name that starts or ends in a space.");
    return 0;
}

static void print_table(struct suggestion *suggestion, const struct listed_table *table)
{
    dd_auto_buf out = {0};
    struct dd_error err = {0};
    yaml_add_text(&out, IN_TABLES, "- table_name", table->name[DD_SOURCE]);
    if (!table->name[DD_TARGET]) {
        yaml_add_comment(&out, IN_BLOCK - 2, "Not checked: the target has no such table.");
    } else if (add_table(&out, suggestion, table, &err)) {
        yaml_add_comment(&out, IN_BLOCK - 2, "Not checked: its catalog could not be read.");
        dd_report(&err);
    }
    dd_pool_return(&suggestion->probe.pool);
    dd_write(out.data, out.length);
}

static void print_heading(const struct suggestion *suggestion)
{
    const char *const *schema = suggestion->listing.schema;
    dd_auto_free char *quoted =
        quote_unless_folded(schema[DD_TARGET], schema[DD_TARGET], suggestion->folding);
    dd_auto_buf out = {0};
    dd_buf_add(&out,
               "# Suggested by ddprobe from the catalogs; ddtools-config(5) explains each key.\n"
               "schemas:\n");
    yaml_add_text(&out, IN_SCHEMA - 2, "- source_schema", schema[DD_SOURCE]);
    yaml_add_text(&out, IN_SCHEMA, "target_schema", quoted ? quoted : schema[DD_TARGET]);
    dd_buf_addf(&out, "%*stables:\n", IN_SCHEMA, "");
    dd_write(out.data, out.length);
}

static int by_name(const void *left, const void *right)
{
    const struct listed_table *one = left;
    const struct listed_table *other = right;
    return strcmp(one->name[DD_SOURCE], other->name[DD_SOURCE]);
}

static void suggestion_free(struct suggestion *suggestion)
{
    probe_free(&suggestion->probe);
    listing_free(&suggestion->listing);
    json_decref(suggestion->used_names);
}

int suggest_config(const struct request *request, struct dd_error *err)
{
    struct suggestion suggestion DD_CLEANUP(suggestion_free) = {
        .request = request,
        .used_names = json_object(),
    };
    struct listing *listing = &suggestion.listing;
    struct dd_pool *pool = &suggestion.probe.pool;
    struct dd_session *sessions[DD_SIDES];
    probe_init(&suggestion.probe, request);
    pool->keep_exclusive = true;
    if (dd_pool_take(pool, request->url, DD_SIDES, sessions, err) ||
        listing_read(listing, request, sessions, err))
        return -1;
    suggestion.folding = sessions[DD_TARGET]->dialect->folding;
    dd_pool_return(pool);

    qsort(listing->tables, listing->count, sizeof *listing->tables, by_name);
    print_heading(&suggestion);
    for (size_t i = 0; i < listing->count; i++) {
        if (dd_stop_signal() || dd_output_broken() ||
            dd_pool_is_down(pool, request->url[DD_SOURCE]) ||
            dd_pool_is_down(pool, request->url[DD_TARGET]))
            return dd_fail(err, "interrupted after %zu of %zu tables", i, listing->count);
        print_table(&suggestion, &listing->tables[i]);
    }
    warn_of_unused_names(request, suggestion.used_names);
    return 0;
}

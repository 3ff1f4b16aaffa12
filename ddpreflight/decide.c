#include "ddpreflight/decide.h"

#include <inttypes.h>
#include <stdlib.h>

#include "libcommon/core/json.h"
#include "libcommon/record/record.h"

/* A table with hundreds of partitions must still fit in a job. */
enum {
    EVIDENCE_LIMIT = 200,
    NAMED_LIMIT = 20
};

enum {
    DAY_SECONDS = 86400
};

void preflight_facts_free(struct preflight_facts *facts)
{
    free(facts->create_index);
    free(facts->analyze);
    free(facts->local_zone);
}

json_t *preflight_new(const struct dd_definition *definition)
{
    json_t *preflight = json_object();
    dd_json_set_text(preflight, "status", "PASS");
    dd_json_set(preflight, "table_rows", json_null());
    dd_json_set(preflight, "row_limit", json_integer(definition->row_limit));
    dd_json_set(preflight, "has_leading_index", json_false());
    dd_json_set(preflight, "indexes", json_array());
    dd_json_set(preflight, "findings", json_array());
    return preflight;
}

static void add_finding(json_t *preflight, const char *format, ...) DD_PRINTF(2, 3);
static void add_finding(json_t *preflight, const char *format, ...)
{
    dd_auto_buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    dd_buf_vaddf(&text, format, arguments);
    va_end(arguments);
    dd_json_append(json_object_get(preflight, "findings"), dd_json_string(text.data));
}

json_t *preflight_failed(const struct dd_definition *definition, const char *why)
{
    json_t *preflight = preflight_new(definition);
    dd_json_set_text(preflight, "status", "ERROR");
    add_finding(preflight, "%s", why);
    return preflight;
}

static json_t *index_record(const struct dd_index *index)
{
    json_t *record = json_object();
    dd_json_set_text(record, "name", index->name);
    dd_json_set(record, "columns", json_incref(index->columns));
    dd_json_set(record, "unique", json_boolean(index->unique));
    dd_json_set(record, "usable", json_boolean(!index->problem));
    dd_json_set_text(record, "problem", index->problem);
    return record;
}

static void add_evidence(json_t *preflight, const struct dd_table *table)
{
    if (table->rows >= 0)
        dd_json_set(preflight, "table_rows", json_integer(table->rows));
    dd_json_set(preflight, "table_rows_guessed", json_boolean(table->rows_guessed));
    for (size_t i = 0; i < table->index_count && i < EVIDENCE_LIMIT; i++)
        dd_json_append(json_object_get(preflight, "indexes"), index_record(&table->indexes[i]));
    if (table->index_count > EVIDENCE_LIMIT)
        add_finding(preflight, "only %d of %zu indexes are listed", EVIDENCE_LIMIT,
                    table->index_count);
}

static void name_unusable(struct dd_buf *names, const struct preflight_facts *facts)
{
    for (size_t i = 0, named = 0; i < facts->table->index_count && named < NAMED_LIMIT; i++) {
        const struct dd_index *index = &facts->table->indexes[i];
        if (index->problem && dd_index_leads_with(index, facts->timestamp->name))
            dd_buf_addf(names, "%s%s (%s)", named++ ? ", " : "", index->name, index->problem);
    }
}

static bool scans_rows(const struct dd_definition *definition)
{
    for (enum dd_check check = DD_CHECK_ROW_COUNT; check < DD_CHECK_COUNT; check++)
        if (definition->checks[check])
            return true;
    return false;
}

bool preflight_is_too_large(const struct preflight_facts *facts)
{
    const int64_t limit = facts->definition->row_limit;
    return facts->table->rows < 0 ? limit <= DD_DEFAULT_ROW_LIMIT : facts->table->rows > limit;
}

static void add_size(struct dd_buf *reason, const struct preflight_facts *facts)
{
    const struct dd_table *table = facts->table;
    if (table->rows < 0) {
        dd_buf_addf(reason,
                    "; its size is unknown, as a view's is; to scan it all the same, set "
                    "row_limit above %d",
                    DD_DEFAULT_ROW_LIMIT);
        return;
    }
    dd_buf_addf(reason, ", and it has about %" PRId64 " rows, over the row_limit of %" PRId64,
                table->rows, facts->definition->row_limit);
    if (table->rows_guessed && facts->analyze)
        dd_buf_addf(reason, "; that size is a guess, so first run: %s", facts->analyze);
}

static void judge_unindexed(json_t *preflight, const struct preflight_facts *facts,
                            const struct dd_buf *unusable)
{
    dd_auto_buf finding = {0};
    dd_buf_addf(&finding, "no usable index of %s leads with %s", facts->table->sql,
                facts->timestamp->name);
    if (!scans_rows(facts->definition)) {
        dd_buf_add(&finding, ", but no check reads rows");
    } else if (!preflight_is_too_large(facts)) {
        dd_buf_addf(&finding, "; that will do up to the row_limit; add one with: %s",
                    facts->create_index);
    } else {
        dd_json_set_text(preflight, "status", "BLOCKED");
        if (unusable->length)
            dd_buf_addf(&finding, " (unusable: %s)", unusable->data);
        add_size(&finding, facts);
        if (facts->table->rows >= 0)
            dd_buf_addf(&finding, "; add the index with: %s", facts->create_index);
    }
    add_finding(preflight, "%s", finding.data);
}

static bool key_lacks_index(const struct preflight_facts *facts)
{
    const json_t *names = facts->definition->key_columns;
    dd_json_each(names, name) {
        const struct dd_column *column = dd_table_column(facts->table, json_string_value(name));
        if (!column || dd_table_index(facts->table, column->name))
            return false;
    }
    return json_array_size(names) > 0;
}

static void judge_key(json_t *preflight, const struct preflight_facts *facts)
{
    if (key_lacks_index(facts) && preflight_is_too_large(facts))
        add_finding(preflight, "no usable index leads with the key, so after a mismatch the "
                               "look-up of its rows reads the whole table");
}

static void judge_dates(json_t *preflight, const struct preflight_facts *facts)
{
    const struct dd_definition *definition = facts->definition;
    if (facts->timestamp->type == DD_TYPE_DATE && definition->frequency &&
        definition->window_end_seconds < DAY_SECONDS)
        add_finding(preflight,
                    "%s is a date, so a row written after its midnight was checked is in no later "
                    "window; set window_end to -1d or further back",
                    facts->timestamp->name);
}

static void judge_windows(json_t *preflight, const struct preflight_facts *facts)
{
    judge_dates(preflight, facts);
    if (!facts->create_index) {
        add_finding(preflight, "this engine scans without indexes");
        return;
    }
    judge_key(preflight, facts);
    dd_auto_buf unusable = {0};
    name_unusable(&unusable, facts);
    if (unusable.length)
        add_finding(preflight, "unusable for %s: %s", facts->timestamp->name, unusable.data);
    if (!dd_json_flag(preflight, "has_leading_index"))
        judge_unindexed(preflight, facts, &unusable);
}

/* An audit is meant to read everything. What would hurt is doing so in one long statement. */
static void judge_audits(json_t *preflight, const struct preflight_facts *facts)
{
    /* Distinct keys add up only over chunks that are cut by the key. */
    const bool *checks = facts->definition->checks;
    const bool needs_key_index =
        (checks[DD_CHECK_DISTINCT_KEYS] || checks[DD_CHECK_DUPLICATE_KEYS]) &&
        key_lacks_index(facts);
    if (!facts->create_index || (facts->can_chunk && !needs_key_index) ||
        !scans_rows(facts->definition) || !preflight_is_too_large(facts))
        return;
    dd_auto_buf reason = {0};
    dd_buf_addf(&reason, "an audit cannot read %s in chunks, for want of a usable index",
                facts->table->sql);
    add_size(&reason, facts);
    if (facts->table->rows >= 0)
        dd_buf_add(&reason, "; add an index on the key, or raise row_limit");
    dd_json_set_text(preflight, "status", "BLOCKED");
    add_finding(preflight, "%s", reason.data);
}

char *preflight_index_warning(const struct preflight_facts *facts, bool scheduled)
{
    const struct dd_table *table = facts->table;
    const int64_t limit = facts->definition->row_limit;
    if (!facts->create_index || !scans_rows(facts->definition) || preflight_is_too_large(facts) ||
        (scheduled && table->rows <= limit / 2))
        return NULL;
    if (facts->for_windows && facts->timestamp && !dd_table_index(table, facts->timestamp->name))
        return dd_format("its windows will be blocked once the table passes %" PRId64
                         " rows; add an index with: %s",
                         limit, facts->create_index);
    if (facts->for_audits && !facts->can_chunk && table->rows > limit / 2)
        return dd_format("its audits will be blocked once the table passes %" PRId64
                         " rows; add an index on the key, or raise row_limit",
                         limit);
    return NULL;
}

char *preflight_zone_warning(const struct preflight_facts *facts)
{
    if (!facts->timestamp || (!facts->has_future_rows && !facts->local_zone))
        return NULL;
    dd_auto_free char *sign = facts->has_future_rows
                                  ? dd_strdup("its newest row is in the future")
                                  : dd_format("the server's zone is %s", facts->local_zone);
    return dd_format("%s has no time zone and is read as UTC, but %s; set source_zone and "
                     "target_zone to the zone that it is written in",
                     facts->timestamp->name, sign);
}

json_t *preflight_decide(const struct preflight_facts *facts)
{
    json_t *preflight = preflight_new(facts->definition);
    add_evidence(preflight, facts->table);
    if (!facts->timestamp)
        add_finding(preflight, "there is no timestamp column, so the whole table is read");
    else if (dd_table_index(facts->table, facts->timestamp->name))
        dd_json_set(preflight, "has_leading_index", json_true());
    if (facts->for_windows && facts->timestamp)
        judge_windows(preflight, facts);
    if (facts->for_audits && dd_status_of(preflight) == DD_PASS)
        judge_audits(preflight, facts);
    dd_auto_free char *zone_warning = preflight_zone_warning(facts);
    if (zone_warning && dd_status_of(preflight) == DD_PASS)
        add_finding(preflight, "%s", zone_warning);
    return preflight;
}

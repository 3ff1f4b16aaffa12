/* ddpreflight: decides from the source's catalog whether a window or an audit may be scanned. */
#include <stdlib.h>

#include "ddpreflight/clock.h"
#include "ddpreflight/decide.h"
#include "libcommon/catalog/ask.h"
#include "libcommon/command/options.h"
#include "libcommon/connector/pool.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/record/input.h"
#include "libcommon/record/job.h"
#include "libcommon/record/manifest.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"
#include "libcommon/settings/settings.h"

enum {
    UNSET = -1
};

/* What the last look for local time found. It lasts as long as that reading of the catalog. */
struct clock_signs {
    double read_at;
    const struct dd_column *timestamp;
    bool has_future_rows;
    char *local_zone;
};

struct preflighter {
    int64_t row_limit, timeout;
    struct dd_pool pool;
    struct dd_table table;
    struct clock_signs signs;
    json_t *warned; /* what has been said on standard error */
};

/* Without an index the look for future rows is a pass, which a scheduled run is not charged. */
static int look_for_local_time(struct clock_signs *signs, struct preflight_facts *facts,
                               struct dd_session *source, bool scheduled, struct dd_error *err)
{
    const struct dd_column *timestamp = facts->timestamp;
    if (!timestamp || facts->definition->zone[DD_SOURCE] || !timestamp->zoneless)
        return 0;
    const struct dd_table *table = facts->table;
    const bool indexed = dd_table_index(table, timestamp->name);
    if (signs->read_at != table->read_at || signs->timestamp != timestamp) {
        free(signs->local_zone);
        *signs = (struct clock_signs){.read_at = table->read_at, .timestamp = timestamp};
        if (clock_local_zone(source, &signs->local_zone, err) ||
            (indexed &&
             clock_has_future_rows(source, table, timestamp, &signs->has_future_rows, err))) {
            signs->timestamp = NULL;
            return -1;
        }
    }
    facts->has_future_rows = signs->has_future_rows;
    facts->local_zone = signs->local_zone ? dd_strdup(signs->local_zone) : NULL;
    if (indexed || scheduled || preflight_is_too_large(facts))
        return 0;
    return clock_has_future_rows(source, table, timestamp, &facts->has_future_rows, err);
}

static int gather(struct preflighter *self, struct preflight_facts *facts,
                  struct dd_session *source, bool scheduled, struct dd_error *err)
{
    const struct dd_table *table = facts->table;
    const char *name = facts->definition->timestamp_column;
    facts->timestamp = name ? dd_table_column(table, name) : NULL;
    if (name && !facts->timestamp)
        return dd_fail(err, "%s: %s has no column %s", source->label, table->sql, name);
    dd_auto_free char *column = name ? dd_sql_name(source, facts->timestamp->name) : dd_strdup("");
    facts->create_index = dd_sql(source->dialect, DD_SQL_CREATE_INDEX, NULL, table->sql, column);
    facts->analyze = dd_sql(source->dialect, DD_SQL_ANALYZE, NULL, table->sql);
    if (facts->for_audits && dd_ask_can_chunk(source, table, &facts->can_chunk, err) < 0)
        return -1;
    return look_for_local_time(&self->signs, facts, source, scheduled, err);
}

static void warn_once(struct preflighter *self, const char *check, const char *warning)
{
    dd_auto_free char *line = warning ? dd_format("%s: %s", check, warning) : NULL;
    if (!line || dd_json_flag(self->warned, line))
        return;
    dd_json_set(self->warned, line, json_true());
    dd_say("warning: %s", line);
}

static void warn(struct preflighter *self, const struct preflight_facts *facts, bool scheduled)
{
    dd_auto_free char *of_index = preflight_index_warning(facts, scheduled);
    dd_auto_free char *of_zone = preflight_zone_warning(facts);
    warn_once(self, facts->definition->check, of_index);
    /* Many servers in a local zone store UTC, so the zone alone does not break cron's silence. */
    if (!scheduled || facts->has_future_rows)
        warn_once(self, facts->definition->check, of_zone);
}

static json_t *examine(struct preflighter *self, struct dd_session *source, const json_t *record,
                       const struct dd_job *job, struct dd_error *err)
{
    const struct dd_definition *definition = &job->definition;
    const bool plans_audits = dd_record_is(record, "definition") && !definition->audits_off &&
                              (definition->tap_id || definition->audit_frequency);
    const bool scheduled = job->run_id != NULL;
    struct preflight_facts facts DD_CLEANUP(preflight_facts_free) = {
        .definition = definition,
        .for_windows = !job->audit && (definition->frequency || !plans_audits),
        .for_audits = job->audit || plans_audits,
        .table = &self->table,
    };
    source->timeout_seconds = definition->timeout_seconds;
    if (dd_table_describe(&self->table, source, &definition->table[DD_SOURCE], err) ||
        gather(self, &facts, source, scheduled, err))
        return NULL;
    warn(self, &facts, scheduled);
    return preflight_decide(&facts);
}

static void emit_judged(json_t *record, json_t *preflight)
{
    dd_json_set(record, "preflight", preflight);
    if (dd_status_of(preflight) == DD_PASS) {
        dd_emit(record);
        return;
    }
    const json_t *findings = json_object_get(preflight, "findings");
    dd_auto_free char *reason =
        dd_format("preflight %s: %s", dd_json_text(preflight, "status"),
                  json_string_value(json_array_get(findings, json_array_size(findings) - 1)));
    json_auto_t *result = dd_result_new(record, DD_ERROR, reason);
    dd_hide_passwords(result);
    dd_emit(result);
}

static int judge(struct preflighter *self, json_t *record, const struct dd_job *job,
                 struct dd_error *err)
{
    const struct dd_definition *definition = &job->definition;
    struct dd_session *source = NULL;
    if (dd_pool_take(&self->pool, &definition->connection[DD_SOURCE], 1, &source, err))
        return -1;
    json_t *preflight = examine(self, source, record, job, err);
    if (!preflight && !source->worker) /* an outage or a signal: the job stays due */
        return -1;
    /* A table of "*" may have been dropped, which is no fault once ddprobe has listed the rest. */
    const bool is_absent = !self->table.column_count &&
                           (source->outcome == DD_DONE || source->outcome == DD_FAILED_ABSENT);
    if (!preflight && is_absent && json_object_get(record, "member"))
        preflight = preflight_new(definition);
    emit_judged(record, preflight ? preflight : preflight_failed(definition, err->message));
    return 0;
}

static int handle(json_t *record, void *context, struct dd_error *err)
{
    struct preflighter *self = context;
    if (!dd_record_is(record, "job") && !dd_record_is(record, "definition")) {
        dd_emit(record);
        return dd_refuse_empty_manifest(record, err);
    }
    struct dd_job job;
    if (dd_job_decode(record, &job, err))
        return -1;
    if (dd_is_for_many_tables(record)) { /* which tables those are, only ddprobe finds out */
        emit_judged(record, preflight_new(&job.definition));
        return 0;
    }
    if (dd_pool_is_down(&self->pool, job.definition.connection[DD_SOURCE]))
        return 0; /* reported once; its jobs stay due */
    if (self->row_limit != UNSET)
        job.definition.row_limit = self->row_limit;
    if (self->timeout != UNSET)
        job.definition.timeout_seconds = self->timeout;
    int failed = judge(self, record, &job, err);
    dd_pool_return(&self->pool);
    return failed;
}

static int run(struct preflighter *self, int argc, char **argv, struct dd_error *err)
{
    const struct dd_option options[] = {
        {"config", "DIR|FILE", "where connections are named (default $DD_CONFIG)", 'C',
         .text = &self->pool.config},
        {"row-limit", "N", "the most rows to scan without an index (default 100000)",
         .number = &self->row_limit},
        {"timeout", "DURATION", "for each catalog query", .seconds = &self->timeout},
    };
    const struct dd_command command = {
        .synopsis = "ddpreflight [OPTION]... [RECORD]...",
        .summary = "Passes on the jobs and definitions whose source can be scanned without harm.\n"
                   "Example: ddconf | ddpreflight | jq -r '.preflight.findings[]?'",
        .options = options,
        .option_count = DD_COUNT(options),
    };
    const int first = dd_options_parse(&command, argc, argv, err);
    if (first < 0 || dd_signals_catch(err))
        return -1;
    if (self->timeout == 0)
        return dd_refuse(err, "--timeout: must be at least 1s");
    dd_auto_input input = {.arguments = argv + first, .argument_count = argc - first};
    dd_input_each(&input, handle, self);
    return 0;
}

int main(int argc, char **argv)
{
    dd_program_start("ddpreflight");
    struct dd_error err = {0};
    struct preflighter self = {.row_limit = UNSET, .timeout = UNSET, .warned = json_object()};
    if (run(&self, argc, argv, &err))
        dd_report(&err);
    dd_pool_free(&self.pool);
    dd_table_free(&self.table);
    free(self.signs.local_zone);
    json_decref(self.warned);
    return dd_exit_status();
}

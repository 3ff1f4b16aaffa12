/* ddpreflight: decides from the source's catalog whether a window may be scanned. */
#include "ddpreflight/decide.h"
#include "libcommon/command/options.h"
#include "libcommon/connector/pool.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/input.h"
#include "libcommon/record/job.h"
#include "libcommon/record/manifest.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"
#include "libcommon/settings/settings.h"

enum {
    UNSET = -1
};

struct preflighter {
    int64_t row_limit, timeout;
    struct dd_pool pool;
    struct dd_table table;
};

static json_t *examine(struct dd_table *table, struct dd_session *source,
                       const struct dd_definition *definition, struct dd_error *err)
{
    source->timeout_seconds = definition->timeout_seconds;
    if (dd_table_describe(table, source, &definition->table[DD_SOURCE], err))
        return NULL;
    const char *name = definition->timestamp_column;
    const struct dd_column *timestamp = name ? dd_table_column(table, name) : NULL;
    if (name && !timestamp) {
        dd_fail(err, "%s: %s has no column %s", source->label, table->sql, name);
        return NULL;
    }
    dd_auto_free char *column = timestamp ? dd_sql_name(source, timestamp->name) : NULL;
    dd_auto_free char *create =
        dd_sql(source->dialect, DD_SQL_CREATE_INDEX, NULL, table->sql, column);
    dd_auto_free char *analyze = dd_sql(source->dialect, DD_SQL_ANALYZE, NULL, table->sql);
    return preflight_decide(
        &(struct preflight_facts){definition, table, timestamp, create, analyze});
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

static int judge(struct preflighter *self, json_t *record, const struct dd_definition *definition,
                 struct dd_error *err)
{
    struct dd_session *source = NULL;
    if (dd_pool_take(&self->pool, &definition->connection[DD_SOURCE], 1, &source, err))
        return -1;
    json_t *preflight = examine(&self->table, source, definition, err);
    if (!preflight && !source->worker) /* an outage or a signal: the job stays due */
        return -1;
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
    if (dd_pool_is_down(&self->pool, job.definition.connection[DD_SOURCE]))
        return 0; /* reported once; its jobs stay due */
    if (self->row_limit != UNSET)
        job.definition.row_limit = self->row_limit;
    if (self->timeout != UNSET)
        job.definition.timeout_seconds = self->timeout;
    int failed = judge(self, record, &job.definition, err);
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
        "ddpreflight [OPTION]... [RECORD]...",
        "Passes on the jobs and definitions whose source can be scanned without harm.",
        options,
        DD_COUNT(options),
    };
    const int first = dd_options_parse(&command, argc, argv, err);
    if (first < 0 || dd_signals_catch(err))
        return -1;
    if (self->timeout == 0)
        return dd_refuse(err, "--timeout: must be at least 1s");
    dd_auto_input input = {argv + first, .argument_count = argc - first};
    dd_input_each(&input, handle, self);
    return 0;
}

int main(int argc, char **argv)
{
    dd_program_start("ddpreflight");
    struct dd_error err = {0};
    struct preflighter self = {.row_limit = UNSET, .timeout = UNSET};
    if (run(&self, argc, argv, &err))
        dd_report(&err);
    dd_pool_free(&self.pool);
    dd_table_free(&self.table);
    return dd_exit_status();
}

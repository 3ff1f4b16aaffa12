/*
 * A repair goes through these steps:
 *
 *     drift.c    for each table, reads the rows that differ again, and words a change for each key
 *     survey.c   asks the target which values each change takes and gives up under its constraints
 *     script.c   collects the changes of all tables
 *     plan.c     refuses what would break a constraint, and puts the rest in order
 *     print.c    prints them as one transaction, in a frame that the connector words
 *
 * The plan rests on the target as it was seen, but the script's safety does not: each statement
 * tests again whatever the plan relied on, so a script that is late only does less.
 *
 * A table that others inherit from is compared together with their rows, and repaired without them.
 * So its own rows are compared once more. Where that gives other differences, a row is in a wrong
 * table or differs in an heir, and the repair is right only if the heirs are repaired too.
 */
#include "ddprobe/repair/repair.h"

#include <inttypes.h>
#include <unistd.h>

#include "ddprobe/output/result.h"
#include "libcommon/catalog/ask.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/wording/verdict.h"

static int add_drift(struct repair *repair, struct chapter *chapter,
                     const struct comparison *comparison, const struct drift *drift,
                     struct dd_error *err)
{
    if (!drift->keys.count)
        return 0;
    const char *why = comparison->verdict.target_may_deliver;
    if (!why) {
        if (drift_write(&repair->script, chapter, &comparison->reader, drift, repair->excluded,
                        err))
            return -1;
        /* A row that was read again may hold a change that is still on its way. Once the target has
         * had that, the statement for it finds that its row has moved on. */
        struct dd_session *const sessions[] = {run_session(&comparison->run, DD_SOURCE),
                                               run_session(&comparison->run, DD_TARGET)};
        const int lags = dd_await_replica(sessions, comparison->run.tables, err);
        if (lags <= 0)
            return lags;
        why = "the target's replication is behind";
    }
    chapter->table.dropped = true;
    dd_auto_free char *reason = dd_format("%s, and may yet deliver these rows", why);
    return script_refuse(&repair->script, chapter, reason,
                         drift->keys.count - chapter->refusals.keys, err);
}

static bool have_same_names(const json_t *some, const json_t *others)
{
    size_t matched = 0;
    dd_json_each(some, one)
        dd_json_each(others, other)
            if (dd_text_same_but_case(dd_json_text(one, "name"), dd_json_text(other, "name"))) {
                matched++;
                break;
            }
    return matched == json_array_size(some) && matched == json_array_size(others);
}

static char *also(const char *condition, const char *further)
{
    return condition ? dd_format("(%s) AND %s", condition, further) : dd_strdup(further);
}

static int add_own_rows(struct repair *repair, struct chapter *chapter,
                        const struct comparison *whole, const struct drift *whole_drift,
                        struct dd_error *err)
{
    struct constraints source DD_CLEANUP(constraints_free) = {0};
    if (constraints_read(&source, run_session(&whole->run, DD_SOURCE),
                         &whole->run.tables[DD_SOURCE], err))
        return -1;
    if (!have_same_names(source.heirs, chapter->constraints.heirs))
        return whole_drift->keys.count
                   ? script_refuse(&repair->script, chapter,
                                   "other tables inherit from it than from the source's, so it is "
                                   "not known which should hold a row",
                                   whole_drift->keys.count, err)
                   : 0;

    struct dd_job job = *whole->run.job;
    const char **conditions = job.definition.side_where;
    dd_auto_free char *in_source = also(conditions[DD_SOURCE], source.own_rows);
    dd_auto_free char *in_target = also(conditions[DD_TARGET], chapter->constraints.own_rows);
    conditions[DD_SOURCE] = in_source;
    conditions[DD_TARGET] = in_target;
    struct drift drift DD_CLEANUP(drift_free) = {0};
    const struct listener listener = drift_listener(&drift);
    const struct run run = {&job, whole->run.connections, whole->run.tables, .listener = &listener};
    struct comparison own DD_CLEANUP(comparison_free) = {0};
    comparison_open(&own, &run);
    compare(&own);
    comparison_close(&own);
    if (own.verdict.error.exit) {
        *err = own.verdict.error;
        return -1;
    }
    chapter->needs_heirs = drift.digest != whole_drift->digest;
    chapter->drift_with_heirs = whole_drift->keys.count;
    return add_drift(repair, chapter, &own, &drift, err);
}

static int add_table(struct repair *repair, struct chapter *chapter,
                     const struct comparison *comparison, const struct drift *drift,
                     struct dd_error *err)
{
    struct dd_session *target = run_session(&comparison->run, DD_TARGET);
    if (!comparison->run.tables[DD_SOURCE].column_count &&
        verdict_status(&comparison->verdict) == DD_FAIL)
        return script_refuse(&repair->script, chapter, "the source's table has no columns", 1, err);
    const bool may_have_heirs = dd_sql_has(target->dialect, DD_SQL_ONLY, NULL);
    if ((drift->keys.count || may_have_heirs) &&
        constraints_read(&chapter->constraints, target, &comparison->run.tables[DD_TARGET], err))
        return -1;
    if (chapter->constraints.own_rows)
        return add_own_rows(repair, chapter, comparison, drift, err);
    if (drift->keys.count)
        return add_drift(repair, chapter, comparison, drift, err);
    constraints_free(&chapter->constraints);
    return 0;
}

void repair_add(struct repair *repair, struct comparison *comparison, struct drift *drift)
{
    /* An error may mean that the source was stale, so nothing is written from it. */
    if (comparison->has_scope && !comparison->verdict.error.exit) {
        struct dd_error err = {0};
        struct chapter *chapter =
            script_new_chapter(&repair->script, &comparison->run.tables[DD_TARGET]);
        if (add_table(repair, chapter, comparison, drift, &err) ||
            script_end_chapter(&repair->script, chapter, &err)) {
            chapter->table.dropped = true;
            verdict_on_doubt(&comparison->verdict, &err);
        }
    }
    drift_free(drift);
}

/* The script may go straight into a client, so what it leaves undone is also said aside. */
static void say_undone(const char *check, const char *what)
{
    dd_auto_buf line = {0};
    script_add_comment(&line, NULL, what);
    dd_write(line.data, line.length);
    if (!isatty(STDOUT_FILENO))
        dd_say("%s%s%s", check ? check : "", check ? ": " : "", what);
}

void repair_remark(const json_t *result)
{
    const char *check = dd_json_text(result, "check");
    if (dd_json_flag(json_object_get(result, "rows"), "truncated"))
        say_undone(check, "--limit cut this repair short; apply it and run again, or drop --limit");
    const enum dd_status rows = dd_rows_status(result);
    if (rows == DD_PASS || rows == DD_SKIPPED || result_is_all_rows(result))
        return;
    dd_exit_raise(DD_EXIT_ERROR);
    dd_auto_free char *what = dd_format("NOT REPAIRED: the SQL does not repair this: %s",
                                        dd_json_text_or(result, "reason", "it was not compared"));
    say_undone(check, what);
}

static bool has_chapter(const struct script *script, const json_t *table)
{
    for (const struct chapter *each = script->chapters; each; each = each->next)
        if (!each->table.dropped && dd_text_is(each->name, dd_json_text(table, "name")) &&
            (!each->schema || dd_text_is(each->schema, dd_json_text(table, "schema"))))
            return true;
    return false;
}

static int drop_without_heirs(struct script *script, struct chapter *chapter, struct dd_error *err)
{
    dd_json_each(chapter->constraints.heirs, heir) {
        if (!chapter->needs_heirs || has_chapter(script, heir))
            continue;
        chapter->table.dropped = true;
        dd_auto_free char *why =
            dd_format("%s inherits from it, and must be repaired in the same run",
                      dd_json_text(heir, "name"));
        return chapter->drift_with_heirs
                   ? script_refuse(script, chapter, why, chapter->drift_with_heirs, err)
                   : 0;
    }
    return 0;
}

void repair_add_counters(struct repair *repair, const struct losses *losses,
                         const struct dd_session *target)
{
    dd_json_each(losses->advances, advance)
        if (script_takes_target(&repair->script, target))
            script_advance(&repair->script, target, dd_json_text(advance, "counter"),
                           dd_json_integer(advance, "past", 0),
                           dd_json_flag(advance, "descending"));
}

void repair_remark_on_losses(const char *check, const struct losses *losses)
{
    dd_json_each(losses->findings, finding) {
        if (dd_status_of(finding) == DD_PASS ||
            dd_text_is(dd_json_text(finding, "change"), "behind"))
            continue;
        dd_exit_raise(DD_EXIT_ERROR);
        dd_auto_free char *what =
            dd_format("NOT REPAIRED: %s: %s", check, dd_json_text(finding, "what"));
        say_undone(NULL, what);
    }
}

int repair_print(struct repair *repair, struct dd_error *err)
{
    for (struct chapter *chapter = repair->script.chapters; chapter; chapter = chapter->next)
        if (drop_without_heirs(&repair->script, chapter, err))
            return -1;
    int64_t repaired = 0;
    int64_t refused = 0;
    if (script_print(&repair->script, &repaired, &refused, err))
        return -1;
    if (!refused)
        return 0;
    dd_exit_raise(DD_EXIT_ERROR);
    dd_auto_free char *what = dd_format(
        "%" PRId64 " of %" PRId64 " differences cannot be repaired; see NOT REPAIRED in the SQL",
        refused, refused + repaired);
    say_undone(NULL, what);
    return 0;
}

void repair_free(struct repair *repair)
{
    script_free(&repair->script);
}

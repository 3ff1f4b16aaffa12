/*
 * This file gathers two catalogs. What they mean is decided without a server: by match.c for keys,
 * constraints and the like, and by narrowing.c for types. Only counters.c looks at a table.
 */
#include "ddprobe/structure/structure.h"

#include <stdlib.h>
#include <string.h>

#include "ddprobe/columns/names.h"
#include "ddprobe/structure/counters.h"
#include "ddprobe/structure/findings.h"
#include "ddprobe/structure/narrowing.h"
#include "libcommon/catalog/ask.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

/* How loaders begin the names of the columns that they add. */
static const char *const loaders_prefixes[] = {
    "_sdc_",   "_airbyte_", "_ab_cdc_",  "_fivetran_", "_peerdb_", "_dlt_",
    "_sling_", "__artie_",  "__deleted", "__source_",  "__hevo_",  "_cq_",
};

bool structure_suits_engine(const struct dd_session *session)
{
    return !(session->traits & (DD_BILLS_SCANS | DD_ONE_TABLE)) && !session->connector->exclusive;
}

bool structure_suits_table(const struct dd_table tables[DD_SIDES])
{
    if (tables[DD_TARGET].kind == DD_VIEW)
        return false;
    for (size_t i = 0; i < tables[DD_TARGET].column_count; i++) {
        const char *name = tables[DD_TARGET].columns[i].name;
        for (size_t k = 0; k < DD_COUNT(loaders_prefixes); k++)
            if (strncasecmp(name, loaders_prefixes[k], strlen(loaders_prefixes[k])) == 0 &&
                !dd_table_column(&tables[DD_SOURCE], name))
                return false;
    }
    return true;
}

static bool have_one_dialect(const struct shapes *shapes)
{
    return dd_text_is(shapes->side[DD_SOURCE].spelling, shapes->side[DD_TARGET].spelling);
}

void survey_read(struct survey *survey, enum dd_side side, const char *schema,
                 struct dd_session *session)
{
    struct dd_error *err = &survey->failure;
    if (!err->exit && !dd_session_connect(session, err) && !dd_sessions_wait_all(&session, 1, err))
        survey->is_read[side] = !dd_structure_read(&survey->side[side], session, schema, NULL, err);
}

void survey_free(struct survey *survey)
{
    dd_structure_free(&survey->side[DD_SOURCE]);
    dd_structure_free(&survey->side[DD_TARGET]);
}

static void start(struct losses *losses)
{
    *losses =
        (struct losses){.findings = json_array(), .advances = json_array(), .unseen = json_array()};
}

/* One sentence for each reason: "Structure of the kinds trigger, view, since on the source …". */
static void note_unseen(struct losses *losses, const struct shapes *shapes,
                        enum dd_feature_kind first, enum dd_feature_kind last)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const char *const *unseen = shapes->side[side].unseen;
        dd_auto_buf kinds = {0};
        for (enum dd_feature_kind kind = first; kind <= last; kind++) {
            if (!unseen[kind])
                continue;
            dd_buf_separate(&kinds, ", ");
            dd_buf_add(&kinds, dd_feature_names[kind]);
            enum dd_feature_kind next = kind + 1;
            while (next <= last && !unseen[next])
                next++;
            if (next <= last && dd_text_is(unseen[next], unseen[kind]))
                continue;
            dd_auto_free char *sentence = dd_format("Structure (%s), since on the %s %s",
                                                    kinds.data, dd_side_names[side], unseen[kind]);
            dd_json_append(losses->unseen, dd_json_string(sentence));
            dd_buf_truncate(&kinds, 0);
        }
    }
}

static bool has_labels(const struct dd_features *features, const struct dd_table *table,
                       const struct dd_column *column)
{
    for (size_t i = 0; i < features->count; i++)
        if (features->each[i].kind == DD_LABELS &&
            feature_column(&features->each[i], table) == column)
            return true;
    return false;
}

/* Pairs the columns that the definition does not leave out, and finds those that are less than they
 * were. */
static void compare_columns(const struct run *run, const struct shapes *shapes, json_t *twins,
                            json_t *findings)
{
    struct dd_session *const sessions[] = {run_session(run, DD_SOURCE),
                                           run_session(run, DD_TARGET)};
    json_auto_t *by_name = names_pair(run->tables, sessions);
    const struct catalogs in = {&run->job->definition, run->tables, by_name};
    json_auto_t *compared = names_compared(&in);
    for (size_t i = 0; i < run->tables[DD_SOURCE].column_count; i++) {
        const struct dd_column *source = &run->tables[DD_SOURCE].columns[i];
        const struct dd_column *target = names_column(&in, DD_TARGET, source->name);
        if (target)
            dd_json_set_text(twins, source->name, target->name);
        if (!dd_json_contains(compared, source->name) ||
            names_expression(&in, DD_SOURCE, source->name) ||
            names_expression(&in, DD_TARGET, source->name))
            continue;
        const char *effect = "whatever uses it will fail";
        if (target && has_labels(&shapes->side[DD_SOURCE], &run->tables[DD_SOURCE], source))
            effect = NULL; /* its length says nothing, and match.c compares the lists */
        else if (target && has_labels(&shapes->side[DD_TARGET], &run->tables[DD_TARGET], target))
            effect = "only the values of its list will fit";
        else if (target)
            effect = narrowing(source, target, shapes->one_dialect);
        if (effect)
            dd_json_append(findings, finding_of_column(source, target, effect));
    }
}

static int read_own(const struct run *run, enum dd_side side, struct dd_structure *structure,
                    struct dd_features *features, struct dd_error *err)
{
    const struct dd_table *table = &run->tables[side];
    const int status =
        dd_structure_read(structure, run_session(run, side), table->found_in, table, err);
    if (status == DD_UNANSWERED)
        dd_structure_infer(structure, table);
    *features = dd_structure_of(structure, table->name);
    return status < 0 ? -1 : 0;
}

/*
 * On a live database a counter has moved on since it was read, so one that seems behind is read
 * again. A running replica sees every row that the source keeps, so a counter that follows its rows
 * lacks only the numbers that the source has wasted, as on a rollback.
 */
static int check_counters(struct losses *losses, const struct run *run, struct shapes shapes,
                          struct dd_error *err)
{
    struct dd_session *target = run_session(run, DD_TARGET);
    struct dd_features source_since = {0};
    json_auto_t *edges = json_object(), *suspects = json_array(), *advances = json_array();
    if (counters_of_table(&shapes, &source_since, target, edges, suspects, advances, err))
        return -1;
    if (!json_array_size(suspects))
        return 0;

    struct dd_replication replica DD_CLEANUP(dd_replication_free) = {0};
    if (counters_follow_rows(&shapes.side[DD_TARGET]) && shapes.one_dialect &&
        dd_ask_replication(target, &run->tables[DD_TARGET], NULL, false, &replica, err))
        return -1;
    if (replica.state == DD_REPLICA_CURRENT || replica.state == DD_REPLICA_BEHIND) {
        dd_json_append(losses->unseen,
                       dd_json_string("Counters that the target's replication is advancing"));
        return 0;
    }
    /* A source that had passed the column's values before they were read need not be asked again.
     */
    struct survey again DD_CLEANUP(survey_free) = {0};
    json_auto_t *if_source_stood_still = json_array();
    if (counters_of_table(&shapes, &shapes.side[DD_SOURCE], target, edges, suspects,
                          if_source_stood_still, err) ||
        (!json_equal(advances, if_source_stood_still) &&
         read_own(run, DD_SOURCE, &again.side[DD_SOURCE], &source_since, err)) ||
        read_own(run, DD_TARGET, &again.side[DD_TARGET], &shapes.side[DD_TARGET], err))
        return -1;
    return counters_of_table(&shapes, &source_since, target, edges, losses->findings,
                             losses->advances, err);
}

static int check_table(struct losses *losses, const struct run *run, const struct survey *survey,
                       struct dd_error *err)
{
    struct dd_session *const sessions[] = {run_session(run, DD_SOURCE),
                                           run_session(run, DD_TARGET)};
    if ((!sessions[DD_SOURCE]->worker || !sessions[DD_TARGET]->worker) &&
        connections_pause(run->connections, 0, err))
        return -1;
    if (dd_tables_describe(run->tables, sessions, run->job->definition.table, DD_SIDES, err))
        return -1;

    json_auto_t *twins = json_object();
    struct shapes shapes = {.tables = run->tables, .twins = twins};
    struct survey own DD_CLEANUP(survey_free) = {0};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        if (survey && survey->is_read[side])
            shapes.side[side] = dd_structure_of(&survey->side[side], run->tables[side].name);
        else if (read_own(run, side, &own.side[side], &shapes.side[side], err))
            return -1;
    }
    shapes.one_dialect = have_one_dialect(&shapes);
    if (run->tables[DD_SOURCE].kind == DD_BASE_TABLE &&
        run->tables[DD_TARGET].kind != DD_BASE_TABLE)
        dd_json_append(losses->findings, finding_of_table(&run->tables[DD_TARGET]));
    compare_columns(run, &shapes, twins, losses->findings);
    match_features(&shapes, losses->findings);
    note_unseen(losses, &shapes, DD_PRIMARY_KEY, DD_TRIGGER);
    return check_counters(losses, run, shapes, err);
}

void structure_of_table(struct losses *losses, const struct run *run, const struct survey *survey,
                        const char *outage)
{
    start(losses);
    if (outage)
        dd_fail(&losses->failure, "%s was lost", outage);
    else
        (void)check_table(losses, run, survey, &losses->failure);
}

static struct dd_feature *chosen_features(struct dd_features *features, const char *schema,
                                          const struct dd_choice *choice)
{
    struct dd_feature *kept = dd_alloc(features->count, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; i < features->count; i++)
        if (dd_is_chosen(choice, schema, features->each[i].name))
            kept[count++] = features->each[i];
    features->each = kept;
    features->count = count;
    return kept;
}

void structure_of_schema(struct losses *losses, const struct survey *survey, const char *schema,
                         const struct dd_choice *choice)
{
    start(losses);
    losses->failure = survey->failure;
    if (!survey->is_read[DD_SOURCE] || !survey->is_read[DD_TARGET]) {
        dd_json_append(losses->unseen,
                       dd_json_string("Views, routines and sequences, which could not be listed"));
        return;
    }
    struct shapes shapes = {
        .side = {dd_structure_of(&survey->side[DD_SOURCE], NULL),
                 dd_structure_of(&survey->side[DD_TARGET], NULL)},
    };
    shapes.one_dialect = have_one_dialect(&shapes);
    struct dd_feature *const chosen[] = {chosen_features(&shapes.side[DD_SOURCE], schema, choice),
                                         chosen_features(&shapes.side[DD_TARGET], schema, choice)};
    match_features(&shapes, losses->findings);
    note_unseen(losses, &shapes, DD_VIEW_NAME, DD_EXTENSION);
    (void)counters_of_schema(&shapes, losses->findings, losses->advances, &losses->failure);
    free(chosen[DD_SOURCE]);
    free(chosen[DD_TARGET]);
}

int64_t losses_count(const struct losses *losses)
{
    int64_t count = 0;
    dd_json_each(losses->findings, finding)
        count += dd_status_of(finding) != DD_PASS;
    return count;
}

void losses_free(struct losses *losses)
{
    json_decref(losses->findings);
    json_decref(losses->advances);
    json_decref(losses->unseen);
}

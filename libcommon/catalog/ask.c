#include "libcommon/catalog/ask.h"

#include <stdlib.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/time/instant.h"

enum {
    REPLICA_SECONDS = 10
};

static void drop_fact(void *context, const struct dd_fact *fact)
{
    (void)context;
    (void)fact;
}

void dd_ask_send(struct dd_session *session, const struct dd_question *question)
{
    dd_session_send(session, &(struct dd_query){.question = question});
}

int dd_ask_wait(struct dd_session *session, struct dd_error *err)
{
    struct dd_error failure = *err;
    if (dd_sessions_wait_all(&session, 1, &failure) == 0)
        return 0;
    if (session->outcome == DD_FAILED_UNANSWERED)
        return DD_UNANSWERED;
    *err = failure;
    return -1;
}

struct dd_name dd_name_of(const struct dd_table *table)
{
    return (struct dd_name){table->database, table->schema, table->name, table->sql};
}

int dd_ask(struct dd_session *session, const struct dd_table *table, struct dd_question question,
           struct dd_error *err)
{
    const struct dd_name name = table ? dd_name_of(table) : (struct dd_name){0};
    question.tables = &name;
    question.table_count = table != NULL;
    if (!question.sink)
        question.sink = drop_fact;
    struct dd_error failure = {0};
    if (dd_session_run(session, &(struct dd_query){.question = &question}, &failure) == 0)
        return 0;
    if (session->outcome == DD_FAILED_UNANSWERED)
        return DD_UNANSWERED;
    *err = failure;
    return -1;
}

struct answer {
    json_t *value;
    bool garbled;
};

static int gather(struct dd_session *session, const struct dd_table *table,
                  struct dd_question question, json_t *value, struct dd_error *err)
{
    struct answer answer = {.value = value};
    question.context = &answer;
    json_auto_t *before = json_copy(value);
    int status = 0;
    while ((status = dd_ask(session, table, question, err)) < 0 && session->has_answered &&
           dd_session_recover(session, err) == 0)
        if (json_is_array(value) && (json_array_clear(value) || json_array_extend(value, before)))
            dd_out_of_memory();
    if (status == 0 && answer.garbled)
        return dd_fail(err, "%s: the catalog's answer makes no sense", session->label);
    return status;
}

static void take_relation(void *context, const struct dd_fact *fact)
{
    struct answer *answer = context;
    const struct dd_relation *relation = &fact->relation;
    if (fact->kind != DD_FACT_RELATION)
        return;
    json_t *listed = json_pack("{s:s?, s:s, s:i, s:I, s:b}", "schema", relation->schema, "table",
                               relation->name, "kind", relation->kind, "rows",
                               (json_int_t)relation->rows, "unpopulated", relation->unpopulated);
    if (listed)
        dd_json_append(answer->value, listed);
    else
        answer->garbled = true;
}

int dd_ask_relations(struct dd_session *session, const char *schema, json_t *relations,
                     struct dd_error *err)
{
    const enum dd_folding folding = session->dialect->folding;
    const size_t before = json_array_size(relations);
    struct dd_question question = {.topic = DD_ASK_SCHEMA, .text = schema, .sink = take_relation};
    const int status = gather(session, NULL, question, relations, err);
    if (status || json_array_size(relations) > before || !schema || folding == DD_FOLD_NONE)
        return status;
    dd_auto_free char *folded = dd_text_change_case(schema, folding == DD_FOLD_UPPER);
    question.text = folded;
    return gather(session, NULL, question, relations, err);
}

int dd_ask_tables(struct dd_session *session, const char *schema, json_t *tables,
                  struct dd_error *err)
{
    json_auto_t *relations = json_array();
    const int status = dd_ask_relations(session, schema, relations, err);
    dd_json_each(relations, relation)
        if (dd_json_integer(relation, "kind", DD_BASE_TABLE) == DD_BASE_TABLE)
            dd_json_append(tables, json_incref(relation));
    return status;
}

static void take_zone(void *context, const struct dd_fact *fact)
{
    char **zone = context;
    if (fact->kind == DD_FACT_ZONE && fact->text && !*zone)
        *zone = dd_strdup(fact->text);
}

int dd_ask_zone(struct dd_session *session, char **zone, struct dd_error *err)
{
    *zone = NULL;
    const struct dd_question question = {.topic = DD_ASK_ZONE, .sink = take_zone, .context = zone};
    const int status = dd_ask(session, NULL, question, err);
    return status == 0 && !*zone ? DD_UNANSWERED : status;
}

static void note_storage(void *context, const struct dd_fact *fact)
{
    *(bool *)context |= fact->kind == DD_FACT_STORAGE;
}

int dd_ask_can_chunk(struct dd_session *session, const struct dd_table *table, bool *can,
                     struct dd_error *err)
{
    *can = false;
    for (size_t i = 0; i < table->index_count; i++)
        *can |= dd_index_can_cut(table, &table->indexes[i], 0, session) != NULL;
    const struct dd_question question = {
        .topic = DD_ASK_STORAGE, .sink = note_storage, .context = can};
    return !*can && dd_ask(session, table, question, err) < 0 ? -1 : 0;
}

void dd_replication_free(struct dd_replication *answer)
{
    free((char *)answer->grant);
    free((char *)answer->position);
    free((char *)answer->activity);
    answer->grant = answer->position = answer->activity = NULL;
}

static void take_replication(void *context, const struct dd_fact *fact)
{
    struct dd_replication *answer = context;
    if (fact->kind != DD_FACT_REPLICATION)
        return;
    dd_replication_free(answer);
    *answer = fact->replication;
    answer->grant = answer->grant ? dd_strdup(answer->grant) : NULL;
    answer->position = answer->position ? dd_strdup(answer->position) : NULL;
    answer->activity = answer->activity ? dd_strdup(answer->activity) : NULL;
}

int dd_ask_replication(struct dd_session *session, const struct dd_table *table,
                       const char *position, bool wants_position, struct dd_replication *answer,
                       struct dd_error *err)
{
    *answer = (struct dd_replication){.last_commit = -1, .last_heard = -1};
    const struct dd_question question = {
        .topic = DD_ASK_REPLICATION,
        .text = position,
        .wants_position = wants_position,
        .sink = take_replication,
        .context = answer,
    };
    return dd_ask(session, table, question, err) < 0 ? -1 : 0;
}

int dd_await_replica(struct dd_session *const sessions[DD_SIDES], const struct dd_table *tables,
                     struct dd_error *err)
{
    struct dd_session *from = sessions[DD_SOURCE], *to = sessions[DD_TARGET];
    struct dd_replication source DD_CLEANUP(dd_replication_free) = {0};
    if (from->connector == to->connector &&
        dd_ask_replication(from, tables, NULL, true, &source, err))
        return -1;
    for (const double deadline = dd_clock() + REPLICA_SECONDS;;) {
        struct dd_replication target DD_CLEANUP(dd_replication_free) = {0};
        if (dd_ask_replication(to, tables ? &tables[DD_TARGET] : NULL, source.position, false,
                               &target, err))
            return -1;
        const bool lags = target.applied == DD_APPLIED_UNKNOWN
                              ? target.state == DD_REPLICA_BEHIND
                              : target.applied == DD_APPLIED_NOT_YET;
        if (target.state == DD_REPLICA_NONE || (!lags && target.state != DD_REPLICA_STOPPED))
            return 0;
        if (target.state == DD_REPLICA_STOPPED || dd_clock() > deadline)
            return 1;
        if (dd_sessions_wait_any(sessions, DD_SIDES, dd_clock() + 0.05, err))
            return -1;
    }
}

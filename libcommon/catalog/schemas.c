/*
 * A schema goes with the target's of its name. Where an engine calls a database a schema, or the
 * engines differ, the name says little, and a lone schema goes with the only one that has tables.
 * Within one engine it never does: tables in another schema are not where the application looks.
 */
#include "libcommon/catalog/schemas.h"

#include "libcommon/catalog/ask.h"
#include "libcommon/catalog/twins.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/wording/words.h"

/* What DD_ASK_DATABASE says of a side. */
struct known {
    json_t *all, *with_tables; /* names */
    json_t *large_objects;     /* borrowed */
    bool listed, are_databases;
};

struct sides {
    struct dd_session *const *sessions;
    struct known known[DD_SIDES];
};

static void sides_free(struct sides *sides)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        json_decref(sides->known[side].all);
        json_decref(sides->known[side].with_tables);
    }
}

bool dd_relation_is_stored(const json_t *relation)
{
    const int64_t kind = dd_json_integer(relation, "kind", DD_BASE_TABLE);
    return kind == DD_BASE_TABLE || kind == DD_MATERIALIZED_VIEW;
}

static bool has_tables(const json_t *schema)
{
    dd_json_each(json_object_get(schema, "relations"), relation)
        if (dd_relation_is_stored(relation))
            return true;
    return false;
}

static void take_fact(void *context, const struct dd_fact *fact)
{
    struct known *known = context;
    if (fact->kind == DD_FACT_SCHEMA && fact->schema.name) {
        dd_json_append(known->all, dd_json_string(fact->schema.name));
        if (fact->schema.has_tables)
            dd_json_append(known->with_tables, dd_json_string(fact->schema.name));
        known->are_databases |= fact->schema.is_database;
    } else if (fact->kind == DD_FACT_LARGE_OBJECTS) {
        dd_json_set_text(known->large_objects, "schema", fact->large_objects.schema);
        dd_json_set_text(known->large_objects, "table", fact->large_objects.table);
        dd_json_set_text(known->large_objects, "key", fact->large_objects.key);
        dd_json_set_text(known->large_objects, "digest", fact->large_objects.digest);
        dd_json_set(known->large_objects, "exist", json_boolean(fact->large_objects.exist));
    }
}

static int list_schemas(struct known *known, struct dd_session *session, json_t *large_objects,
                        struct dd_error *err)
{
    *known = (struct known){
        .all = json_array(), .with_tables = json_array(), .large_objects = large_objects};
    const struct dd_question question = {
        .topic = DD_ASK_DATABASE, .sink = take_fact, .context = known};
    const int status = dd_ask(session, NULL, question, err);
    known->listed = status == 0;
    return status < 0 ? -1 : 0;
}

static void take_grant(void *schema, const struct dd_fact *fact)
{
    if (fact->kind == DD_FACT_GRANT)
        dd_json_set_text(schema, "lacks", fact->text);
}

/* `name` is NULL for the default schema. */
static json_t *read_schema(struct dd_session *session, const char *name, struct dd_error *err)
{
    json_auto_t *schema = json_object();
    json_t *relations = json_array();
    dd_json_set(schema, "relations", relations);
    const int status = session->traits & DD_ONE_TABLE
                           ? DD_UNANSWERED
                           : dd_ask_relations(session, name, relations, err);
    if (status == DD_UNANSWERED) {
        dd_hint(err, "name each table with --table");
        dd_refuse(err, "the connector of %s cannot list tables", session->label);
    }
    dd_json_set_text(schema, "name", dd_json_text_or(json_array_get(relations, 0), "schema", name));
    const struct dd_question grant = {.topic = DD_ASK_GRANT,
                                      .text = dd_json_text(schema, "name"),
                                      .sink = take_grant,
                                      .context = schema};
    if (status || (grant.text && dd_ask(session, NULL, grant, err) < 0))
        return NULL;
    return json_incref(schema);
}

static json_t *find_target(const struct sides *sides, const char *name, bool is_lone, bool is_named,
                           struct dd_error *err)
{
    struct dd_session *const *sessions = sides->sessions;
    const struct known *source = &sides->known[DD_SOURCE], *target = &sides->known[DD_TARGET];
    json_auto_t *twins = dd_twins_find(
        (struct dd_names){source->all, sessions[DD_SOURCE]->dialect->name_limit},
        (struct dd_names){target->with_tables, sessions[DD_TARGET]->dialect->name_limit});
    if (name && dd_json_text(twins, name))
        return read_schema(sessions[DD_TARGET], dd_json_text(twins, name), err);

    const bool names_say_little = source->are_databases || target->are_databases ||
                                  sessions[DD_SOURCE]->connector != sessions[DD_TARGET]->connector;
    const bool has_only_one =
        !target->listed || (json_array_size(target->with_tables) == 1 && !json_object_size(twins));
    const bool may_take_only = is_lone && names_say_little && has_only_one;
    if (!may_take_only || is_named || !target->listed) {
        json_auto_t *namesake = read_schema(sessions[DD_TARGET], name, err);
        if (!namesake || !may_take_only || has_tables(namesake))
            return json_incref(namesake);
    }
    return read_schema(sessions[DD_TARGET],
                       json_string_value(json_array_get(target->with_tables, 0)), err);
}

static int refuse_source(const struct sides *sides, const char *name, struct dd_error *err)
{
    dd_auto_buf others = {0};
    dd_json_join(&others, sides->known[DD_SOURCE].with_tables, ", ");
    if (others.length)
        dd_hint(err, "leave out --schema to compare all that it has: %s", others.data);
    return dd_refuse(err, "%s: schema %s does not exist, or has no table that this role can see",
                     sides->sessions[DD_SOURCE]->label, name);
}

static bool is_paired(const json_t *pairs, enum dd_side side, const char *name)
{
    dd_json_each(pairs, pair)
        if (dd_text_is(dd_json_text(json_object_get(pair, dd_side_names[side]), "name"), name))
            return true;
    return false;
}

static void name_the_rest(json_t *left_out, const struct sides *sides, const json_t *pairs,
                          bool are_named)
{
    dd_json_each(sides->known[DD_SOURCE].all, name)
        if (!is_paired(pairs, DD_SOURCE, json_string_value(name)))
            dd_words_group(left_out, "other_schemas", json_string_value(name));
    dd_json_each(are_named ? NULL : sides->known[DD_TARGET].with_tables, name)
        if (!is_paired(pairs, DD_TARGET, json_string_value(name)))
            dd_words_group(left_out, "schemas_only_in_target", json_string_value(name));
    if (!sides->known[DD_SOURCE].listed && !are_named)
        dd_words_group(left_out, "not_compared",
                       "Any other schema, since the source's connector cannot list them");
}

json_t *dd_schemas_pair(json_t *const asked[DD_SIDES], struct dd_session *const sessions[DD_SIDES],
                        json_t *left_out, json_t *const large_objects[DD_SIDES],
                        struct dd_error *err)
{
    struct sides sides DD_CLEANUP(sides_free) = {.sessions = sessions};
    const struct known *known = &sides.known[DD_SOURCE];
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (list_schemas(&sides.known[side], sessions[side], large_objects[side], err))
            return NULL;
    json_auto_t *only_default = json_pack("[n]");
    const json_t *names = known->listed ? known->all : only_default;
    size_t with_tables = json_array_size(known->listed ? known->with_tables : only_default);
    if (asked[DD_SOURCE]) {
        names = asked[DD_SOURCE];
        with_tables = json_array_size(names);
    }

    json_auto_t *pairs = json_array();
    dd_json_each(names, name) {
        json_auto_t *source = read_schema(sessions[DD_SOURCE], json_string_value(name), err);
        if (!source)
            return NULL;
        const char *spelled = dd_json_text(source, "name");
        if (asked[DD_SOURCE] && !has_tables(source) && !dd_json_contains(known->all, spelled)) {
            refuse_source(&sides, spelled ? spelled : "by default", err);
            return NULL;
        }
        if (is_paired(pairs, DD_SOURCE, spelled))
            continue;
        const char *given = json_string_value(json_array_get(asked[DD_TARGET], name_at));
        json_t *target = given
                             ? read_schema(sessions[DD_TARGET], given, err)
                             : find_target(&sides, spelled, with_tables == 1 && has_tables(source),
                                           asked[DD_SOURCE] != NULL, err);
        if (!target)
            return NULL;
        dd_json_set(target, "lists_views", json_boolean(sides.known[DD_TARGET].listed));
        json_t *pair = json_object();
        dd_json_set(pair, dd_side_names[DD_SOURCE], json_incref(source));
        dd_json_set(pair, dd_side_names[DD_TARGET], target);
        dd_json_append(pairs, pair);
    }
    name_the_rest(left_out, &sides, pairs, asked[DD_SOURCE] != NULL);
    return json_incref(pairs);
}

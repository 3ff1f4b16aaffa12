/*
 * A source table goes with its twin among the target's tables, and failing that among its views,
 * since a view can be a copy too. No target table ever stands for two source tables.
 */
#include "libcommon/catalog/listing.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libcommon/catalog/schemas.h"
#include "libcommon/catalog/twins.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/wording/words.h"

struct reading {
    struct dd_listing *listing;
    struct dd_session *const *sessions;
    json_t *used_globs;
};

static const char *name_of(const json_t *relation)
{
    return dd_json_text(relation, "table");
}

/* Notes each glob that matches as a key of `used`, if that is given. */
static bool matches(const json_t *globs, const char *schema, const char *name, int flags,
                    json_t *used)
{
    dd_auto_free char *qualified = dd_format("%s.%s", schema ? schema : "", name);
    bool any = false;
    dd_json_each(globs, glob) {
        const char *pattern = json_string_value(glob);
        const bool fits = fnmatch(pattern, name, flags) == 0 ||
                          (strchr(pattern, '.') && fnmatch(pattern, qualified, flags) == 0);
        if (fits && used)
            dd_json_set(used, pattern, json_true());
        any |= fits;
    }
    return any;
}

static bool is_chosen(const struct dd_choice *choice, const char *schema, const char *name,
                      int flags, json_t *used)
{
    const bool is_wanted = !choice->only || matches(choice->only, schema, name, flags, used);
    return !matches(choice->skip, schema, name, flags, used) && is_wanted;
}

bool dd_is_chosen(const struct dd_choice *choice, const char *schema, const char *name)
{
    return is_chosen(choice, schema, name, 0, NULL);
}

static void leave_out(struct dd_listing *listing, const char *list, const char *schema,
                      const char *name)
{
    dd_auto_free char *qualified = dd_format("%s.%s", schema ? schema : "", name);
    dd_words_group(listing->left_out, list, listing->schema_count > 1 ? qualified : name);
}

static void add_table(struct dd_listing *listing, struct dd_listed table)
{
    if (listing->count % 64 == 0)
        listing->tables = dd_resize(listing->tables, listing->count + 64, sizeof table);
    listing->tables[listing->count++] = table;
}

/* Gives each stored source that is still single its twin among the target's tables, or its views.
 */
static void find_twins(const struct reading *reading, json_t *const relations[DD_SIDES],
                       bool stored)
{
    json_auto_t *sources = json_array(), *targets = json_array(), *by_name = json_object();
    dd_json_each(relations[DD_SOURCE], source)
        if (dd_relation_is_stored(source) && !json_object_get(source, "twin"))
            dd_json_append(sources, dd_json_string(name_of(source)));
    dd_json_each(relations[DD_TARGET], target) {
        if (dd_relation_is_stored(target) != stored)
            continue;
        dd_json_append(targets, dd_json_string(name_of(target)));
        dd_json_set(by_name, name_of(target), json_incref(target));
    }
    json_auto_t *twins = dd_twins_find(
        (struct dd_names){sources, reading->sessions[DD_SOURCE]->dialect->name_limit},
        (struct dd_names){targets, reading->sessions[DD_TARGET]->dialect->name_limit});
    dd_json_each(relations[DD_SOURCE], source) {
        json_t *twin = json_object_get(by_name, dd_json_text(twins, name_of(source)));
        if (twin) {
            dd_json_set(source, "twin", json_incref(twin));
            dd_json_set(twin, "matched", json_true());
        }
    }
}

static void list_relation(const struct reading *reading, size_t place, const json_t *source)
{
    struct dd_listing *listing = reading->listing;
    const char *const *schema = listing->schemas[place].name;
    const char *name = name_of(source);
    const json_t *twin = json_object_get(source, "twin");
    const bool chosen = is_chosen(listing->choice, schema[DD_SOURCE], name, 0, reading->used_globs);
    if (!dd_relation_is_stored(source)) {
        if (dd_json_integer(source, "kind", DD_VIEW) == DD_FOREIGN_TABLE)
            leave_out(listing, "foreign_tables", schema[DD_SOURCE], name);
    } else if (!chosen) {
        leave_out(listing, "skipped_tables", schema[DD_SOURCE], name);
    } else if (twin && dd_json_flag(source, "unpopulated")) {
        leave_out(listing, "unpopulated_views", schema[DD_SOURCE], name);
    } else {
        const int64_t rows =
            MAX(dd_json_integer(source, "rows", 0), dd_json_integer(twin, "rows", 0));
        add_table(listing,
                  (struct dd_listed){
                      .name = {{.schema = schema[DD_SOURCE], .table = name},
                               {.schema = schema[DD_TARGET], .table = twin ? name_of(twin) : name}},
                      .schema = place,
                      .absent = !twin,
                      .unfilled = dd_json_flag(twin, "unpopulated"),
                      .rows = MAX(rows, 0),
                  });
    }
}

static int by_name(const void *left, const void *right)
{
    return strcmp(name_of(*(json_t *const *)left), name_of(*(json_t *const *)right));
}

static json_t *sorted_relations(const json_t *schema)
{
    const json_t *relations = json_object_get(schema, "relations");
    const size_t count = json_array_size(relations);
    dd_auto_free json_t **each = dd_alloc(count, sizeof(json_t *));
    dd_json_each(relations, relation)
        each[relation_at] = relation;
    qsort((void *)each, count, sizeof(json_t *), by_name);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        dd_json_append(sorted, json_incref(each[i]));
    return sorted;
}

static void list_schema(const struct reading *reading, size_t place, const json_t *pair)
{
    struct dd_listing *listing = reading->listing;
    const json_t *schemas[] = {json_object_get(pair, "source"), json_object_get(pair, "target")};
    json_auto_t *sources = sorted_relations(schemas[DD_SOURCE]);
    json_auto_t *targets = sorted_relations(schemas[DD_TARGET]);
    const char **names = listing->schemas[place].name;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const char *lacks = dd_json_text(schemas[side], "lacks");
        names[side] = dd_json_text(schemas[side], "name");
        if (!lacks || listing->hidden.exit || (side == DD_TARGET && !json_array_size(sources)))
            continue;
        listing->may_be_short = true;
        dd_hint(&listing->hidden, "grant it %s", lacks);
        dd_fail(&listing->hidden, "%s: this role may not see every table of schema %s",
                reading->sessions[side]->label, names[side]);
    }

    find_twins(reading, (json_t *const[]){sources, targets}, true);
    find_twins(reading, (json_t *const[]){sources, targets}, false);
    const size_t before = listing->count;
    dd_json_each(sources, source)
        list_relation(reading, place, source);
    dd_json_each(targets, target)
        if (dd_relation_is_stored(target) && !dd_json_flag(target, "matched") &&
            is_chosen(listing->choice, names[DD_TARGET], name_of(target), FNM_CASEFOLD,
                      reading->used_globs))
            leave_out(listing, "only_in_target", names[DD_TARGET], name_of(target));
    if (listing->count > before && !json_array_size(targets) &&
        !listing->choice->schemas[DD_TARGET])
        dd_say("warning: the target has no table in schema %s; --target-schema names another",
               names[DD_TARGET] ? names[DD_TARGET] : "of that name");
}

/* They belong to no schema, so only a whole database has them. */
static void list_large_objects(const struct reading *reading, const json_t *source,
                               const json_t *target)
{
    struct dd_listing *listing = reading->listing;
    const struct dd_table_name name = {.schema = dd_json_text(source, "schema"),
                                       .table = dd_json_text(source, "table")};
    if (!dd_json_flag(source, "exist"))
        return;
    if (listing->choice->schemas[DD_SOURCE])
        dd_words_group(listing->left_out, "not_compared",
                       "Large objects, which belong to no schema");
    else if (!is_chosen(listing->choice, NULL, DD_LARGE_OBJECTS, 0, reading->used_globs))
        dd_words_group(listing->left_out, "skipped_tables", DD_LARGE_OBJECTS);
    else
        add_table(listing, (struct dd_listed){
                               .name = {name, name},
                               .schema = listing->schema_count,
                               .absent = !dd_text_is(name.table, dd_json_text(target, "table")),
                               .key = dd_json_text(source, "key"),
                               .digest = dd_json_text(source, "digest"),
                           });
}

/* Where the connector lists only tables, each name that found no twin is tried as a view. */
static int try_views(const struct reading *reading, size_t first, struct dd_error *err)
{
    struct dd_listing *listing = reading->listing;
    struct dd_session *session = reading->sessions[DD_TARGET];
    for (struct dd_listed *table = listing->tables + first;
         table < listing->tables + listing->count; table++) {
        struct dd_table view DD_CLEANUP(dd_table_free) = {0};
        struct dd_error failure = {0};
        if (!table->absent)
            continue;
        table->absent = dd_table_describe(&view, session, &table->name[DD_TARGET], &failure) != 0;
        for (const struct dd_listed *other = listing->tables + first;
             other < listing->tables + listing->count; other++)
            table->absent |= other != table && dd_text_same_but_case(other->name[DD_TARGET].table,
                                                                     table->name[DD_TARGET].table);
        if (!session->worker) {
            *err = failure;
            return -1;
        }
    }
    return 0;
}

static void warn_of_idle_globs(const char *option, const json_t *globs, const json_t *used)
{
    dd_json_each(globs, glob)
        if (!json_object_get(used, json_string_value(glob)))
            dd_say("warning: %s '%s' matches no table", option, json_string_value(glob));
}

int dd_listing_read(struct dd_listing *listing, const struct dd_choice *choice,
                    struct dd_session *const sessions[DD_SIDES], struct dd_error *err)
{
    *listing =
        (struct dd_listing){.choice = choice, .left_out = json_object(), .kept = json_array()};
    json_t *const large_objects[] = {json_object(), json_object()};
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        dd_json_append(listing->kept, large_objects[side]);
    json_t *pairs =
        dd_schemas_pair(choice->schemas, sessions, listing->left_out, large_objects, err);
    if (!pairs)
        return -1;
    listing->may_be_short = json_object_get(listing->left_out, "not_compared") != NULL;
    dd_json_append(listing->kept, pairs);
    listing->schema_count = json_array_size(pairs);
    listing->schemas = dd_alloc(listing->schema_count, sizeof *listing->schemas);

    json_auto_t *used_globs = json_object();
    const struct reading reading = {listing, sessions, used_globs};
    dd_json_each(pairs, pair) {
        const size_t first = listing->count;
        list_schema(&reading, pair_at, pair);
        if (listing->count && !dd_json_flag(json_object_get(pair, "target"), "lists_views") &&
            try_views(&reading, first, err))
            return -1;
    }
    list_large_objects(&reading, large_objects[DD_SOURCE], large_objects[DD_TARGET]);

    const size_t skipped = json_array_size(json_object_get(listing->left_out, "skipped_tables"));
    if (!listing->count && skipped)
        return dd_refuse(err, "--only and --skip leave none of the %zu tables", skipped);
    if (!listing->count)
        return dd_refuse(err, "%s: there is no table to compare, or none that this role can see",
                         sessions[DD_SOURCE]->label);
    warn_of_idle_globs("--only", choice->only, used_globs);
    warn_of_idle_globs("--skip", choice->skip, used_globs);
    return 0;
}

void dd_listing_free(struct dd_listing *listing)
{
    free(listing->schemas);
    free(listing->tables);
    json_decref(listing->left_out);
    json_decref(listing->kept);
}

int dd_listed_order(const struct dd_listed *one, const struct dd_listed *other)
{
    if (one->schema != other->schema)
        return one->schema < other->schema ? -1 : 1;
    return strcmp(one->name[DD_SOURCE].table, other->name[DD_SOURCE].table);
}

/*
 * A source table goes with the target table of the same name. Loaders often change the case, so
 * failing that it goes with one whose name differs only in case, as long as no second table on
 * either side is spelled so too. No target table ever stands for two source tables.
 */
#include "libcommon/catalog/listing.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libcommon/catalog/ask.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"

static const char *name_of(const json_t *table)
{
    return dd_json_text(table, "table");
}

static int by_name(const void *left, const void *right)
{
    return strcmp(name_of(*(json_t *const *)left), name_of(*(json_t *const *)right));
}

static json_t *sorted_by_name(const json_t *tables)
{
    const size_t count = json_array_size(tables);
    dd_auto_free json_t **each = dd_alloc(count, sizeof(json_t *));
    for (size_t i = 0; i < count; i++)
        each[i] = json_array_get(tables, i);
    qsort((void *)each, count, sizeof(json_t *), by_name);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        dd_json_append(sorted, json_incref(each[i]));
    return sorted;
}

static int read_catalog(struct dd_listing *listing, enum dd_side side, struct dd_session *session,
                        const char *schema, struct dd_error *err)
{
    json_auto_t *tables = json_array();
    const int status = session->traits & DD_ONE_TABLE ? DD_UNANSWERED
                                                      : dd_ask_tables(session, schema, tables, err);
    if (status == DD_UNANSWERED) {
        dd_hint(err, "name each table with --table");
        return dd_refuse(err, "--schema: the connector of %s cannot list tables", session->label);
    }
    listing->catalog[side] = sorted_by_name(tables);
    listing->schema[side] = dd_json_text_or(json_array_get(tables, 0), "schema", schema);
    return status;
}

static bool matches(const json_t *globs, const char *name, int flags)
{
    dd_json_each(globs, glob)
        if (fnmatch(json_string_value(glob), name, flags) == 0)
            return true;
    return false;
}

static bool is_chosen(const struct dd_choice *choice, const char *name, int flags)
{
    return (!choice->only || matches(choice->only, name, flags)) &&
           !matches(choice->skip, name, flags);
}

static void warn_of_idle_globs(const struct dd_listing *listing, const char *option,
                               const json_t *globs)
{
    dd_json_each(globs, glob) {
        const char *pattern = json_string_value(glob);
        bool used = false;
        dd_json_each(listing->catalog[DD_SOURCE], table)
            used = used || fnmatch(pattern, name_of(table), 0) == 0;
        dd_json_each(listing->catalog[DD_TARGET], table)
            used = used || (!dd_text_is(option, "--only") &&
                            fnmatch(pattern, name_of(table), FNM_CASEFOLD) == 0);
        if (!used)
            dd_say("warning: %s '%s' matches no table", option, pattern);
    }
}

/* An object from each name in lower case to the tables that are spelled so, in any case. */
static json_t *index_by_lower_case(const json_t *tables)
{
    json_t *index = json_object();
    dd_json_each(tables, table) {
        dd_auto_free char *lower = dd_text_change_case(name_of(table), false);
        if (!json_object_get(index, lower))
            dd_json_set(index, lower, json_array());
        dd_json_append(json_object_get(index, lower), json_incref(table));
    }
    return index;
}

static json_t *counterpart(const char *name, const json_t *sources, const json_t *targets)
{
    dd_json_each(targets, target)
        if (dd_text_is(name_of(target), name))
            return target;
    const bool one_each = json_array_size(sources) == 1 && json_array_size(targets) == 1;
    return one_each ? json_array_get(targets, 0) : NULL;
}

/* The list has only base tables, but a view can be a copy too. Returns 1, 0 or -1. */
static int target_has_view(const struct dd_listing *listing, struct dd_session *target,
                           const char *name, struct dd_error *err)
{
    struct dd_table view DD_CLEANUP(dd_table_free) = {0};
    const struct dd_table_name full = {.schema = listing->schema[DD_TARGET], .table = name};
    struct dd_error failure = {0};
    if (dd_table_describe(&view, target, &full, &failure) == 0)
        return 1;
    if (target->worker)
        return 0;
    *err = failure;
    return -1;
}

static int match_tables(struct dd_listing *listing, const struct dd_choice *choice,
                        struct dd_session *target_session, struct dd_error *err)
{
    json_auto_t *sources = index_by_lower_case(listing->catalog[DD_SOURCE]);
    json_auto_t *targets = index_by_lower_case(listing->catalog[DD_TARGET]);
    dd_json_each(listing->catalog[DD_SOURCE], source) {
        const char *name = name_of(source);
        dd_auto_free char *lower = dd_text_change_case(name, false);
        const json_t *alike[] = {json_object_get(sources, lower), json_object_get(targets, lower)};
        json_t *target = counterpart(name, alike[DD_SOURCE], alike[DD_TARGET]);
        if (target)
            dd_json_set(target, "matched", json_true());
        if (!is_chosen(choice, name, 0)) {
            dd_json_append(listing->skipped, dd_json_string(name));
            continue;
        }
        const bool may_be_view = !alike[DD_TARGET] && json_array_size(alike[DD_SOURCE]) == 1;
        const int view = may_be_view ? target_has_view(listing, target_session, name, err) : 0;
        if (view < 0)
            return -1;
        listing->tables[listing->count++] = (struct dd_listed){
            .name = {{.schema = listing->schema[DD_SOURCE], .table = name},
                     {.schema = listing->schema[DD_TARGET],
                      .table = target ? name_of(target) : name}},
            .absent = !target && !view,
            .rows =
                MAX(0, MAX(dd_json_integer(source, "rows", 0), dd_json_integer(target, "rows", 0))),
        };
    }
    return 0;
}

static int refuse_nothing(const struct dd_listing *listing, const struct dd_session *source,
                          struct dd_error *err)
{
    const size_t count = json_array_size(listing->skipped);
    if (count)
        return dd_refuse(err, "--only and --skip leave none of the %zu tables of schema %s", count,
                         listing->schema[DD_SOURCE]);
    return dd_refuse(err, "%s: schema %s does not exist, or has no table that this role can see",
                     source->label, listing->schema[DD_SOURCE]);
}

int dd_listing_read(struct dd_listing *listing, const struct dd_choice *choice,
                    struct dd_session *const sessions[DD_SIDES], struct dd_error *err)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const char *schema = choice->schema[choice->schema[side] ? side : DD_SOURCE];
        if (read_catalog(listing, side, sessions[side], schema, err))
            return -1;
    }
    listing->tables =
        dd_alloc(json_array_size(listing->catalog[DD_SOURCE]), sizeof *listing->tables);
    listing->choice = choice;
    listing->skipped = json_array();
    listing->only_in_target = json_array();
    if (match_tables(listing, choice, sessions[DD_TARGET], err))
        return -1;
    if (!listing->count)
        return refuse_nothing(listing, sessions[DD_SOURCE], err);
    dd_json_each(listing->catalog[DD_TARGET], table)
        if (!dd_json_flag(table, "matched") && is_chosen(choice, name_of(table), FNM_CASEFOLD))
            dd_json_append(listing->only_in_target, dd_json_string(name_of(table)));

    warn_of_idle_globs(listing, "--only", choice->only);
    warn_of_idle_globs(listing, "--skip", choice->skip);
    if (!json_array_size(listing->catalog[DD_TARGET]) && !choice->schema[DD_TARGET])
        dd_say("warning: the target has no table in schema %s; --target-schema names another",
               listing->schema[DD_TARGET]);
    return 0;
}

void dd_listing_free(struct dd_listing *listing)
{
    free(listing->tables);
    json_decref(listing->skipped);
    json_decref(listing->only_in_target);
    json_decref(listing->catalog[DD_SOURCE]);
    json_decref(listing->catalog[DD_TARGET]);
}

int dd_listed_order(const struct dd_listed *one, const struct dd_listed *other)
{
    return strcmp(one->name[DD_SOURCE].table, other->name[DD_SOURCE].table);
}

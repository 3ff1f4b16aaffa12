#include "ddprobe/members.h"

#include <string.h>

#include "libcommon/backend/claim.h"
#include "libcommon/catalog/listing.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"

/* A table that the target lacks is a member too, and its comparison says so. */
static json_t *list_members(struct probe *probe, const struct dd_definition *definition,
                            struct dd_error *err)
{
    json_auto_t *source = json_pack("[s?]", definition->table[DD_SOURCE].schema);
    json_auto_t *target = json_pack("[s?]", definition->table[DD_TARGET].schema);
    const struct dd_choice choice = {.schemas = {source, target}};
    struct dd_listing listing DD_CLEANUP(dd_listing_free) = {0};
    struct dd_session *sessions[DD_SIDES];
    if (dd_pool_take(&probe->pool, definition->connection, DD_SIDES, sessions, err))
        return NULL;
    const int failed = dd_listing_read(&listing, &choice, sessions, err);
    dd_pool_return(&probe->pool);
    if (!failed && listing.hidden.exit)
        *err = listing.hidden;
    if (failed || listing.hidden.exit) {
        err->exit = DD_EXIT_ERROR; /* a schema that has gone is news, and no slip of the user's */
        dd_wrap(err, "%s", definition->check);
        return NULL;
    }
    json_t *members = json_array();
    for (const struct dd_listed *table = listing.tables; table < listing.tables + listing.count;
         table++) {
        if (dd_json_contains(definition->listed_tables, table->name[DD_SOURCE].table))
            continue;
        json_t *member = json_object();
        dd_json_set_text(member, "source_table", table->name[DD_SOURCE].table);
        dd_json_set_text(member, "target_table", table->name[DD_TARGET].table);
        if (table->name[DD_TARGET].schema && !definition->table[DD_TARGET].schema)
            dd_json_set_text(member, "target_schema", table->name[DD_TARGET].schema);
        dd_json_append(members, member);
    }
    return members;
}

/* A table that is not recorded needs no "*": it is compared as if it had a check of its own. */
static json_t *own_record(const json_t *record, json_t *member)
{
    const char *check = dd_json_text(record, "check");
    const size_t length = strlen(check);
    dd_auto_free char *name = dd_format("%.*s%s", (int)(length - (check[length - 1] == '*')), check,
                                        dd_json_text(member, "source_table"));
    json_t *own = json_deep_copy(record);
    dd_json_set_text(own, "check", name);
    if (json_object_update(own, member))
        dd_out_of_memory();
    dd_json_remove(own, "run_id");
    dd_json_remove(own, "config_hash");
    dd_json_remove(own, "listed_tables");
    return own;
}

int members_queue(struct probe *probe, const json_t *record, json_t *queue, struct dd_error *err)
{
    struct dd_job job;
    json_auto_t *changed = json_deep_copy(record);
    if (request_change(probe->request, changed, err) || dd_job_decode(changed, &job, err))
        return -1;
    const bool claims = probe->request->claim && job.run_id && !probe->request->explain;
    if (probe_is_down(probe, job.definition.connection) ||
        (claims && probe->claims.backend_is_down))
        return 0;
    json_auto_t *members = list_members(probe, &job.definition, err);
    if (!members)
        return -1;
    if (claims)
        return claims_queue_members(&probe->claims, record, members, queue, err);
    if (job.run_id && !probe->request->explain)
        dd_say("warning: %s: its tables are recorded only under --claim", job.definition.check);
    dd_json_each(members, member)
        dd_json_append(queue, own_record(record, member));
    return 0;
}

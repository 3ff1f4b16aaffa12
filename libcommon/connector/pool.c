#include "libcommon/connector/pool.h"

#include <stdlib.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/settings.h"
#include "libcommon/settings/url.h"
#include "libcommon/time/instant.h"

/* A link idle for longer may have been dropped; a new one costs less than a failed run. */
enum {
    FRESH_SECONDS = 10,
    SPARE_SESSIONS = 4
};

struct dd_pool_entry {
    struct dd_pool_entry *next; /* the more recently lent come first */
    char *connection;
    struct dd_session *session;
    bool lent;
};

bool dd_pool_is_down(const struct dd_pool *pool, const char *connection)
{
    return json_is_null(json_object_get(pool->settings, connection));
}

static struct dd_session *new_session(struct dd_pool *pool, const char *connection,
                                      struct dd_error *err)
{
    dd_auto_free char *label =
        dd_is_connection_name(connection) ? dd_strdup(connection) : dd_url_label(connection);
    if (!pool->settings)
        pool->settings = json_object();
    json_t *settings = json_object_get(pool->settings, connection);
    if (!json_is_object(settings) && (settings = dd_settings_load(pool->config, connection, err)))
        dd_json_set(pool->settings, connection, settings);
    struct dd_session *session =
        settings ? dd_session_new(label, settings, pool->watch, err) : NULL;
    if (!session) {
        dd_json_set(pool->settings, connection, json_null());
        dd_wrap(err, "cannot connect to %s", label);
        dd_blame(err, label);
    }
    return session;
}

static struct dd_session *lend(struct dd_pool *pool, const char *connection, struct dd_error *err)
{
    struct dd_pool_entry **place = &pool->entries;
    while (*place && ((*place)->lent || !dd_text_is((*place)->connection, connection)))
        place = &(*place)->next;
    struct dd_pool_entry *entry = *place;
    if (entry) {
        *place = entry->next;
    } else {
        struct dd_session *session = new_session(pool, connection, err);
        if (!session)
            return NULL;
        entry = dd_alloc(1, sizeof *entry);
        *entry = (struct dd_pool_entry){.connection = dd_strdup(connection), .session = session};
    }
    entry->next = pool->entries;
    entry->lent = true;
    entry->session->retry_seconds = pool->retry_seconds;
    pool->entries = entry;
    if (dd_clock() - entry->session->idle_since > FRESH_SECONDS)
        dd_session_disconnect(entry->session);
    return entry->session;
}

/* A server that was never reached is more likely a mistake than a blip, and fails at once. */
static int outlast_outage(struct dd_pool *pool, const char *const *connections, size_t count,
                          struct dd_session **sessions, struct dd_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (sessions[i]->outcome != DD_FAILED_LINK)
            continue;
        if (json_object_get(pool->reached, connections[i]) && !dd_session_recover(sessions[i], err))
            return 0;
        dd_json_set(pool->settings, connections[i], json_null());
        break;
    }
    return -1;
}

int dd_pool_take(struct dd_pool *pool, const char *const *connections, size_t count,
                 struct dd_session **sessions, struct dd_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!(sessions[i] = lend(pool, connections[i], err)))
            return -1;
    for (struct dd_error failure = {0};;) {
        for (size_t i = 0; i < count; i++)
            if (dd_session_connect(sessions[i], err))
                return -1;
        if (dd_sessions_wait_all(sessions, count, &failure) == 0)
            break;
        if (outlast_outage(pool, connections, count, sessions, &failure)) {
            *err = failure;
            return -1;
        }
    }
    if (!pool->reached)
        pool->reached = json_object();
    for (size_t i = 0; i < count; i++)
        dd_json_set(pool->reached, connections[i], json_true());
    return 0;
}

void dd_pool_copy_memory(struct dd_pool *pool, const struct dd_pool *from)
{
    pool->settings = json_deep_copy(from->settings);
    pool->reached = json_deep_copy(from->reached);
}

static void drop(struct dd_pool_entry **place)
{
    struct dd_pool_entry *entry = *place;
    *place = entry->next;
    dd_session_free(entry->session);
    free(entry->connection);
    free(entry);
}

void dd_pool_return(struct dd_pool *pool)
{
    size_t spare = 0;
    for (struct dd_pool_entry **place = &pool->entries; *place;) {
        const struct dd_session *session = (*place)->session;
        spare += !(*place)->lent;
        if (session->gave_up) /* It was waited for once, and that is enough. */
            dd_json_remove(pool->reached, (*place)->connection);
        if (!session->worker || dd_session_busy(session) ||
            (session->connector->exclusive && !pool->keep_exclusive) || spare > SPARE_SESSIONS) {
            drop(place);
        } else {
            (*place)->lent = false;
            place = &(*place)->next;
        }
    }
}

void dd_pool_free(struct dd_pool *pool)
{
    while (pool->entries)
        drop(&pool->entries);
    json_decref(pool->settings);
    json_decref(pool->reached);
    pool->settings = pool->reached = NULL;
}

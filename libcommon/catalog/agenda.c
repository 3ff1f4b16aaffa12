#include "libcommon/catalog/agenda.h"

#include <pthread.h>
#include <stdlib.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/time/instant.h"

/* A column that is added meanwhile goes unseen, so nothing is kept for long. */
enum {
    KEPT_SECONDS = 10
};

struct entry {
    struct dd_table_name name;
    double claimed_at; /* 0 if it never was */
    bool taken;
    struct dd_table *table;
};

struct dd_agenda {
    pthread_mutex_t lock;
    struct entry *entries;
    size_t count;
    json_t *places; /* of the entries, by key_of() their names */
};

static char *key_of(const struct dd_table_name *name)
{
    return dd_format("%s\n%s", name->schema ? name->schema : "", name->table);
}

struct dd_agenda *dd_agenda_new(void)
{
    struct dd_agenda *agenda = dd_alloc(1, sizeof *agenda);
    *agenda = (struct dd_agenda){.lock = PTHREAD_MUTEX_INITIALIZER, .places = json_object()};
    return agenda;
}

void dd_agenda_add(struct dd_agenda *agenda, struct dd_table_name name)
{
    dd_auto_free char *key = key_of(&name);
    dd_json_set(agenda->places, key, json_integer((json_int_t)agenda->count));
    agenda->entries = dd_resize(agenda->entries, agenda->count + 1, sizeof *agenda->entries);
    agenda->entries[agenda->count++] = (struct entry){.name = name};
}

static void forget(struct entry *entry)
{
    if (entry->table)
        dd_table_free(entry->table);
    free(entry->table);
    entry->table = NULL;
}

void dd_agenda_free(struct dd_agenda *agenda)
{
    if (!agenda)
        return;
    for (size_t i = 0; i < agenda->count; i++)
        forget(&agenda->entries[i]);
    json_decref(agenda->places);
    free(agenda->entries);
    free(agenda);
}

static bool same_name(const struct dd_table_name *one, const struct dd_table_name *other)
{
    return !other->database && dd_text_is(one->table, other->table);
}

/* Returns the name's entry with the agenda locked, or NULL. A default mutex cannot fail. */
static struct entry *lock_entry(struct dd_agenda *agenda, const struct dd_table_name *name)
{
    dd_auto_free char *key = key_of(name);
    const int64_t place = agenda ? dd_json_integer(agenda->places, key, -1) : -1;
    if (place < 0 || !same_name(&agenda->entries[place].name, name))
        return NULL;
    (void)pthread_mutex_lock(&agenda->lock);
    return &agenda->entries[place];
}

static void unlock(struct dd_agenda *agenda)
{
    (void)pthread_mutex_unlock(&agenda->lock);
}

static bool is_recent(const struct entry *entry)
{
    return entry->claimed_at > 0 && dd_clock() - entry->claimed_at < KEPT_SECONDS;
}

bool dd_agenda_take(struct dd_agenda *agenda, const struct dd_table_name *name,
                    struct dd_table *table)
{
    struct entry *entry = lock_entry(agenda, name);
    if (!entry)
        return false;
    const bool found = entry->table && is_recent(entry);
    if (found) {
        *table = *entry->table;
        table->agenda = agenda;
        *entry->table = (struct dd_table){0};
    }
    forget(entry);
    entry->taken = true;
    unlock(agenda);
    return found;
}

/* A table that was claimed, and yet is not here, may be what failed the others. It goes alone. */
size_t dd_agenda_claim(struct dd_agenda *agenda, const struct dd_table_name *name,
                       struct dd_table_name *next, size_t limit)
{
    struct entry *own = lock_entry(agenda, name);
    if (!own)
        return 0;
    size_t count = 0;
    const bool was_tried = is_recent(own);
    for (struct entry *entry = own + 1;
         !was_tried && entry < agenda->entries + agenda->count && count < limit; entry++) {
        if (!entry->taken && !is_recent(entry)) {
            forget(entry);
            entry->claimed_at = dd_clock();
            next[count++] = entry->name;
        }
    }
    unlock(agenda);
    return count;
}

void dd_agenda_keep(struct dd_agenda *agenda, const struct dd_table_name *name,
                    struct dd_table *table)
{
    struct entry *entry = lock_entry(agenda, name);
    if (!entry)
        return;
    if (!entry->taken && !entry->table) {
        entry->table = dd_alloc(1, sizeof *entry->table);
        *entry->table = *table;
        *table = (struct dd_table){0};
    }
    unlock(agenda);
}

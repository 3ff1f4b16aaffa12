/*
 * Records go into a spool, each as a tag, its key, a NUL and its own bytes. A bin of the spool is
 * grouped in memory, in a hash table. A bin that is too large for that is dealt into the bins of
 * another spool by one byte of each key's hash, and those in turn by the next byte. Dealing cannot
 * part the records of one key, so after a few levels a bin is loaded whatever its size.
 */
#include "ddprobe/scan/grouper.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "ddprobe/scan/keytable.h"
#include "ddprobe/scan/spool.h"

enum {
    BINS = 256,
    LEVELS_LIMIT = 3,
    LOADED_BYTES = 2 * 1024 * 1024, /* of records, in memory at one time */
    FILTER_BYTES = 1024 * 1024,
    TAG_NOTE = DD_SIDES, /* any other tag is a side */
};

/* At level 0 it has a single bin. */
struct bins {
    struct spool *spool;
    int level;
};

struct grouper {
    struct bins bins;
    unsigned char *noted; /* a bit for each noted key's hash, which keeps most other keys out */
    struct dd_buf record;
    pthread_mutex_t lock;
};

struct grouper *grouper_new(void)
{
    struct grouper *grouper = dd_alloc(1, sizeof *grouper);
    *grouper = (struct grouper){.bins.spool = spool_new(1), .lock = PTHREAD_MUTEX_INITIALIZER};
    return grouper;
}

void grouper_free(struct grouper **grouper)
{
    if (!*grouper)
        return;
    spool_free(&(*grouper)->bins.spool);
    dd_buf_free(&(*grouper)->record);
    free((*grouper)->noted);
    free(*grouper);
    *grouper = NULL;
}

static int put(void *context, const char *record, size_t length, struct dd_error *err)
{
    const struct bins *bins = context;
    const size_t bin = bins->level ? key_hash(record + 1) >> (64 - 8 * bins->level) & 0xFF : 0;
    return spool_add(bins->spool, bin, record, length, err);
}

/* The caller frees the finer spool, even after a failure. */
static int deal(const struct bins *from, size_t bin, struct bins *finer, struct dd_error *err)
{
    *finer = (struct bins){.spool = spool_new(BINS), .level = from->level + 1};
    return spool_each(from->spool, bin, put, finer, err);
}

static int add(struct grouper *grouper, const char *key, char tag, const void *bytes, size_t length,
               struct dd_error *err)
{
    struct dd_buf *record = &grouper->record;
    dd_buf_truncate(record, 0);
    dd_buf_add_char(record, tag);
    dd_buf_add_bytes(record, key, strlen(key) + 1);
    dd_buf_add_bytes(record, bytes, length);
    if (put(&grouper->bins, record->data, record->length, err))
        return -1;
    if (grouper->bins.level || spool_bytes(grouper->bins.spool, 0) <= LOADED_BYTES)
        return 0;
    struct bins single = grouper->bins;
    const int failed = deal(&single, 0, &grouper->bins, err);
    spool_free(&single.spool);
    return failed;
}

int grouper_note(struct grouper *grouper, const char *key, const void *note, size_t size,
                 struct dd_error *err)
{
    const uint64_t hash = key_hash(key);
    if (!grouper->noted)
        grouper->noted = dd_alloc(FILTER_BYTES, 1);
    grouper->noted[hash / CHAR_BIT % FILTER_BYTES] |= 1U << hash % CHAR_BIT;
    return add(grouper, key, TAG_NOTE, note, size, err);
}

bool grouper_wants(const struct grouper *grouper, const char *key)
{
    if (!grouper->noted)
        return true;
    const uint64_t hash = key_hash(key);
    return grouper->noted[hash / CHAR_BIT % FILTER_BYTES] >> hash % CHAR_BIT & 1;
}

int grouper_add(struct grouper *grouper, const char *key, enum dd_side side, const void *record,
                size_t length, struct dd_error *err)
{
    (void)pthread_mutex_lock(&grouper->lock);
    const int failed = add(grouper, key, (char)side, record, length, err);
    (void)pthread_mutex_unlock(&grouper->lock);
    return failed;
}

/* The bin that is in memory. */
struct loaded {
    const struct grouping *grouping;
    bool only_noted;
    struct key_table keys;
    struct dd_buf groups; /* of struct group, one for each key */
};

static struct group *group_at(const struct loaded *loaded, size_t number)
{
    return (struct group *)(void *)loaded->groups.data + number;
}

static int load(void *context, const char *record, size_t length, struct dd_error *err)
{
    (void)err;
    struct loaded *loaded = context;
    const char tag = record[0];
    const char *key = record + 1;
    const char *bytes = key + strlen(key) + 1;
    const size_t size = length - (size_t)(bytes - record);
    if (loaded->only_noted && tag != TAG_NOTE && !key_table_has(&loaded->keys, key))
        return 0;
    const size_t number = key_table_add(&loaded->keys, key);
    if (number == loaded->groups.length / sizeof(struct group))
        dd_buf_add_bytes(&loaded->groups, &(struct group){0}, sizeof(struct group));
    struct group *group = group_at(loaded, number);
    const struct grouping *grouping = loaded->grouping;
    if (tag == TAG_NOTE)
        group->note = memcpy(dd_resize(group->note, size + 1, 1), bytes, size);
    else if (grouping->fold)
        grouping->fold(grouping->context, (enum dd_side)tag, &group->kept[(size_t)tag], bytes,
                       size);
    return 0;
}

static int by_key(const void *left, const void *right)
{
    return strverscmp(((const struct group *)left)->key, ((const struct group *)right)->key);
}

static int visit_bin(struct loaded *loaded, const struct bins *bins, size_t bin,
                     struct dd_error *err)
{
    const struct grouping *grouping = loaded->grouping;
    if (connections_poll_signals(grouping->connections, err))
        return -1;
    if (spool_bytes(bins->spool, bin) > LOADED_BYTES && bins->level < LEVELS_LIMIT) {
        struct bins finer;
        int outcome = deal(bins, bin, &finer, err);
        for (size_t i = 0; i < BINS && !outcome; i++)
            outcome = visit_bin(loaded, &finer, i, err);
        spool_free(&finer.spool);
        return outcome;
    }

    int outcome = spool_each(bins->spool, bin, load, loaded, err);
    for (size_t i = 0; i < loaded->keys.count; i++)
        group_at(loaded, i)->key = key_table_key(&loaded->keys, i);
    if (grouping->sorted && loaded->keys.count)
        qsort(loaded->groups.data, loaded->keys.count, sizeof(struct group), by_key);
    for (size_t i = 0; i < loaded->keys.count; i++) {
        struct group *group = group_at(loaded, i);
        if (!outcome)
            outcome = grouping->visit(grouping->context, group, err);
        free(group->note);
        dd_buf_free(&group->kept[DD_SOURCE]);
        dd_buf_free(&group->kept[DD_TARGET]);
    }
    key_table_clear(&loaded->keys);
    dd_buf_truncate(&loaded->groups, 0);
    return outcome;
}

int grouper_each(const struct grouper *grouper, const struct grouping *grouping,
                 struct dd_error *err)
{
    struct loaded loaded = {.grouping = grouping, .only_noted = grouper->noted != NULL};
    const size_t bins = grouper->bins.level ? BINS : 1;
    int outcome = 0;
    for (size_t bin = 0; bin < bins && !outcome; bin++)
        outcome = visit_bin(&loaded, &grouper->bins, bin, err);
    key_table_free(&loaded.keys);
    dd_buf_free(&loaded.groups);
    return outcome;
}

/*
 * A spooled row is a struct header, its digests, its key and a NUL, and then any values, each ended
 * by a NUL, with ~ for NULL. A spooled note is its key, a NUL, and the note.
 *
 * Only the first of a key's rows is kept in memory. Later ones add their digests to it, so a key
 * takes the same room however often it is repeated, and its rows compare as a multiset.
 */
#include "ddprobe/diff/match.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "ddprobe/columns/value.h"
#include "ddprobe/diff/keytable.h"
#include "ddprobe/scan/spool.h"

enum {
    BINS_LIMIT = 256,
    MATCHING_BYTES = 4 * 1024 * 1024, /* of records, in memory at one time */
    FILTER_BYTES = 1024 * 1024,
    NOTES = DD_SIDES, /* the notes' place in arrays, after the two sides */
};

struct header {
    dd_instant time;
    struct mismatch *mismatch;
    uint64_t reading;
};

struct input {
    struct spool *spool;
    struct dd_buf record;
    int64_t count;
    pthread_mutex_t lock;
};

struct matcher {
    const struct reader *reader;
    const struct pairing *pairing;
    size_t width; /* the number of compared columns outside the key */
    size_t value_limit, bins;
    bool needs_values;
    struct input input[DD_SIDES + 1];
    unsigned char *noted; /* a bit for each noted key's hash, which keeps most other rows out */
};

/* Whether the column's digests can differ while its values are equal. */
static bool is_judged_by_value(const struct pairing *pairing, size_t column)
{
    return pairing->pairs[column].rule.within != NULL;
}

struct matcher *matcher_new(const struct reader *reader, int64_t rows, size_t value_limit)
{
    const struct pairing *pairing = reader->scope->pairing;
    const size_t row_bytes = 2 * sizeof(struct header) + pairing->compared_count * sizeof(uint64_t);
    struct matcher *matcher = dd_alloc(1, sizeof *matcher);
    *matcher = (struct matcher){
        .reader = reader,
        .pairing = pairing,
        .width = pairing->compared_count - pairing->key_count,
        .value_limit = value_limit,
        .bins = MIN((size_t)rows * DD_SIDES * row_bytes / MATCHING_BYTES + 1, BINS_LIMIT),
        .needs_values = value_limit > 0,
    };
    for (size_t i = 0; i < pairing->compared_count; i++)
        matcher->needs_values |= is_judged_by_value(pairing, i);
    for (size_t i = 0; i < DD_COUNT(matcher->input); i++)
        matcher->input[i] =
            (struct input){.spool = spool_new(matcher->bins), .lock = PTHREAD_MUTEX_INITIALIZER};
    return matcher;
}

void matcher_free(struct matcher **matcher)
{
    if (!*matcher)
        return;
    for (size_t i = 0; i < DD_COUNT((*matcher)->input); i++) {
        spool_free(&(*matcher)->input[i].spool);
        dd_buf_free(&(*matcher)->input[i].record);
    }
    free((*matcher)->noted);
    free(*matcher);
    *matcher = NULL;
}

bool matcher_needs_values(const struct matcher *matcher)
{
    return matcher->needs_values;
}

int64_t matcher_rows(const struct matcher *matcher, enum dd_side side)
{
    return matcher->input[side].count;
}

static size_t bin_of(const struct matcher *matcher, uint64_t hash)
{
    return (hash >> 48) % matcher->bins;
}

static unsigned char *filter_byte(const struct matcher *matcher, uint64_t hash)
{
    return &matcher->noted[hash / CHAR_BIT % FILTER_BYTES];
}

int matcher_add_note(struct matcher *matcher, const char *key, const void *note, size_t size,
                     struct dd_error *err)
{
    struct input *notes = &matcher->input[NOTES];
    const uint64_t hash = key_hash(key);
    if (!matcher->noted)
        matcher->noted = dd_alloc(FILTER_BYTES, 1);
    *filter_byte(matcher, hash) |= 1U << hash % CHAR_BIT;
    dd_buf_truncate(&notes->record, 0);
    dd_buf_add_bytes(&notes->record, key, strlen(key) + 1);
    dd_buf_add_bytes(&notes->record, note, size);
    return spool_add(notes->spool, bin_of(matcher, hash), notes->record.data, notes->record.length,
                     err);
}

static void pack_values(const struct matcher *matcher, const struct row *row, struct dd_buf *record)
{
    for (size_t i = 0; i < matcher->pairing->compared_count; i++) {
        const char *value = row->values[i];
        const bool whole = is_judged_by_value(matcher->pairing, i);
        if (!value)
            dd_buf_add_char(record, '~');
        else
            dd_buf_add_bytes(record, value,
                             whole ? strlen(value) : strnlen(value, matcher->value_limit));
        dd_buf_add_char(record, '\0');
    }
}

static int spool_row(struct matcher *matcher, enum dd_side side, const struct row *row,
                     struct mismatch *mismatch, struct dd_error *err)
{
    struct input *input = &matcher->input[side];
    struct account *account = mismatch ? &mismatch->side[side] : NULL;
    const struct header header = {
        .time = row->time, .mismatch = mismatch, .reading = account ? account->reading : 0};
    struct dd_buf *record = &input->record;
    dd_buf_truncate(record, 0);
    dd_buf_add_bytes(record, &header, sizeof header);
    dd_buf_add_bytes(record, row->digests, matcher->width * sizeof *row->digests);
    const size_t key_at = record->length;
    key_join(record, row->key, matcher->pairing->key_count);
    const uint64_t hash = key_hash(record->data + key_at);
    input->count++;
    if (account) {
        account->fetched++;
        account->sum += XXH3_64bits(record->data + sizeof header, record->length - sizeof header);
    }
    if (matcher->noted && !(*filter_byte(matcher, hash) >> hash % CHAR_BIT & 1))
        return 0;
    dd_buf_add_char(record, '\0');
    if (matcher->needs_values)
        pack_values(matcher, row, record);
    return spool_add(input->spool, bin_of(matcher, hash), record->data, record->length, err);
}

int matcher_add_row(struct matcher *matcher, enum dd_side side, const struct row *row,
                    struct mismatch *mismatch, struct dd_error *err)
{
    pthread_mutex_lock(&matcher->input[side].lock);
    const int failed = spool_row(matcher, side, row, mismatch, err);
    pthread_mutex_unlock(&matcher->input[side].lock);
    return failed;
}

struct entry {
    size_t at[DD_SIDES + 1]; /* where its first rows and its note are in the arena, or 0 */
    int64_t rows[DD_SIDES];
    uint64_t digest[DD_SIDES];
};

/* The part of one bin that is in memory. A bin that has grown too large is read in shares. */
struct share {
    const struct matcher *matcher;
    size_t number, count;
    enum dd_side side; /* that is being loaded */
    struct key_table keys;
    struct dd_buf entries, arena;
    bool *changed;
    const char **values[DD_SIDES];
};

static void share_free(struct share *share)
{
    key_table_free(&share->keys);
    dd_buf_free(&share->entries);
    dd_buf_free(&share->arena);
    free(share->changed);
    free(share->values[DD_SOURCE]);
    free(share->values[DD_TARGET]);
}

static struct entry *entry_at(const struct share *share, size_t number)
{
    return (struct entry *)(void *)share->entries.data + number;
}

/* NULL if the key belongs to another share. */
static struct entry *entry_for(struct share *share, const char *key)
{
    if (share->count > 1 && (key_hash(key) >> 32 & 0xFFFF) % share->count != share->number)
        return NULL;
    const size_t number = key_table_add(&share->keys, key);
    if (number == share->entries.length / sizeof(struct entry))
        dd_buf_add_bytes(&share->entries, &(struct entry){0}, sizeof(struct entry));
    return entry_at(share, number);
}

/* Copies bytes to an aligned place in the arena, and returns that place, which is never 0. */
static size_t keep(struct share *share, const void *bytes, size_t length)
{
    const uint64_t padding = 0;
    dd_buf_add_bytes(&share->arena, &padding,
                     sizeof padding - share->arena.length % sizeof padding);
    dd_buf_add_bytes(&share->arena, bytes, length);
    return share->arena.length - length;
}

static void *kept(const struct share *share, size_t at)
{
    return at ? share->arena.data + at : NULL;
}

static int load_note(void *context, const char *record, size_t length, struct dd_error *err)
{
    (void)err;
    struct share *share = context;
    struct entry *entry = entry_for(share, record);
    const size_t key_size = strlen(record) + 1;
    if (entry)
        entry->at[NOTES] = keep(share, record + key_size, length - key_size);
    return 0;
}

static int load_row(void *context, const char *record, size_t length, struct dd_error *err)
{
    (void)err;
    struct share *share = context;
    const enum dd_side side = share->side;
    struct header header;
    memcpy(&header, record, sizeof header);
    if (header.mismatch && header.reading != header.mismatch->side[side].reading)
        return 0;
    const char *digests = record + sizeof header;
    const size_t size = share->matcher->width * sizeof(uint64_t);
    struct entry *entry = entry_for(share, digests + size);
    if (!entry)
        return 0;
    entry->digest[side] += XXH3_64bits(digests, size);
    if (entry->rows[side]++ == 0) {
        entry->at[side] = keep(share, record, length);
        return 0;
    }
    uint64_t *sums = (void *)(share->arena.data + entry->at[side] + sizeof header);
    for (uint64_t digest = 0, at = 0; at < size; at += sizeof digest) {
        memcpy(&digest, digests + at, sizeof digest);
        *sums++ += digest;
    }
    return 0;
}

static void unpack_side(struct share *share, const struct entry *entry, enum dd_side side,
                        struct match *match)
{
    const struct matcher *matcher = share->matcher;
    const struct header *header = kept(share, entry->at[side]);
    match->version[side] = (struct version){.time = DD_NO_INSTANT};
    if (!header)
        return;
    match->version[side] = (struct version){
        .rows = entry->rows[side], .digest = entry->digest[side], .time = header->time};
    match->mismatch[side] = header->mismatch;
    match->digests[side] = (const uint64_t *)(header + 1);
    if (!matcher->needs_values)
        return;
    const char *text = (const char *)(match->digests[side] + matcher->width);
    for (size_t i = 0; i < matcher->pairing->compared_count; i++) {
        text += strlen(text) + 1;
        share->values[side][i] = *text == '~' ? NULL : text;
    }
    match->values[side] = share->values[side];
}

static bool column_differs(const struct pairing *pairing, const struct match *match, size_t column)
{
    const size_t at = column - pairing->key_count;
    if (match->digests[DD_SOURCE][at] == match->digests[DD_TARGET][at])
        return false;
    if (!is_judged_by_value(pairing, column) || !match->values[DD_SOURCE] ||
        !match->values[DD_TARGET] || match->version[DD_SOURCE].rows > 1)
        return true;
    const char *source = match->values[DD_SOURCE][column];
    const char *target = match->values[DD_TARGET][column];
    return !source || !target || !rule_equal(&pairing->pairs[column].rule, source, target);
}

static void compare_sides(struct share *share, struct match *match)
{
    const struct pairing *pairing = share->matcher->pairing;
    const struct version *source = &match->version[DD_SOURCE];
    const struct version *target = &match->version[DD_TARGET];
    const bool comparable = source->rows == target->rows;
    const bool identical = comparable && source->digest == target->digest;
    const bool has_both = match->digests[DD_SOURCE] && match->digests[DD_TARGET];
    bool any_changed = false;
    for (size_t i = pairing->key_count; i < pairing->compared_count; i++) {
        share->changed[i] =
            comparable && !identical && has_both && column_differs(pairing, match, i);
        any_changed |= share->changed[i];
    }
    match->tolerated = comparable && !identical && source->rows == 1 && !any_changed;
    match->agrees = identical || match->tolerated;
}

static int visit_share(struct share *share, size_t bin, match_visitor *visit, void *context,
                       struct dd_error *err)
{
    const struct matcher *matcher = share->matcher;
    key_table_clear(&share->keys);
    dd_buf_truncate(&share->entries, 0);
    dd_buf_truncate(&share->arena, 0);
    int outcome = spool_each(matcher->input[NOTES].spool, bin, load_note, share, err);
    const size_t noted = share->keys.count;
    for (share->side = 0; share->side < DD_SIDES && !outcome; share->side++)
        outcome = spool_each(matcher->input[share->side].spool, bin, load_row, share, err);

    for (size_t i = 0; i < (matcher->noted ? noted : share->keys.count) && !outcome; i++) {
        const struct entry *entry = entry_at(share, i);
        struct match match = {.key = key_table_key(&share->keys, i),
                              .changed = share->changed,
                              .note = kept(share, entry->at[NOTES])};
        unpack_side(share, entry, DD_SOURCE, &match);
        unpack_side(share, entry, DD_TARGET, &match);
        compare_sides(share, &match);
        outcome = visit(context, &match, err);
    }
    return outcome;
}

int matcher_each(struct matcher *matcher, match_visitor *visit, void *context, struct dd_error *err)
{
    const size_t columns = matcher->pairing->compared_count;
    struct share share DD_CLEANUP(share_free) = {
        .matcher = matcher,
        .changed = dd_alloc(columns, sizeof(bool)),
        .values = {dd_alloc(columns, sizeof(char *)), dd_alloc(columns, sizeof(char *))},
    };
    int outcome = 0;
    for (size_t bin = 0; bin < matcher->bins && !outcome; bin++) {
        uint64_t bytes = 0;
        for (size_t i = 0; i < DD_COUNT(matcher->input); i++)
            bytes += spool_bytes(matcher->input[i].spool, bin);
        share.count = bytes / MATCHING_BYTES + 1;
        for (share.number = 0; share.number < share.count && !outcome; share.number++)
            outcome = connections_poll_signals(matcher->reader->connections, err)
                          ? -1
                          : visit_share(&share, bin, visit, context, err);
    }
    return outcome;
}

/*
 * A row's record is a struct header, its digests, and then any values, each ended by a NUL, with ~
 * for NULL.
 *
 * Only the first of a key's rows is kept in memory. Later ones add their digests to it, so a key
 * takes the same room however often it is repeated, and its rows compare as a multiset.
 */
#include "ddprobe/diff/match.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "ddprobe/columns/value.h"
#include "ddprobe/scan/grouper.h"
#include "ddprobe/scan/keytable.h"

struct header {
    dd_instant time;
    struct mismatch *mismatch;
    uint64_t reading;
};

struct matcher {
    const struct reader *reader;
    const struct pairing *pairing;
    size_t width; /* the number of compared columns outside the key */
    size_t value_limit;
    bool needs_values;
    struct dd_buf key, record; /* of the row that is being added */
    int64_t rows[DD_SIDES];
    struct grouper *grouper;
};

/* Whether the column's digests can differ while its values are equal. */
static bool is_judged_by_value(const struct pairing *pairing, size_t column)
{
    return pairing->pairs[column].rule.within != NULL;
}

struct matcher *matcher_new(const struct reader *reader, size_t value_limit)
{
    const struct pairing *pairing = reader->scope->pairing;
    struct matcher *matcher = dd_alloc(1, sizeof *matcher);
    *matcher = (struct matcher){
        .reader = reader,
        .pairing = pairing,
        .width = pairing->compared_count - pairing->key_count,
        .value_limit = value_limit,
        .grouper = grouper_new(),
        .needs_values = value_limit > 0,
    };
    for (size_t i = 0; i < pairing->compared_count; i++)
        matcher->needs_values |= is_judged_by_value(pairing, i);
    return matcher;
}

void matcher_free(struct matcher **matcher)
{
    if (!*matcher)
        return;
    dd_buf_free(&(*matcher)->key);
    dd_buf_free(&(*matcher)->record);
    grouper_free(&(*matcher)->grouper);
    free(*matcher);
    *matcher = NULL;
}

bool matcher_needs_values(const struct matcher *matcher)
{
    return matcher->needs_values;
}

int64_t matcher_rows(const struct matcher *matcher, enum dd_side side)
{
    return matcher->rows[side];
}

int matcher_add_note(struct matcher *matcher, const char *key, const void *note, size_t size,
                     struct dd_error *err)
{
    return grouper_note(matcher->grouper, key, note, size, err);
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

int matcher_add_row(struct matcher *matcher, enum dd_side side, const struct row *row,
                    struct mismatch *mismatch, struct dd_error *err)
{
    struct account *account = mismatch ? &mismatch->side[side] : NULL;
    const struct header header = {
        .time = row->time, .mismatch = mismatch, .reading = account ? account->reading : 0};
    const size_t size = matcher->width * sizeof *row->digests;
    dd_buf_truncate(&matcher->key, 0);
    key_join(&matcher->key, row->key, matcher->pairing->key_count);
    const char *key = dd_buf_text(&matcher->key);
    matcher->rows[side]++;
    if (account) {
        account->fetched++;
        account->sum += XXH3_64bits_withSeed(row->digests, size, key_hash(key));
    }
    if (!grouper_wants(matcher->grouper, key))
        return 0;
    struct dd_buf *record = &matcher->record;
    dd_buf_truncate(record, 0);
    dd_buf_add_bytes(record, &header, sizeof header);
    dd_buf_add_bytes(record, row->digests, size);
    if (matcher->needs_values)
        pack_values(matcher, row, record);
    return grouper_add(matcher->grouper, key, side, record->data, record->length, err);
}

/* One side's rows of a key: their sums, and then the first one's record. */
struct folded {
    int64_t rows;
    uint64_t digest;
    struct header header;
    uint64_t digests[];
};

struct matching {
    const struct matcher *matcher;
    match_visitor *visit;
    void *context;
    bool *changed;
    const char **values[DD_SIDES];
};

static void fold_row(void *context, enum dd_side side, struct dd_buf *kept, const char *record,
                     size_t length)
{
    const struct matching *matching = context;
    const size_t width = matching->matcher->width;
    struct header header;
    memcpy(&header, record, sizeof header);
    if (header.mismatch && header.reading != header.mismatch->side[side].reading)
        return;
    const bool is_first = !kept->length;
    if (is_first) {
        dd_buf_add_bytes(kept, &(struct folded){0}, offsetof(struct folded, header));
        dd_buf_add_bytes(kept, record, length);
    }
    struct folded *folded = (void *)kept->data;
    const char *digests = record + sizeof header;
    folded->rows++;
    folded->digest += XXH3_64bits(digests, width * sizeof(uint64_t));
    for (size_t i = 0; i < width && !is_first; i++) {
        uint64_t digest = 0;
        memcpy(&digest, digests + i * sizeof digest, sizeof digest);
        folded->digests[i] += digest;
    }
}

static void unpack_side(const struct matching *matching, const struct folded *folded,
                        enum dd_side side, struct match *match)
{
    const struct matcher *matcher = matching->matcher;
    match->version[side] = (struct version){.time = DD_NO_INSTANT};
    if (!folded)
        return;
    match->version[side] = (struct version){
        .rows = folded->rows, .digest = folded->digest, .time = folded->header.time};
    match->mismatch[side] = folded->header.mismatch;
    match->digests[side] = folded->digests;
    if (!matcher->needs_values)
        return;
    const char *text = (const char *)(folded->digests + matcher->width);
    for (size_t i = 0; i < matcher->pairing->compared_count; i++, text += strlen(text) + 1)
        matching->values[side][i] = *text == '~' ? NULL : text;
    match->values[side] = matching->values[side];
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

static void compare_sides(const struct matching *matching, struct match *match)
{
    const struct pairing *pairing = matching->matcher->pairing;
    const struct version *source = &match->version[DD_SOURCE];
    const struct version *target = &match->version[DD_TARGET];
    const bool comparable = source->rows == target->rows;
    const bool identical = comparable && source->digest == target->digest;
    const bool has_both = match->digests[DD_SOURCE] && match->digests[DD_TARGET];
    bool any_changed = false;
    for (size_t i = pairing->key_count; i < pairing->compared_count; i++) {
        matching->changed[i] =
            comparable && !identical && has_both && column_differs(pairing, match, i);
        any_changed |= matching->changed[i];
    }
    match->tolerated = comparable && !identical && source->rows == 1 && !any_changed;
    match->agrees = identical || match->tolerated;
}

static int visit_group(void *context, const struct group *group, struct dd_error *err)
{
    const struct matching *matching = context;
    if (!group->note && !group->kept[DD_SOURCE].length && !group->kept[DD_TARGET].length)
        return 0; /* Only an earlier reading had it. */
    struct match match = {.key = group->key, .changed = matching->changed, .note = group->note};
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        unpack_side(matching, (void *)group->kept[side].data, side, &match);
    compare_sides(matching, &match);
    return matching->visit(matching->context, &match, err);
}

int matcher_each(struct matcher *matcher, match_visitor *visit, void *context, struct dd_error *err)
{
    const size_t columns = matcher->pairing->compared_count;
    dd_auto_free bool *changed = dd_alloc(columns, sizeof *changed);
    dd_auto_free const char **values = dd_alloc(DD_SIDES * columns, sizeof *values);
    struct matching matching = {matcher, visit, context, changed, {values, values + columns}};
    const struct grouping grouping = {fold_row, visit_group, &matching,
                                      matcher->reader->connections, .sorted = false};
    return grouper_each(matcher->grouper, &grouping, err);
}

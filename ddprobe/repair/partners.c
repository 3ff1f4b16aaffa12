/*
 * Each row gets a few hashes, called its traits: that of its key as the target compares it, or one
 * for each column. The rows are then grouped by some of their traits at a time, the most telling
 * choice first, and paired within each group. Only a bit for each row stays in memory.
 */
#include "ddprobe/repair/partners.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "ddprobe/repair/change.h"
#include "ddprobe/repair/trials.h"
#include "ddprobe/scan/grouper.h"
#include "ddprobe/scan/spool.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"

enum {
    TRAITS = 12,      /* further columns share these */
    GROUP_ROWS = 256, /* of a side; more than that have too little in common */
};

struct loner {
    struct spool_block stored; /* its key, and then its packed row */
    uint64_t number, traits[TRAITS];
    int64_t copies;
    enum dd_side side;
};

struct partners {
    const struct subject *subject;
    struct connections *connections;
    struct constraint key; /* has no parts if there is no key */
    size_t trait_count;

    struct spool *spool;
    uint64_t count, unpaired[DD_SIDES];
    unsigned char *paired;

    /* Rows whose key is yet to be put to the target. */
    struct loner waiting[SURVEY_ROWS];
    struct trial trials[SURVEY_ROWS];
    size_t waiting_count;

    /* The round under way. */
    unsigned chosen; /* a bit for each trait */
    struct grouper *grouper;
    key_rows_visitor *visit;
    void *context;
};

struct partners *partners_new(const struct subject *subject, struct connections *connections)
{
    const struct pairing *pairing = subject->scope->pairing;
    if (pairing->key_is_row ? !subject->has_own_columns : subject_key_is_exact(subject))
        return NULL;
    struct partners *partners = dd_alloc(1, sizeof *partners);
    partners->subject = subject;
    partners->connections = connections;
    partners->spool = spool_new(1);
    partners->trait_count = pairing->key_is_row ? MIN(pairing->key_count, TRAITS) : 1;
    partners->key = (struct constraint){.parts = json_array(), .columns = json_array()};
    for (size_t i = 0; !pairing->key_is_row && i < pairing->key_count; i++) {
        const char *name = subject->pairs[i]->column[DD_TARGET]->name;
        dd_auto_free char *quoted = dd_sql_name(subject->target, name);
        dd_json_append(partners->key.parts, dd_json_string(quoted));
        dd_json_append(partners->key.columns, dd_json_string(name));
    }
    return partners;
}

void partners_free(struct partners **partners)
{
    if (!*partners)
        return;
    for (size_t i = 0; i < (*partners)->waiting_count; i++)
        trial_free(&(*partners)->trials[i]);
    constraint_free(&(*partners)->key);
    spool_free(&(*partners)->spool);
    grouper_free(&(*partners)->grouper);
    free((*partners)->paired);
    free(*partners);
}

static int settle_waiting(struct partners *partners, struct dd_error *err)
{
    if (trials_run(partners->subject, &partners->key, partners->trials, partners->waiting_count,
                   false, err))
        return -1;
    for (size_t i = 0; i < partners->waiting_count; i++) {
        struct loner *loner = &partners->waiting[i];
        loner->traits[0] = partners->trials[i].found ? partners->trials[i].value : loner->number;
        if (spool_add(partners->spool, 0, loner, sizeof *loner, err))
            return -1;
    }
    while (partners->waiting_count)
        trial_free(&partners->trials[--partners->waiting_count]);
    return 0;
}

/* The key's constants as a trial's row, or NULL if the target cannot hold them. */
static char *key_of(const struct subject *subject, enum dd_side side, const struct stored_row *row)
{
    struct change change DD_CLEANUP(change_free) = {.subject = subject};
    dd_auto_buf key = {0};
    for (size_t i = 0; i < subject->scope->pairing->key_count; i++) {
        struct dd_cell cell = row->cells[i];
        dd_auto_buf room = {0};
        if (side == DD_SOURCE && change_translate(&change, i, row, &cell, &room))
            return NULL;
        dd_auto_free char *constant = change_constant(&change, subject->pairs[i], &cell);
        if (!constant)
            return NULL;
        dd_buf_addf(&key, ", %s", constant);
    }
    return dd_buf_detach(&key);
}

int partners_add(struct partners *partners, const struct key_rows *rows, struct dd_error *err)
{
    const struct subject *subject = partners->subject;
    const struct pairing *pairing = subject->scope->pairing;
    const enum dd_side side = rows->count[DD_SOURCE] ? DD_SOURCE : DD_TARGET;
    const struct stored_row *row = rows->rows[side];
    if (rows->count[DD_SOURCE] + rows->count[DD_TARGET] != 1 || row->hidden)
        return 0;
    dd_auto_free char *key = pairing->key_is_row ? NULL : key_of(subject, side, row);
    if (!pairing->key_is_row && !key)
        return 0;

    struct loner loner;
    memset(&loner, 0, sizeof loner); /* the padding is spooled too */
    loner.number = partners->count++;
    loner.copies = row->copies;
    loner.side = side;
    partners->unpaired[side]++;
    dd_auto_buf stored = {0};
    dd_buf_add_bytes(&stored, rows->key, strlen(rows->key) + 1);
    stored_row_pack(&stored, subject, row->hidden, row->cells);
    if (spool_put(partners->spool, stored.data, stored.length, &loner.stored, err))
        return -1;

    if (key) {
        partners->trials[partners->waiting_count] = (struct trial){.row = dd_strdup(key)};
        partners->waiting[partners->waiting_count++] = loner;
        return partners->waiting_count == SURVEY_ROWS && settle_waiting(partners, err) ? -1 : 1;
    }
    for (size_t i = 0; i < pairing->key_count; i++) {
        const char *wire = row->wires[i] ? row->wires[i] : "~";
        loner.traits[i % TRAITS] =
            XXH3_64bits_withSeed(wire, strlen(wire), loner.traits[i % TRAITS]);
    }
    return spool_add(partners->spool, 0, &loner, sizeof loner, err) ? -1 : 1;
}

static bool is_paired(const struct partners *partners, const struct loner *loner)
{
    return partners->paired[loner->number / 8] >> loner->number % 8 & 1;
}

/* Either may be NULL. */
static int visit_loners(struct partners *partners, const struct loner *const loners[DD_SIDES],
                        struct dd_error *err)
{
    struct key_rows rows = {0};
    struct stored_row unpacked[DD_SIDES] = {0};
    char *stored[DD_SIDES] = {NULL};
    int failed = 0;
    for (enum dd_side side = 0; side < DD_SIDES && !failed; side++) {
        const struct loner *loner = loners[side];
        if (!loner || (failed = !(stored[side] = spool_get(partners->spool, loner->stored, err))))
            continue;
        partners->paired[loner->number / 8] |= 1U << loner->number % 8;
        partners->unpaired[side]--;
        unpacked[side] =
            stored_row_unpack(partners->subject, side, stored[side] + strlen(stored[side]) + 1);
        unpacked[side].copies = loner->copies;
        rows.rows[side] = &unpacked[side];
        rows.count[side] = 1;
        rows.key = rows.key ? rows.key : stored[side];
    }
    failed = failed || partners->visit(partners->context, &rows, err);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        if (rows.count[side])
            stored_row_free(partners->subject, &unpacked[side]);
        free(stored[side]);
    }
    return failed ? -1 : 0;
}

static void keep_some(void *context, enum dd_side side, struct dd_buf *kept, const char *record,
                      size_t length)
{
    (void)context;
    (void)side;
    if (kept->length < GROUP_ROWS * length)
        dd_buf_add_bytes(kept, record, length);
}

static int pair_group(void *context, const struct group *group, struct dd_error *err)
{
    struct partners *partners = context;
    const struct loner *sources = (const void *)group->kept[DD_SOURCE].data;
    const struct loner *targets = (const void *)group->kept[DD_TARGET].data;
    for (size_t s = 0; s < group->kept[DD_SOURCE].length / sizeof *sources; s++) {
        const struct loner *best = NULL;
        size_t most = (partners->trait_count - 1) / 2;
        for (size_t t = 0; t < group->kept[DD_TARGET].length / sizeof *targets; t++) {
            size_t agreeing = 0;
            for (size_t i = 0; i < partners->trait_count; i++)
                agreeing += sources[s].traits[i] == targets[t].traits[i];
            if (agreeing > most && targets[t].copies == sources[s].copies &&
                !is_paired(partners, &targets[t])) {
                best = &targets[t];
                most = agreeing;
            }
        }
        if (best && visit_loners(partners, (const struct loner *[]){&sources[s], best}, err))
            return -1;
    }
    return 0;
}

/* With no trait chosen, the row is given up on. */
static int offer(void *context, const char *record, size_t length, struct dd_error *err)
{
    struct partners *partners = context;
    struct loner loner;
    memcpy(&loner, record, length);
    if (is_paired(partners, &loner))
        return 0;
    if (!partners->chosen) {
        const struct loner *alone[DD_SIDES] = {NULL};
        alone[loner.side] = &loner;
        return visit_loners(partners, alone, err);
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < partners->trait_count; i++)
        if (partners->chosen >> i & 1)
            hash = XXH3_64bits_withSeed(&loner.traits[i], sizeof hash, hash);
    dd_auto_free char *key = dd_format("%" PRIx64, hash);
    return grouper_add(partners->grouper, key, loner.side, &loner, sizeof loner, err);
}

static int pair_by(struct partners *partners, unsigned chosen, struct dd_error *err)
{
    if (!chosen || !partners->unpaired[DD_SOURCE] || !partners->unpaired[DD_TARGET])
        return 0;
    partners->chosen = chosen;
    grouper_free(&partners->grouper);
    partners->grouper = grouper_new();
    const struct grouping grouping = {keep_some, pair_group, partners,
                                      .connections = partners->connections};
    if (spool_each(partners->spool, 0, offer, partners, err))
        return -1;
    return grouper_each(partners->grouper, &grouping, err);
}

int partners_each(struct partners *partners, key_rows_visitor *visit, void *context,
                  struct dd_error *err)
{
    partners->visit = visit;
    partners->context = context;
    partners->paired = dd_alloc(partners->count / 8 + 1, 1);
    if (settle_waiting(partners, err))
        return -1;
    /* First all traits but one, and the first column last, as it is the likeliest to name a row. */
    const unsigned all = (1U << partners->trait_count) - 1;
    for (size_t i = partners->trait_count; i-- > 0;)
        if (pair_by(partners, all & ~(1U << i), err))
            return -1;
    for (size_t i = 0; i < partners->trait_count; i++)
        if (pair_by(partners, 1U << i, err))
            return -1;
    partners->chosen = 0;
    return spool_each(partners->spool, 0, offer, partners, err);
}

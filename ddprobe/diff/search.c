#include "ddprobe/diff/search.h"

#include <string.h>

#include "ddprobe/diff/fetch.h"
#include "ddprobe/diff/lag.h"
#include "ddprobe/diff/lookup.h"
#include "ddprobe/diff/spool.h"
#include "ddprobe/scan/connections.h"
#include "ddprobe/scan/selection.h"

enum {
    FIRST_ROUND_ROWS = 16384,
    ROUND_GROWTH = 8,
    IN_MEMORY_CELLS = 300000, /* rows times columns, in a round that needs no temporary file */
    DENSE_DRIFT = 2000,
    STOP = 1,
};

struct search {
    const struct reader *reader;
    const struct scope *scope;
    const struct dd_definition *definition;
    const struct listener *listener;
    struct findings *findings;

    struct key_table batch; /* suspects that await their look-up */
    struct spool *waiting;  /* the keys that await a recheck */
    int64_t waiting_count;
    int64_t rechecks_left;
    /* Buckets of time can part a key's rows, so that it turns up in two rounds. */
    struct key_table seen;
    bool remembers;
};

static int tell_listener(const struct search *search, enum finding finding,
                         const struct key_table *table, const struct key_entry *entry,
                         json_t *const *values, struct dd_error *err)
{
    const char *key = key_table_key(table, entry);
    dd_auto_free bool *changed = dd_alloc(search->scope->pairing->compared_count, sizeof *changed);
    for (size_t i = 0; i < table->width; i++)
        changed[search->scope->pairing->key_count + i] = key_table_field_differs(table, entry, i);
    struct difference difference = {
        .finding = finding, .pairing = search->scope->pairing, .key = key, .changed = changed};
    for (enum dd_side side = 0; values && side < DD_SIDES; side++)
        difference.values[side] = json_object_get(values[side], key);
    return search->listener->hear(search->listener->context, &difference, err);
}

static int conclude(struct search *search, enum finding finding, const struct key_table *table,
                    const struct key_entry *entry, json_t *const *values, struct dd_error *err)
{
    const int64_t limit = search->definition->limit;
    if (finding_is_lag(finding)) {
        search->findings->found[finding] += !search->definition->strict;
        return 0;
    }
    if (limit && findings_drift(search->findings) == limit) {
        search->findings->truncated = true;
        return STOP;
    }
    search->findings->found[finding]++;
    return search->listener ? tell_listener(search, finding, table, entry, values, err) : 0;
}

static int judge_batch(struct search *search, json_t *const *values, struct dd_error *err)
{
    const struct key_table *batch = &search->batch;
    const struct horizon horizon = {
        search->definition->strict ? DD_NO_INSTANT : search->scope->cutoff,
        scope_present(),
    };
    int outcome = 0;
    for (size_t i = 0; i < batch->count && !outcome; i++) {
        const struct key_entry *entry = &batch->entries[i];
        const char *key = key_table_key(batch, entry);
        const enum finding finding = finding_for(entry, horizon);
        if (search->rechecks_left && !finding_is_lag(finding) && !key_is_repeated(entry)) {
            outcome = spool_add(search->waiting, 0, key, strlen(key) + 1, err);
            search->waiting_count++;
        } else {
            outcome = conclude(search, finding, batch, entry, values, err);
        }
    }
    return outcome;
}

static int examine_batch(struct search *search, struct dd_error *err)
{
    if (!search->batch.count)
        return 0;
    json_auto_t *source_values = json_object();
    json_auto_t *target_values = json_object();
    json_t *const both[DD_SIDES] = {source_values, target_values};
    json_t *const *values = search->listener && search->listener->values ? both : NULL;
    int outcome =
        lookup_run(search->reader, &search->batch, values, search->findings->fetched, err);
    if (!outcome)
        outcome = judge_batch(search, values, err);
    key_table_clear(&search->batch);
    return outcome;
}

static int enqueue(struct search *search, const char *key, struct dd_error *err)
{
    (void)key_table_add(&search->batch, key);
    return lookup_is_full(search->scope, &search->batch) ? examine_batch(search, err) : 0;
}

/*
 * Once the run has failed many times over, a second look at each row would change no verdict and
 * double the cost. It is skipped where the fetch has already seen all that it would.
 */
static bool needs_no_lookup(const struct search *search, const struct key_entry *entry)
{
    if (findings_drift(search->findings) < DENSE_DRIFT || search->rechecks_left ||
        (search->listener && search->listener->values))
        return false;
    const struct scope *scope = search->scope;
    return !scope->timestamp || scope->timestamp < scope->fields + scope->pairing->key_count ||
           (entry->rows[DD_SOURCE] == 1 && entry->rows[DD_TARGET] == 1);
}

static int take_suspect(void *context, const struct key_table *table, const struct key_entry *entry,
                        struct dd_error *err)
{
    struct search *search = context;
    const char *key = key_table_key(table, entry);
    if (key_table_find(&search->seen, key))
        return 0;
    if (search->remembers)
        (void)key_table_add(&search->seen, key);
    if (!needs_no_lookup(search, entry))
        return enqueue(search, key, err);
    const enum finding finding = finding_for(entry, (struct horizon){DD_NO_INSTANT, DD_NO_INSTANT});
    return conclude(search, finding, table, entry, NULL, err);
}

static int take_waiting(void *context, const char *key, size_t length, struct dd_error *err)
{
    (void)length;
    struct search *search = context;
    return search->findings->truncated ? 0 : enqueue(search, key, err) < 0 ? -1 : 0;
}

static int recheck(struct search *search, struct dd_error *err)
{
    const int64_t rounds = search->rechecks_left;
    while (search->waiting_count && !search->findings->truncated) {
        struct spool *due DD_CLEANUP(spool_free) = search->waiting;
        search->waiting = spool_new(1);
        search->waiting_count = 0;
        search->rechecks_left--;
        if (reader_pause(search->reader, (double)search->definition->recheck_delay_seconds, err) ||
            spool_each(due, 0, take_waiting, search, err) || examine_batch(search, err) < 0)
            return -1;
    }
    search->rechecks_left = rounds;
    return search->findings->truncated ? STOP : 0;
}

static bool parts_keys(const struct region *regions)
{
    for (; regions; regions = regions->next)
        if (regions->layout.kind == LAYOUT_RANGES && !regions->layout.axis->rule.whole)
            return true;
    return false;
}

/* Small rounds are free only where each goes through an index and no key spans two. */
static int64_t round_ceiling(const struct scope *scope, const struct region *regions)
{
    for (const struct region *region = regions; region; region = region->next)
        if (region->count && (!selection_is_indexed(scope, &region->layout, DD_SOURCE) ||
                              !selection_is_indexed(scope, &region->layout, DD_TARGET)))
            return INT64_MAX;
    return parts_keys(regions) ? INT64_MAX
                               : IN_MEMORY_CELLS / (int64_t)scope->pairing->compared_count + 1;
}

/* With a limit, rounds start small and grow, so that dense drift stops the search early. */
static int run_rounds(struct search *search, const struct region *regions, struct dd_error *err)
{
    const int64_t limit = search->definition->limit;
    const int64_t ceiling = round_ceiling(search->scope, regions);
    const int64_t all_rows = span_from((struct cursor){regions, 0}, INT64_MAX).rows;
    struct progress *progress = search->reader->connections->progress;
    struct span round = span_from((struct cursor){regions, 0}, 0);
    int outcome = 0;
    for (int64_t rows = limit ? FIRST_ROUND_ROWS : ceiling; round.to.region && !outcome;
         rows = rows > ceiling / ROUND_GROWTH ? ceiling : rows * ROUND_GROWTH) {
        round = span_from(round.to, rows < ceiling ? rows : ceiling);
        search->remembers = round.to.region && parts_keys(regions);
        outcome = fetch_suspects(search->reader, &round, search->findings->fetched, take_suspect,
                                 search, err);
        if (!outcome)
            outcome = examine_batch(search, err);
        bool enough = limit && findings_drift(search->findings) + search->waiting_count > limit;
        if (!outcome && (enough || !round.to.region))
            outcome = recheck(search, err);
        progress->rows += round.rows;
        progress->fraction = (double)progress->rows / (double)(all_rows + 1);
    }
    return outcome;
}

int search_run(const struct reader *reader, const struct scan *scan,
               const struct listener *listener, struct findings *findings, struct dd_error *err)
{
    const struct dd_definition *definition = reader->scope->definition;
    struct region *regions DD_CLEANUP(regions_free) = NULL;
    if (regions_find(reader, scan, &regions, err))
        return -1;
    struct search search = {
        .reader = reader,
        .scope = reader->scope,
        .definition = definition,
        .listener = listener,
        .findings = findings,
        .batch.width = reader->scope->pairing->compared_count - reader->scope->pairing->key_count,
        .waiting = spool_new(1),
        .rechecks_left = definition->strict ? 0 : definition->recheck_rounds,
    };
    progress_begin(reader->connections->progress, "searching");
    int outcome = run_rounds(&search, regions, err);
    progress_end(reader->connections->progress);
    key_table_free(&search.batch);
    key_table_free(&search.seen);
    spool_free(&search.waiting);
    return outcome < 0 ? -1 : 0;
}

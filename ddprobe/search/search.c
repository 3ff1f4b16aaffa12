#include "ddprobe/search/search.h"

#include <string.h>

#include "ddprobe/scan/buckets.h"
#include "ddprobe/scan/lanes.h"
#include "ddprobe/search/fetch.h"
#include "ddprobe/search/lookup.h"
#include "ddprobe/search/sighting.h"
#include "ddprobe/search/spool.h"

enum {
    FIRST_ROUND_ROWS = 16384,
    ROUND_GROWTH = 8,
    IN_MEMORY_CELLS = 300000, /* rows times columns, in a round that needs no temporary file */
    DENSE_DRIFT = 2000,
    STOP = 1,
};

struct search {
    struct comparison *comparison;
    const struct dd_definition *definition;
    struct row_printer *printer;
    struct search_totals *totals;

    struct keyring batch;  /* suspects that await their look-up */
    struct spool *waiting; /* the keys that await a recheck */
    int64_t waiting_count;
    int64_t rechecks_left;
    /* Buckets of time can part a key's rows, so that it turns up in two rounds. */
    struct keyring seen;
    bool remembers;
};

int64_t search_drift(const struct search_totals *totals)
{
    int64_t drift = 0;
    for (enum finding finding = 0; finding < FINDING_COUNT; finding++)
        drift += finding_is_lag(finding) ? 0 : totals->found[finding];
    return drift;
}

static int conclude(struct search *search, const struct difference *difference,
                    struct dd_error *err)
{
    const int64_t limit = search->definition->limit;
    if (finding_is_lag(difference->finding)) {
        search->totals->found[difference->finding] += !search->definition->strict;
        return 0;
    }
    if (limit && search_drift(search->totals) == limit) {
        search->totals->truncated = true;
        return STOP;
    }
    search->totals->found[difference->finding]++;
    return search->printer ? row_printer_add(search->printer, difference, err) : 0;
}

static int judge_batch(struct search *search, json_t *const *values, struct dd_error *err)
{
    const struct keyring *batch = &search->batch;
    const struct horizon horizon = {
        search->definition->strict ? DD_NO_INSTANT : search->comparison->cutoff,
        comparison_present(),
    };
    int outcome = 0;
    for (size_t i = 0; i < batch->count && !outcome; i++) {
        const struct keyed *entry = &batch->entries[i];
        const char *key = keyring_key(batch, entry);
        const struct difference difference = {finding_for(entry, horizon), batch, entry, values};
        if (search->rechecks_left && !finding_is_lag(difference.finding) &&
            !keyed_is_repeated(entry)) {
            outcome = spool_add(search->waiting, 0, key, strlen(key) + 1, err);
            search->waiting_count++;
        } else {
            outcome = conclude(search, &difference, err);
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
    json_t *const *values = search->printer && search->printer->values ? both : NULL;
    int outcome =
        lookup_run(search->comparison, &search->batch, values, search->totals->fetched, err);
    if (!outcome)
        outcome = judge_batch(search, values, err);
    keyring_clear(&search->batch);
    return outcome;
}

static int enqueue(struct search *search, const char *key, struct dd_error *err)
{
    (void)keyring_add(&search->batch, key);
    return lookup_is_full(search->comparison, &search->batch) ? examine_batch(search, err) : 0;
}

/*
 * Once the run has failed many times over, a second look at each row would change no verdict and
 * double the cost. It is skipped where the fetch has already seen all that it would.
 */
static bool needs_no_lookup(const struct search *search, const struct keyed *entry)
{
    if (search_drift(search->totals) < DENSE_DRIFT || search->rechecks_left ||
        (search->printer && search->printer->values))
        return false;
    const struct comparison *comparison = search->comparison;
    return !comparison->timestamp ||
           comparison->timestamp < comparison->fields + comparison->key_count ||
           (entry->rows[DD_SOURCE] == 1 && entry->rows[DD_TARGET] == 1);
}

static int take_suspect(void *context, const struct keyring *keyring, const struct keyed *entry,
                        struct dd_error *err)
{
    struct search *search = context;
    const char *key = keyring_key(keyring, entry);
    if (keyring_find(&search->seen, key))
        return 0;
    if (search->remembers)
        (void)keyring_add(&search->seen, key);
    if (!needs_no_lookup(search, entry))
        return enqueue(search, key, err);
    const enum finding finding = finding_for(entry, (struct horizon){DD_NO_INSTANT, DD_NO_INSTANT});
    return conclude(search, &(struct difference){finding, keyring, entry, NULL}, err);
}

static int take_waiting(void *context, const char *key, size_t length, struct dd_error *err)
{
    (void)length;
    struct search *search = context;
    return search->totals->truncated ? 0 : enqueue(search, key, err) < 0 ? -1 : 0;
}

static int recheck(struct search *search, struct dd_error *err)
{
    const int64_t rounds = search->rechecks_left;
    while (search->waiting_count && !search->totals->truncated) {
        struct spool *due DD_CLEANUP(spool_free) = search->waiting;
        search->waiting = spool_new(1);
        search->waiting_count = 0;
        search->rechecks_left--;
        if (lanes_pause(search->comparison, search->definition->recheck_delay_seconds, err) ||
            spool_each(due, 0, take_waiting, search, err) || examine_batch(search, err) < 0)
            return -1;
    }
    search->rechecks_left = rounds;
    return search->totals->truncated ? STOP : 0;
}

static bool parts_keys(const struct area *areas)
{
    for (; areas; areas = areas->next)
        if (areas->grid.kind == GRID_RANGES && !areas->grid.axis->rule.whole)
            return true;
    return false;
}

/* Small rounds are free only where each goes through an index and no key spans two. */
static int64_t round_ceiling(const struct comparison *comparison, const struct area *areas)
{
    for (const struct area *area = areas; area; area = area->next)
        if (area->count && (!buckets_are_indexed(comparison, &area->grid, DD_SOURCE) ||
                            !buckets_are_indexed(comparison, &area->grid, DD_TARGET)))
            return INT64_MAX;
    return parts_keys(areas) ? INT64_MAX
                             : IN_MEMORY_CELLS / (int64_t)comparison->compared_count + 1;
}

/* With a limit, rounds start small and grow, so that dense drift stops the search early. */
static int run_rounds(struct search *search, const struct area *areas, struct dd_error *err)
{
    const int64_t limit = search->definition->limit;
    const int64_t ceiling = round_ceiling(search->comparison, areas);
    const int64_t all_rows = stretch_from((struct cursor){areas, 0}, INT64_MAX).rows;
    struct progress *progress = search->comparison->progress;
    struct stretch round = stretch_from((struct cursor){areas, 0}, 0);
    int outcome = 0;
    for (int64_t rows = limit ? FIRST_ROUND_ROWS : ceiling; round.to.area && !outcome;
         rows = rows > ceiling / ROUND_GROWTH ? ceiling : rows * ROUND_GROWTH) {
        round = stretch_from(round.to, rows < ceiling ? rows : ceiling);
        search->remembers = round.to.area && parts_keys(areas);
        outcome = fetch_suspects(search->comparison, &round, search->totals->fetched, take_suspect,
                                 search, err);
        if (!outcome)
            outcome = examine_batch(search, err);
        bool enough = limit && search_drift(search->totals) + search->waiting_count > limit;
        if (!outcome && (enough || !round.to.area))
            outcome = recheck(search, err);
        progress->rows += round.rows;
        progress->fraction = (double)progress->rows / (double)(all_rows + 1);
    }
    return outcome;
}

int search_run(struct comparison *comparison, const struct scan *scan, struct row_printer *printer,
               struct search_totals *totals, struct dd_error *err)
{
    const struct dd_definition *definition = &comparison->job->definition;
    struct area *areas DD_CLEANUP(areas_free) = NULL;
    if (areas_find(comparison, scan, &areas, err))
        return -1;
    struct search search = {
        comparison,
        definition,
        printer,
        totals,
        .batch.width = sighting_width(comparison),
        .waiting = spool_new(1),
        .rechecks_left = definition->strict ? 0 : definition->recheck_rounds,
    };
    progress_begin(comparison->progress, "searching");
    int outcome = run_rounds(&search, areas, err);
    progress_end(comparison->progress);
    keyring_free(&search.batch);
    keyring_free(&search.seen);
    spool_free(&search.waiting);
    return outcome < 0 ? -1 : 0;
}

#include "ddprobe/scan/scan.h"

#include <stdlib.h>

#include "ddprobe/scan/chunks.h"
#include "ddprobe/scan/lanes.h"

struct lane_work {
    struct tally *tally;
    int64_t chunk_size, rows_found;
    double chunk_fraction;
};

struct side_work {
    struct chunker chunker;
    const struct lane *surveyor; /* the lane that is finding the next border, if any */
    char *border;
    double fraction_done;
    struct lane_work lanes[LANES_LIMIT];
};

struct pass {
    struct scan *scan;
    struct comparison *comparison;
    struct side_work side[DD_SIDES];
};

void scan_prepare(struct scan *scan, const struct comparison *comparison)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        scan->tally[side] = (struct tally){comparison, &scan->grid, side, scan->digests,
                                           .key_checks = scan->key_checks};
        tally_init(&scan->tally[side]);
    }
}

void scan_free(struct scan *scan)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        tally_free(&scan->tally[side]);
        free(scan->within[side]);
    }
}

bool scan_differs_at(const struct scan *scan, size_t slot)
{
    const struct bucket *source = &scan->tally[DD_SOURCE].buckets[slot];
    const struct bucket *target = &scan->tally[DD_TARGET].buckets[slot];
    return source->rows != target->rows || source->digest != target->digest;
}

int64_t scan_rows_at(const struct scan *scan, size_t slot)
{
    int64_t source = scan->tally[DD_SOURCE].buckets[slot].rows;
    int64_t target = scan->tally[DD_TARGET].buckets[slot].rows;
    return source > target ? source : target;
}

static bool chunks_remain(void *context, enum dd_side side)
{
    const struct pass *pass = context;
    return !pass->side[side].chunker.done;
}

static int take_bucket(void *context, const char *const *cells, struct dd_error *err)
{
    struct lane_work *work = context;
    return tally_add(work->tally, cells, &work->rows_found, err);
}

static void send_chunk(struct pass *pass, const struct lane *lane)
{
    struct side_work *work = &pass->side[lane->side];
    struct tally *tally = &pass->scan->tally[lane->side];
    const double fraction_before = work->chunker.fraction;
    const struct chunk chunk = chunker_next(&work->chunker, lane->session, work->border);
    struct lane_work *own = &work->lanes[lane->number];
    *own = (struct lane_work){tally, own->chunk_size, 0, work->chunker.fraction - fraction_before};

    dd_auto_free char *sql = tally_query(tally, pass->scan->within[lane->side], &chunk);
    free(chunk.condition);
    dd_session_send(lane->session,
                    &(struct dd_query){sql, tally_width(tally), take_bucket, .context = own});
}

static int take_border(void *context, const char *const *cells, struct dd_error *err)
{
    (void)err;
    struct side_work *work = context;
    free(work->border);
    work->border = cells[0] ? dd_strdup(cells[0]) : NULL;
    return 0;
}

static void start_chunk(void *context, struct lane *lane)
{
    struct pass *pass = context;
    struct side_work *work = &pass->side[lane->side];
    if (work->surveyor)
        return;
    work->lanes[lane->number].chunk_size = work->chunker.size;
    dd_auto_free char *survey = chunker_border_query(&work->chunker);
    if (!survey) {
        send_chunk(pass, lane);
        return;
    }
    free(work->border);
    work->border = NULL;
    work->surveyor = lane;
    dd_session_send(lane->session, &(struct dd_query){survey, 1, take_border, .context = work});
}

/* The slower side sets the pace. */
static void show_progress(const struct pass *pass)
{
    const struct side_work *work = pass->side;
    bool source_is_done = work[DD_SOURCE].chunker.done;
    enum dd_side side =
        work[DD_TARGET].fraction_done > 0 &&
                (source_is_done || work[DD_TARGET].fraction_done < work[DD_SOURCE].fraction_done)
            ? DD_TARGET
            : DD_SOURCE;
    struct tally *tally = &pass->scan->tally[side];
    (void)pthread_mutex_lock(&tally->lock);
    pass->comparison->progress->rows = tally->total.rows;
    (void)pthread_mutex_unlock(&tally->lock);
    pass->comparison->progress->fraction = work[side].fraction_done;
}

static void finish_chunk(void *context, struct lane *lane, double seconds)
{
    struct pass *pass = context;
    struct side_work *work = &pass->side[lane->side];
    pass->scan->tally[lane->side].seconds += seconds;
    if (work->surveyor == lane) {
        work->surveyor = NULL;
        send_chunk(pass, lane);
        return;
    }
    const struct lane_work *own = &work->lanes[lane->number];
    chunker_learn(&work->chunker, own->chunk_size, own->rows_found, seconds);
    work->fraction_done += own->chunk_fraction;
    show_progress(pass);
}

int scan_run(struct scan *scan, struct comparison *comparison, struct dd_error *err)
{
    struct pass pass = {.scan = scan, .comparison = comparison};
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        chunker_init(&pass.side[side].chunker, comparison, side, &scan->grid, scan->expected_rows);
    progress_begin(comparison->progress, "scanning");
    int failed = lanes_run(comparison,
                           &(struct errands){chunks_remain, start_chunk, finish_chunk, &pass}, err);
    progress_end(comparison->progress);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        chunker_free(&pass.side[side].chunker);
        free(pass.side[side].border);
    }
    return failed;
}

/*
 * Each part starts where the one before it ended, so that when one ends open, they have covered the
 * whole axis. A part that passed in an earlier run is taken in its turn, and the part before it
 * stops short of it. If the table now has another axis, it is compared again from its start.
 */
#include "ddprobe/parts.h"

#include "ddprobe/diff/finding.h"
#include "ddprobe/output/merge.h"
#include "ddprobe/output/text.h"
#include "libcommon/core/json.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/settings/settings.h"

/* These records were checked when they were made or read. */
static struct dd_part part_of(const json_t *result)
{
    struct dd_part part;
    return dd_part_read(result, &part, &(struct dd_error){0}) ? DD_WHOLE_TABLE : part;
}

/* The earlier result that starts the turn's part, or else NULL; then that stops at the next one. */
static json_t *take_passed(const json_t *passed, struct dd_part *next)
{
    next->to = DD_OPEN_END;
    dd_json_each(passed, result) {
        const struct dd_part part = part_of(result);
        if (!dd_part_is_whole(&part) && !dd_text_is(part.axis, next->axis))
            continue;
        if (part.from == next->from) {
            json_t *taken = json_copy(result);
            dd_json_set_text(taken, "resumed_from", dd_json_text(result, "started_at"));
            return taken;
        }
        if (part.from > next->from && part.from < next->to)
            next->to = part.from;
    }
    return NULL;
}

static void print_part(const json_t *result)
{
    json_auto_t *record = json_copy((json_t *)result);
    dd_json_set_text(record, "kind", "part");
    dd_json_remove(record, "run_id");
    dd_hide_passwords(record);
    report(record);
}

static int64_t drift_in(const json_t *result)
{
    int64_t rows = 0;
    for (enum finding finding = FOUND_MISSING; finding <= FOUND_DUPLICATE; finding++)
        rows += dd_json_integer(json_object_get(result, "rows"), finding_names[finding], 0);
    return rows;
}

json_t *parts_compare(part_comparer *compare, void *context, const json_t *passed)
{
    struct merge merge DD_CLEANUP(merge_free) = {0};
    struct turn turn = {.part = DD_WHOLE_TABLE};
    json_auto_t *previous = json_incref(json_array_get(passed, 0));
    turn.part.axis = part_of(previous).axis;
    for (bool restarted = false;;) {
        json_auto_t *result = take_passed(passed, &turn.part);
        if (!result)
            result = compare(context, &turn);
        const struct dd_part part = part_of(result);
        if (dd_part_is_whole(&part) && (dd_status_of(result) != DD_ERROR || !merge.parts))
            return json_incref(result);
        if (dd_part_is_whole(&part))
            return merge_cut_short(&merge, dd_json_text(result, "reason"), result);

        /* The table was altered, and this is the first part of another axis. */
        if (merge.parts && !dd_text_is(part.axis, turn.part.axis)) {
            if (restarted)
                return merge_cut_short(&merge, "the table's columns keep changing", NULL);
            restarted = true;
            merge_free(&merge);
        }
        print_part(result);
        merge_add(&merge, result);
        if (part.to == DD_OPEN_END)
            return merge_result(&merge);
        if (dd_stop_signal() || dd_output_broken())
            return merge_cut_short(&merge, "interrupted", NULL);
        if (dd_json_text(result, "outage"))
            return merge_cut_short(&merge, dd_json_text(result, "reason"), result);
        turn.part = (struct dd_part){.axis = part.axis, .from = part.to, .rows = part.rows};
        turn.found += drift_in(result);
        json_decref(previous); /* It lent the axis. */
        previous = json_incref(result);
    }
}

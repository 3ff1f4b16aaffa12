/*
 * Suspects that are waiting are looked up again: so many times under --recheck, or until their time
 * is up under --settle.
 *
 * A doubted excuse stands only if the key's bucket, read again, bears it out. If it does not, the
 * suspect waits and is looked up once more, and in the end it is drift. A row that is its own key
 * cannot be borne out, since an update would look just the same. It is left unjudged.
 */
#include "ddprobe/compare/followup.h"

#include <math.h>
#include <string.h>

#include "ddprobe/diff/fetch.h"
#include "ddprobe/scan/reader.h"

static int recheck(struct suspects *suspects, struct dd_error *err)
{
    const double delay = (double)suspects->scope->definition->recheck_delay_seconds;
    const int64_t rounds = suspects->rechecks_left;
    int outcome = 0;
    while (suspects->waiting.count && !outcome) {
        suspects->rechecks_left--;
        outcome =
            reader_pause(&suspects->looker, delay, err) ? -1 : suspects_look_again(suspects, err);
    }
    suspects->rechecks_left = rounds;
    return outcome;
}

/* Polls grow rarer. Each may be a pass over the table, or a bill, and then they grow much rarer. */
static double next_pause(const struct suspects *suspects, double last)
{
    if (scope_bills_scans(suspects->scope))
        return last > 0 ? INFINITY : suspects->settle_seconds / 4;
    if (!lookup_is_indexed(suspects->scope))
        return fmax(fmax(2 * last, 0.25), 10 * suspects->look_seconds);
    return fmax(fmin(fmax(1.5 * last, 0.1), 1), suspects->look_seconds);
}

static int settle(struct suspects *suspects, struct dd_error *err)
{
    int outcome = 0;
    while (suspects->waiting.count && !outcome) {
        suspects->pause = next_pause(suspects, suspects->pause);
        const double seconds = fmax(fmin(suspects->pause, suspects->last_expiry - dd_clock()), 0);
        outcome =
            reader_pause(&suspects->looker, seconds, err) ? -1 : suspects_look_again(suspects, err);
    }
    return outcome;
}

/* When those that wait could exceed the limit, judging them now may spare the other rounds. */
int follow_up_round(struct suspects *suspects, struct dd_error *err)
{
    const int64_t limit = suspects->scope->definition->limit;
    const int outcome = suspects_look_up_due(suspects, err);
    if (outcome || !limit ||
        findings_drift(suspects->search->findings) + suspects->waiting.count <= limit)
        return outcome;
    if (suspects->settle_seconds == 0)
        return recheck(suspects, err);
    if (dd_clock() < suspects->first_expiry)
        return 0;
    suspects->first_expiry = suspects->last_expiry;
    return suspects_look_again(suspects, err);
}

/* Judges a suspect by what the fetch saw, since nothing after that can be believed. */
static int judge_as_fetched(struct suspects *suspects, const struct match *match,
                            struct dd_error *err)
{
    const struct suspect *suspect = match->note;
    struct match fetched = {.key = match->key, .changed = match->changed, .note = match->note};
    memcpy(fetched.version, suspect->fetched, sizeof fetched.version);
    const bool in_flight = is_in_flight(fetched.version, suspects->horizon);
    return suspects_judge(suspects, &fetched,
                          in_flight ? FOUND_IN_FLIGHT : drift_between(fetched.version, false), err);
}

/*
 * The key must be as absent from its bucket as the look-up said. The bucket must also have shrunk
 * by as much, or the row might live on under another key. Rows that arrived meanwhile explain a
 * fuller bucket if both sides hold the same ones, or if the copy has been seen to follow.
 */
static bool is_borne_out(const struct suspects *suspects, const struct match *reread,
                         enum dd_side side)
{
    const struct suspect *suspect = reread->note;
    const struct mismatch *mismatch = suspect->mismatch[side];
    if (!suspect_lost_rows(suspect, side))
        return true;
    const struct account *accounts = mismatch->side;
    if (accounts[side].wanted || reread->version[side].rows > suspect->last[side].rows)
        return false;
    return accounts[side].fetched <= mismatch->allowed[side] || suspects->copy_is_live ||
           (accounts[DD_SOURCE].fetched == accounts[DD_TARGET].fetched &&
            accounts[DD_SOURCE].sum == accounts[DD_TARGET].sum);
}

/* A match_visitor for a doubted suspect whose bucket has been read again. */
static int take_reread(void *context, const struct match *reread, struct dd_error *err)
{
    struct suspects *suspects = context;
    const struct suspect *suspect = reread->note;
    if (is_borne_out(suspects, reread, DD_SOURCE) && is_borne_out(suspects, reread, DD_TARGET)) {
        struct match last = *reread;
        memcpy(last.version, suspect->last, sizeof last.version);
        return suspects_judge(suspects, &last, suspect->excuse, err);
    }
    if (suspects->confirmations_left > 0 || suspects->looked_at < suspect->expiry)
        return suspects_put(suspects, &suspects->waiting, reread, err);
    if (!reread->agrees && !is_in_flight(reread->version, suspects->horizon))
        return suspects_judge(suspects, reread, drift_between(reread->version, false), err);
    return judge_as_fetched(suspects, reread, err);
}

static int want_buckets(void *context, const char *key, const void *note, size_t size,
                        struct dd_error *err)
{
    (void)context, (void)key, (void)size, (void)err;
    struct suspect suspect;
    memcpy(&suspect, note, sizeof suspect);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        struct mismatch *mismatch =
            suspect_lost_rows(&suspect, side) ? suspect.mismatch[side] : NULL;
        for (enum dd_side each = 0; mismatch && each < DD_SIDES; each++) {
            mismatch->side[each].wanted = true;
            mismatch->side[each].expected = mismatch->allowed[each];
        }
    }
    return 0;
}

/*
 * A bucket that has lost its last row reads just as it would through a connector that has stopped
 * giving rows. A count always has one, and this one reads nothing.
 */
static int check_still_answering(const struct reader *reader, struct dd_error *err)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        struct dd_session *session = reader->connections->each[side].session;
        dd_auto_free char *sql =
            dd_format("SELECT COUNT(*) FROM %s WHERE 1 = 0", reader->scope->side[side].table->sql);
        dd_auto_free char *count = NULL;
        if (dd_session_row(session, sql, &count, 1, err))
            return -1;
        if (!count)
            return dd_fail(err, "%s: the connector has stopped returning rows", session->label);
    }
    return 0;
}

static int confirm_doubted(struct suspects *suspects, struct region *regions, struct dd_error *err)
{
    const struct reader *reader = suspects->search->reader;
    struct noted_keys doubted DD_CLEANUP(noted_keys_free) = noted_keys_take(&suspects->doubted);
    struct matcher *matcher DD_CLEANUP(matcher_free) =
        noted_keys_matcher(&doubted, reader, suspects->value_limit, err);
    if (!matcher || noted_keys_each(&doubted, want_buckets, NULL, err) ||
        fetch_wanted(reader, regions, true, matcher, err) || check_still_answering(reader, err))
        return -1;
    suspects->confirmations_left--;
    const int outcome = matcher_each(matcher, take_reread, suspects, err);
    if (outcome || !suspects->waiting.count || suspects->settle_seconds > 0 ||
        suspects->rechecks_left)
        return outcome;
    return suspects_look_again(suspects, err);
}

/*
 * A match_visitor for a doubted row that is its own key. Its stamp can still excuse it. Else it is
 * drift only when no rescan is left to clear it up, and the other side shows no sign of following.
 */
static int take_vanished(void *context, const struct match *match, struct dd_error *err)
{
    struct suspects *suspects = context;
    const struct search *search = suspects->search;
    const struct suspect *suspect = match->note;
    const bool is_drift =
        search->is_last && !(search->moved[DD_SOURCE] && search->moved[DD_TARGET]);
    return is_drift || is_in_flight(suspect->fetched, suspects->horizon)
               ? judge_as_fetched(suspects, match, err)
               : 0;
}

static int wait_for_copy(struct suspects *suspects, struct dd_error *err)
{
    return suspects->settle_seconds > 0 ? settle(suspects, err) : recheck(suspects, err);
}

int follow_up_all(struct suspects *suspects, struct region *regions, struct dd_error *err)
{
    struct search *search = suspects->search;
    int outcome = wait_for_copy(suspects, err);
    while (!search->key_is_row && suspects->doubted.count && !outcome) {
        outcome = confirm_doubted(suspects, regions, err);
        if (!outcome)
            outcome = wait_for_copy(suspects, err);
    }
    if (search->deadline == 0)
        search->deadline = suspects->last_expiry;
    if (outcome || !suspects->doubted.count)
        return outcome;
    struct matcher *vanished DD_CLEANUP(matcher_free) =
        noted_keys_matcher(&suspects->doubted, search->reader, 0, err);
    return vanished ? matcher_each(vanished, take_vanished, suspects, err) : -1;
}

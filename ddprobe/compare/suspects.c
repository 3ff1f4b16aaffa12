/*
 * A suspect is first *due* for a look-up on both sides. If the look-up excuses it, or there is no
 * reason to wait, it is judged. Else it is *waiting*, and is due again after a pause.
 *
 * A look-up that finds fewer rows than the fetch did may have met a delete, or may have missed a
 * row: through a stale index, a wrong literal or a mute connector. So an excuse that rests on such
 * a look-up is *doubted*. followup.c deals with those that are waiting or doubted.
 */
#include "ddprobe/compare/suspects.h"

#include <inttypes.h>
#include <string.h>

#include "ddprobe/compare/replica.h"

enum {
    STOP = 1,
    DENSE_DRIFT = 2000,
    CONFIRMATIONS_LIMIT = 3,
    EXCUSED_TO_REMEMBER = 50000,
};

static size_t value_limit_for(const struct listener *listener, const struct pairing *pairing)
{
    if (!listener || !listener->values)
        return 0;
    return listener->whole_values ? SIZE_MAX : wire_display_limit(pairing->compared_count);
}

struct suspects suspects_make(struct search *search)
{
    const struct scope *scope = search->reader->scope;
    const struct dd_definition *definition = scope->definition;
    const bool settles = !definition->strict && definition->settle_seconds;
    const size_t width = scope->pairing->compared_count - scope->pairing->key_count;
    struct suspects suspects = {
        .search = search,
        .scope = scope,
        .looker = *search->reader,
        .note_size = sizeof(struct suspect) + settles * width * sizeof(struct settling_column),
        .value_limit = value_limit_for(search->listener, scope->pairing),
        .settle_seconds = settles ? (double)definition->settle_seconds : 0,
        .horizon = NO_HORIZON,
        .rechecks_left = definition->strict || settles ? 0 : definition->recheck_rounds,
        .confirmations_left = CONFIRMATIONS_LIMIT,
        .asks_replica = true,
    };
    if (search->witness)
        suspects.looker.digest = DIGEST_PORTABLE;
    return suspects;
}

void suspects_free(struct suspects *suspects)
{
    noted_keys_free(&suspects->due);
    noted_keys_free(&suspects->waiting);
    noted_keys_free(&suspects->doubted);
    key_table_free(&suspects->judged);
}

int suspects_put(const struct suspects *suspects, struct noted_keys *list,
                 const struct match *match, struct dd_error *err)
{
    return noted_keys_add(list, match->key, match->note, suspects->note_size, err);
}

/* Drift is always remembered, and the limit bounds it. An excuse counted twice does little harm. */
static bool was_judged(struct suspects *suspects, const char *key, enum finding finding)
{
    if (!suspects->may_repeat)
        return false;
    dd_auto_free char *hash = dd_format("%" PRIx64, key_hash(key));
    const bool known = key_table_has(&suspects->judged, hash);
    if (!known && (!finding_is_lag(finding) || suspects->judged.count < EXCUSED_TO_REMEMBER))
        (void)key_table_add(&suspects->judged, hash);
    return known;
}

int suspects_judge(struct suspects *suspects, const struct match *match, enum finding finding,
                   struct dd_error *err)
{
    const struct search *search = suspects->search;
    const struct suspect *suspect = match->note;
    struct findings *findings = search->findings;
    struct difference difference = {
        .finding = finding,
        .pairing = suspects->scope->pairing,
        .key = match->key,
        .changed = match->changed,
        .version = {match->version[DD_SOURCE], match->version[DD_TARGET]},
    };
    for (enum dd_side side = 0; suspects->value_limit && side < DD_SIDES; side++)
        difference.values[side] = match->values[side];
    if (was_judged(suspects, match->key, finding)) {
        findings->suspects--;
        return 0;
    }
    const struct witness *witness = finding == FOUND_RECONCILED ? NULL : search->witness;
    if (witness && witness->see(witness->context, &difference) != finding_is_lag(finding))
        difference.finding =
            finding_is_lag(finding) ? drift_between(match->version, false) : FOUND_IN_FLIGHT;

    if (finding_is_lag(difference.finding)) {
        findings->found[difference.finding]++;
        if (suspect->copy_time != DD_NO_INSTANT && (findings->oldest_excused == DD_NO_INSTANT ||
                                                    suspect->copy_time < findings->oldest_excused))
            findings->oldest_excused = suspect->copy_time;
        return 0;
    }
    const int64_t limit = suspects->scope->definition->limit;
    if (limit && findings_drift(findings) == limit) {
        findings->truncated = true;
        return STOP;
    }
    findings->found[difference.finding]++;
    const struct listener *listener = search->listener;
    return listener ? listener->hear(listener->context, &difference, err) : 0;
}

/* Rows that are their own key may well be repeated. Any other repeated key is never excused. */
static bool is_duplicated(const struct suspects *suspects, const struct match *match)
{
    return !suspects->search->key_is_row && key_is_repeated(match->version);
}

static enum finding finding_for(struct suspects *suspects, const struct match *look)
{
    struct suspect *suspect = look->note;
    const bool has_caught_up =
        look->agrees || (suspects->settle_seconds > 0 &&
                         settling_see(&suspect->settling, suspect->columns,
                                      suspects->scope->pairing, suspect->fetched, look));
    if (has_caught_up && !is_duplicated(suspects, look)) {
        suspects->copy_is_live |= look->version[DD_TARGET].rows > 0;
        return FOUND_RECONCILED;
    }
    return is_in_flight(look->version, suspects->horizon)
               ? FOUND_IN_FLIGHT
               : drift_between(look->version, look->agrees);
}

bool suspect_lost_rows(const struct suspect *suspect, enum dd_side side)
{
    return suspect->last[side].rows < suspect->fetched[side].rows;
}

static int doubt(struct suspects *suspects, const struct match *look, enum finding excuse,
                 struct dd_error *err)
{
    struct suspect *suspect = look->note;
    suspect->excuse = excuse;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        struct mismatch *mismatch = suspect->mismatch[side];
        if (!mismatch || !suspect_lost_rows(suspect, side))
            continue;
        suspects->search->moved[side] = true;
        if (!suspect->counted_gone[side])
            mismatch->allowed[side] -= suspect->fetched[side].rows - suspect->last[side].rows;
        suspect->counted_gone[side] = true;
    }
    return suspects_put(suspects, &suspects->doubted, look, err);
}

/* Each suspect is watched for the whole time from its first look-up, but a rescan adds no time. */
static void start_watch(struct suspects *suspects, struct suspect *suspect)
{
    const double deadline = suspects->search->deadline;
    const double began = suspects->looked_at + suspects->look_seconds;
    suspect->expiry = deadline > 0 ? deadline : began + suspects->settle_seconds;
    suspects->last_expiry = suspect->expiry;
    if (suspects->first_expiry == 0)
        suspects->first_expiry = suspect->expiry;
}

/* A match_visitor for the answer to a look-up. */
static int take_look(void *context, const struct match *look, struct dd_error *err)
{
    struct suspects *suspects = context;
    struct suspect *suspect = look->note;
    memcpy(suspect->last, look->version, sizeof suspect->last);
    if (suspect->copy_time == DD_NO_INSTANT && !look->agrees)
        suspect->copy_time = look->version[DD_TARGET].time;
    if (suspects->settle_seconds > 0 && suspect->expiry == 0)
        start_watch(suspects, suspect);

    const enum finding finding = finding_for(suspects, look);
    if (finding_is_lag(finding) &&
        (suspect_lost_rows(suspect, DD_SOURCE) || suspect_lost_rows(suspect, DD_TARGET)))
        return doubt(suspects, look, finding, err);
    if (finding_is_lag(finding) || is_duplicated(suspects, look))
        return suspects_judge(suspects, look, finding, err);
    if (suspects->rechecks_left || suspects->looked_at < suspect->expiry)
        return suspects_put(suspects, &suspects->waiting, look, err);
    if (suspects->search->deadline > 0) /* It was watched too briefly to be called drift. */
        return suspects_put(suspects, &suspects->doubted, look, err);
    return suspects_judge(suspects, look, finding, err);
}

/* Under --settle no stamp is an excuse: the copy must be seen to move. */
static int find_horizon(struct suspects *suspects, struct dd_error *err)
{
    const struct scope *scope = suspects->scope;
    if (!scope->timestamp || scope->definition->strict || suspects->settle_seconds > 0)
        return 0;
    struct replica replica = {.replayed_through = DD_NO_INSTANT};
    if (suspects->asks_replica &&
        replica_look(suspects->looker.connections->each[DD_SOURCE].session, &replica, err))
        return -1;
    suspects->asks_replica = replica.replayed_through != DD_NO_INSTANT;
    suspects->horizon.cutoff = scope->cutoff;
    suspects->horizon.replayed = replica.replayed_through;
    return 0;
}

int suspects_look_up_due(struct suspects *suspects, struct dd_error *err)
{
    struct noted_keys due DD_CLEANUP(noted_keys_free) = noted_keys_take(&suspects->due);
    if (!due.count)
        return 0;
    suspects->looked_at = dd_clock();
    struct matcher *matcher DD_CLEANUP(matcher_free) =
        noted_keys_matcher(&due, &suspects->looker, suspects->value_limit, err);
    if (!matcher || find_horizon(suspects, err) ||
        lookup_run(&suspects->looker, &due, matcher, err))
        return -1;
    suspects->look_seconds = dd_clock() - suspects->looked_at;
    suspects->horizon.present = scope_present();
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        suspects->search->findings->fetched[side] += matcher_rows(matcher, side);
    return matcher_each(matcher, take_look, suspects, err);
}

static int make_due(void *context, const char *key, const void *note, size_t size,
                    struct dd_error *err)
{
    struct suspects *suspects = context;
    if (noted_keys_add(&suspects->due, key, note, size, err))
        return -1;
    return lookup_is_due(suspects->scope, &suspects->due) ? suspects_look_up_due(suspects, err) : 0;
}

int suspects_look_again(struct suspects *suspects, struct dd_error *err)
{
    struct noted_keys waiting DD_CLEANUP(noted_keys_free) = noted_keys_take(&suspects->waiting);
    const int outcome = noted_keys_each(&waiting, make_due, suspects, err);
    return outcome ? outcome : suspects_look_up_due(suspects, err);
}

/*
 * Once the run has failed many times over, a second look at each row would change no verdict and
 * double the cost. It is skipped where the fetch has already seen all that it would.
 */
static bool needs_no_lookup(const struct suspects *suspects, const struct match *match)
{
    const struct pairing *pairing = suspects->scope->pairing;
    if (findings_drift(suspects->search->findings) < DENSE_DRIFT || suspects->rechecks_left ||
        suspects->settle_seconds > 0 || suspects->value_limit || suspects->search->witness ||
        is_in_flight(match->version, suspects->horizon))
        return false;
    return !pairing->timestamp || pairing->timestamp < pairing->pairs + pairing->key_count ||
           (match->version[DD_SOURCE].rows == 1 && match->version[DD_TARGET].rows == 1);
}

int suspects_take(void *context, const struct match *match, struct dd_error *err)
{
    struct suspects *suspects = context;
    struct findings *findings = suspects->search->findings;
    findings->tolerated += match->tolerated;
    if (match->agrees)
        return 0;
    findings->suspects++;
    if (needs_no_lookup(suspects, match))
        return suspects_judge(suspects, match, drift_between(match->version, false), err);
    dd_auto_free struct suspect *suspect = dd_alloc(1, suspects->note_size);
    memcpy(suspect->fetched, match->version, sizeof suspect->fetched);
    memcpy(suspect->mismatch, match->mismatch, sizeof suspect->mismatch);
    suspect->copy_time = match->version[DD_TARGET].time;
    return make_due(suspects, match->key, suspect, suspects->note_size, err);
}

/*
 * The watch gathers evidence and does as lag_judge() says; it decides nothing itself.
 *
 * Each look reads all the suspects by key, on both sides. Its answer is gone through twice: first
 * for signs of life, which settle whether there will be another look, and then to judge each row.
 *
 * A look-up that finds fewer rows than the fetch did may have met a delete, or may have missed a
 * row: through a stale index, a wrong literal or a mute connector. Such a suspect has *vanished*,
 * and its bucket is read again. That disturbs the buckets' accounts, so it waits until every round
 * has been fetched.
 */
#include "ddprobe/compare/watch.h"

#include <string.h>

#include "ddprobe/columns/cures.h"
#include "ddprobe/diff/fetch.h"
#include "ddprobe/scan/reader.h"

enum {
    DENSE_DRIFT = 2000
};

/* The note that is kept with a suspect's key. */
struct suspect {
    struct evidence evidence;
    struct mismatch *mismatch[DD_SIDES]; /* the bucket that each side's row was fetched from */
    bool counted_gone[DD_SIDES];         /* its rows have been taken off that bucket's allowance */
    bool was_looked_up;
    uint64_t bucket_sum[DD_SIDES]; /* at the last recount; 0 before the first */
};

void watch_free(struct watch *watch)
{
    noted_keys_free(&watch->suspects);
    noted_keys_free(&watch->vanished);
    sightings_free(&watch->sightings);
}

static bool listener_wants_values(const struct watch *watch)
{
    return watch->tally->listener && watch->tally->listener->values;
}

static size_t value_limit(const struct watch *watch)
{
    if (listener_wants_values(watch) && watch->tally->listener->whole_values)
        return SIZE_MAX;
    if (listener_wants_values(watch) || watch->may_be_cured)
        return wire_display_limit(watch->tally->pairing->compared_count);
    return 0;
}

/* The tolerances under which the row would agree, or without its values, might. */
static unsigned cures_for(const struct pairing *pairing, const struct match *match)
{
    if (match->agrees || match->version[DD_SOURCE].rows != 1 || match->version[DD_TARGET].rows != 1)
        return 0;
    unsigned cures = ~0U;
    for (size_t i = pairing->key_count; cures && i < pairing->compared_count; i++) {
        if (!match->changed[i])
            continue;
        const struct column_pair *pair = &pairing->pairs[i];
        const size_t at = i - pairing->key_count;
        cures &=
            cures_possible(pair, !match->digests[DD_SOURCE][at] || !match->digests[DD_TARGET][at]);
        if (match->values[DD_SOURCE] && match->values[DD_TARGET])
            cures = cures_of(
                pair,
                (const char *const[]){match->values[DD_SOURCE][i], match->values[DD_TARGET][i]},
                cures);
    }
    return cures;
}

static bool same_version(const struct version *one, const struct version *other)
{
    return one->rows == other->rows && one->digest == other->digest;
}

static void note_age(struct findings *findings, const struct evidence *evidence)
{
    dd_instant stamp = evidence->fetched[DD_TARGET].time;
    if (stamp == DD_NO_INSTANT && !evidence->agrees)
        stamp = evidence->latest[DD_TARGET].time;
    if (stamp != DD_NO_INSTANT &&
        (findings->oldest_excused == DD_NO_INSTANT || stamp < findings->oldest_excused))
        findings->oldest_excused = stamp;
}

static int conclude(struct watch *watch, const struct match *match, const struct evidence *evidence,
                    struct fate fate, struct dd_error *err)
{
    struct findings *findings = watch->tally->findings;
    struct difference difference = {.finding = fate.finding,
                                    .pairing = watch->tally->pairing,
                                    .key = match->key,
                                    .changed = match->changed};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        difference.version[side] = fate.by[side];
        if (listener_wants_values(watch) && same_version(&fate.by[side], &match->version[side]))
            difference.values[side] = match->values[side];
    }
    /* A cure is only guessed at for rows that come after very many that were tried with it. */
    const bool may_name_cure = match->values[DD_SOURCE] || findings_drift(findings) >= DENSE_DRIFT;
    if (fate.finding == FOUND_CHANGED && ~findings->uncured && may_name_cure) {
        difference.cures = cures_for(difference.pairing, match);
        findings->cures_unsure |= !match->values[DD_SOURCE];
    }
    if (fate.finding == FOUND_IN_FLIGHT || fate.finding == FOUND_RECONCILED)
        note_age(findings, evidence);
    const int outcome = tally_add(watch->tally, &difference, err);
    if (outcome || findings->found[FOUND_UNDATED] <= watch->undated_limit)
        return outcome;
    watch->terms.has_ledger = false;
    if (tally_reject_undated(watch->tally, err))
        return -1;
    return findings->truncated ? TALLY_FULL : 0;
}

/*
 * A row that is its own key has no identity: updated, it looks just like one that was deleted, so
 * no recount can bear it out. Unless its stamp excuses it, it is left unjudged for another search.
 */
static int drop_vanished_row(struct watch *watch, const struct match *match, struct dd_error *err)
{
    struct suspect *suspect = match->note;
    struct terms terms = watch->terms;
    terms.watching = false;
    suspect->evidence.recount = RECOUNT_DISAGREES;
    const struct fate fate = lag_judge(&suspect->evidence, &terms);
    if (fate.finding != FOUND_IN_FLIGHT && !watch->is_last)
        return 0;
    return conclude(watch, match, &suspect->evidence, fate, err);
}

static int judge(struct watch *watch, const struct match *match, struct dd_error *err)
{
    struct suspect *suspect = match->note;
    const struct evidence *evidence = &suspect->evidence;
    const struct fate fate = lag_judge(evidence, &watch->terms);
    if (fate.next == FATE_FOUND)
        return conclude(watch, match, evidence, fate, err);
    if (fate.next == FATE_LOOK_AGAIN)
        return noted_keys_add(&watch->suspects, match->key, suspect, sizeof *suspect, err);
    if (watch->terms.key_is_row)
        return drop_vanished_row(watch, match, err);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        if (!lag_lost_rows(evidence, side) || suspect->counted_gone[side])
            continue;
        suspect->mismatch[side]->allowed[side] -=
            evidence->fetched[side].rows - evidence->latest[side].rows;
        suspect->counted_gone[side] = true;
    }
    return noted_keys_add(&watch->vanished, match->key, suspect, sizeof *suspect, err);
}

/* Adds a look at the suspect to its evidence, and says which sides have changed. */
static void observe(struct watch *watch, const struct match *look, bool changed[DD_SIDES])
{
    struct suspect *suspect = look->note;
    struct evidence *evidence = &suspect->evidence;
    /* A row that the fetch did not see may only have been in another window, or bucket of time. */
    const bool may_have_overlooked = !suspect->was_looked_up && watch->tally->pairing->timestamp;
    suspect->was_looked_up = true;
    evidence->agrees = look->agrees;
    evidence->recount = RECOUNT_NOT_MADE;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct version *shown = &look->version[side];
        const struct version *fetched_opposite = &evidence->fetched[DD_SIDES - 1 - side];
        const bool was_overlooked = may_have_overlooked && !evidence->latest[side].rows;
        changed[side] = !same_version(shown, &evidence->latest[side]) && !was_overlooked;
        if (changed[side])
            evidence->changed_at[side] = dd_clock();
        evidence->latest[side] = *shown;
        /* To hold fewer rows than were fetched is partly absence, which needs the recount. */
        if (shown->rows && shown->rows >= evidence->fetched[side].rows &&
            shown->rows >= fetched_opposite->rows)
            evidence->met |=
                same_version(shown, fetched_opposite) ||
                sightings_add(&watch->sightings, side, look->key, shown->rows, shown->digest);
    }
}

/* A pending row is watched only to see its copy move, so nothing else of it is a sign of life. */
static int find_signs(void *context, const struct match *look, struct dd_error *err)
{
    (void)err;
    struct watch *watch = context;
    const struct evidence *evidence = &((struct suspect *)look->note)->evidence;
    bool changed[DD_SIDES];
    observe(watch, look, changed);
    struct terms at_the_end = watch->terms;
    at_the_end.watching = false;
    const struct fate fate = lag_judge(evidence, &at_the_end);
    const bool is_pending = fate.next == FATE_FOUND && fate.finding == FOUND_IN_FLIGHT;
    const bool is_recent = lag_is_recent(look->version[DD_SOURCE].time, &watch->terms) ||
                           lag_is_recent(look->version[DD_TARGET].time, &watch->terms);
    if (changed[DD_TARGET] || evidence->met)
        patience_saw(watch->patience, SIGN_TARGET_CHANGED);
    if (changed[DD_SOURCE] && !is_pending)
        patience_saw(watch->patience, SIGN_SOURCE_CHANGED);
    if (is_recent && !is_pending)
        patience_saw(watch->patience, SIGN_RECENT_STAMP);
    return 0;
}

static int take_look(void *context, const struct match *look, struct dd_error *err)
{
    bool changed[DD_SIDES];
    observe(context, look, changed);
    return judge(context, look, err);
}

static int look(struct watch *watch, const struct reader *reader, struct dd_error *err)
{
    struct noted_keys suspects DD_CLEANUP(noted_keys_free) = noted_keys_take(&watch->suspects);
    struct matcher *matcher DD_CLEANUP(matcher_free) =
        noted_keys_matcher(&suspects, reader, value_limit(watch), err);
    if (!matcher || lookup_run(reader, &suspects, matcher, err))
        return -1;
    /* Only the first look counts as fetching, or the figure would grow with the wait. */
    for (enum dd_side side = 0; side < DD_SIDES && !watch->patience->looks; side++)
        watch->tally->findings->fetched[side] += matcher_rows(matcher, side);

    watch->terms.present = scope_present();
    watch->terms.source_through = watch->patience->source_through;
    watch->terms.lately = patience_lately(watch->patience);
    if (matcher_each(matcher, find_signs, watch, err))
        return -1;
    watch->terms.watching = !patience_is_over(watch->patience);
    return matcher_each(matcher, take_look, watch, err);
}

/*
 * The key must be as absent from its bucket as the look-up said. The bucket must also have shrunk
 * by as much, or the row might live on under another key. Where rows arrive as fast as they go, it
 * will do if the two sides were seen to hold the very same bucket, at whatever moments.
 */
static bool is_borne_out(struct watch *watch, const struct match *reread, enum dd_side lost)
{
    struct suspect *suspect = reread->note;
    const struct mismatch *mismatch = suspect->mismatch[lost];
    const struct account *accounts = mismatch->side;
    if (accounts[lost].wanted || reread->version[lost].rows > suspect->evidence.latest[lost].rows)
        return false;
    if (accounts[lost].fetched <= mismatch->allowed[lost])
        return true;

    dd_auto_free char *name = dd_format("bucket %p", (const void *)mismatch);
    bool met = false;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct account *account = &accounts[side];
        if (account->wanted)
            continue;
        met |= sightings_add(&watch->sightings, side, name, account->fetched, account->sum);
        if (suspect->bucket_sum[side] && suspect->bucket_sum[side] != account->sum) {
            suspect->evidence.changed_at[side] = dd_clock();
            patience_saw(watch->patience,
                         side == DD_SOURCE ? SIGN_SOURCE_CHANGED : SIGN_TARGET_CHANGED);
        }
        suspect->bucket_sum[side] = account->sum;
    }
    return met;
}

static int take_reread(void *context, const struct match *reread, struct dd_error *err)
{
    struct watch *watch = context;
    struct evidence *evidence = &((struct suspect *)reread->note)->evidence;
    evidence->recount = RECOUNT_BEARS_OUT;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (lag_lost_rows(evidence, side) && !is_borne_out(watch, reread, side))
            evidence->recount = RECOUNT_DISAGREES;
    return judge(watch, reread, err);
}

static int want_buckets(void *context, const char *key, const void *note, size_t size,
                        struct dd_error *err)
{
    (void)context, (void)key, (void)size, (void)err;
    struct suspect suspect;
    memcpy(&suspect, note, sizeof suspect);
    for (enum dd_side lost = 0; lost < DD_SIDES; lost++) {
        struct mismatch *mismatch = suspect.mismatch[lost];
        for (enum dd_side side = 0; lag_lost_rows(&suspect.evidence, lost) && side < DD_SIDES;
             side++) {
            mismatch->side[side].wanted = true;
            mismatch->side[side].expected = mismatch->allowed[side];
        }
    }
    return 0;
}

static int recount(struct watch *watch, const struct reader *reader, struct region *regions,
                   struct dd_error *err)
{
    struct noted_keys vanished DD_CLEANUP(noted_keys_free) = noted_keys_take(&watch->vanished);
    struct matcher *matcher DD_CLEANUP(matcher_free) =
        noted_keys_matcher(&vanished, reader, value_limit(watch), err);
    if (!matcher || noted_keys_each(&vanished, want_buckets, NULL, err) ||
        fetch_wanted(reader, regions, true, matcher, err) || fetch_still_answers(reader, err))
        return -1;
    return matcher_each(matcher, take_reread, watch, err);
}

/* Without `regions`, those that vanish are left for later. */
static int keep_looking(struct watch *watch, struct region *regions, struct dd_error *err)
{
    struct connections one_each;
    const struct reader gentle = reader_on_one_connection(watch->reader, &one_each);
    watch->watches++;
    int outcome = patience_begin(watch->patience, err);
    while (!outcome) {
        outcome = look(watch, &gentle, err);
        if (!outcome && regions && watch->vanished.count)
            outcome = recount(watch, &gentle, regions, err);
        if (outcome || !watch->suspects.count)
            break;
        outcome = patience_wait(watch->patience, lookup_is_indexed(gentle.scope), err);
    }
    patience_end(watch->patience);
    return outcome;
}

int watch_if_crowded(struct watch *watch, struct dd_error *err)
{
    const struct tally *tally = watch->tally;
    const int64_t count = watch->suspects.count;
    int64_t room = tally->limit - findings_drift(tally->findings);
    if (watch->terms.has_ledger && watch->watches)
        room += watch->undated_limit - tally->findings->found[FOUND_UNDATED];
    const bool may_fill = tally->limit && count > room;
    const bool may_be_dense =
        !watch->watches && count >= DENSE_DRIFT && !patience_expects_lag(watch->patience);
    return may_fill || may_be_dense ? keep_looking(watch, NULL, err) : 0;
}

static int suspect_again(void *context, const char *key, const void *note, size_t size,
                         struct dd_error *err)
{
    return noted_keys_add(context, key, note, size, err);
}

int watch_to_the_end(struct watch *watch, struct region *regions, struct dd_error *err)
{
    struct noted_keys vanished DD_CLEANUP(noted_keys_free) = noted_keys_take(&watch->vanished);
    if (noted_keys_each(&vanished, suspect_again, &watch->suspects, err))
        return -1;
    return watch->suspects.count ? keep_looking(watch, regions, err) : 0;
}

/*
 * Once a quiet table has failed many times over, a second look at each row would change no verdict
 * and double the cost. It is skipped where the fetch has already seen all that it would: a row that
 * one side seems to lack may only be in another window, or in another bucket of time.
 */
static bool needs_no_look(const struct watch *watch, const struct match *match)
{
    const struct pairing *pairing = watch->tally->pairing;
    if (findings_drift(watch->tally->findings) < DENSE_DRIFT || listener_wants_values(watch) ||
        patience_expects_lag(watch->patience))
        return false;
    if (match->version[DD_SOURCE].rows && match->version[DD_TARGET].rows)
        return true;
    const bool timestamp_is_in_key = pairing->timestamp < pairing->pairs + pairing->key_count;
    return !pairing->timestamp || timestamp_is_in_key;
}

int watch_take(void *context, const struct match *match, struct dd_error *err)
{
    struct watch *watch = context;
    watch->tally->findings->tolerated += match->tolerated;
    if (match->agrees)
        return 0;
    watch->tally->findings->suspects++;
    struct suspect suspect = {0};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        suspect.evidence.fetched[side] = suspect.evidence.latest[side] = match->version[side];
        suspect.mismatch[side] = match->mismatch[side];
    }
    if (needs_no_look(watch, match)) {
        watch->terms.watching = false;
        const struct fate fate = lag_judge(&suspect.evidence, &watch->terms);
        return conclude(watch, match, &suspect.evidence, fate, err);
    }
    watch->may_be_cured = watch->may_be_cured || cures_for(watch->tally->pairing, match);
    if (noted_keys_add(&watch->suspects, match->key, &suspect, sizeof suspect, err))
        return -1;
    return lookup_is_due(watch->reader->scope, &watch->suspects) ? watch_if_crowded(watch, err) : 0;
}

/*
 * Only word_pass() may say "equal". It is reached when there is a result, every entry passed and
 * the input shows no problem, and it says so only if both rows and structure were compared. A
 * history is said to pass and not to be equal, since each of its windows speaks of the moment when
 * it was compared.
 */
#include "ddalert/report/conclusion.h"

#include <sys/param.h>

#include "libcommon/core/json.h"
#include "libcommon/wording/words.h"

struct census {
    int64_t entries, scheduled, partial, rows;
    int64_t skipped_tables, only_in_target;
    int64_t differing; /* the entries that failed, and not by their structure alone */
    const struct dd_verdicts *verdicts;
    bool lacks_structure; /* some kind of it could not be seen */
    bool has_errors;      /* even in a history that a failure outranks */
    bool has_repeats, has_problems, rows_unknown;
};

static struct census take_census(const struct evidence *evidence, size_t tally[STATE_COUNT])
{
    struct census census = {.entries = (int64_t)evidence->tables.count,
                            .verdicts = &evidence->verdicts,
                            .has_problems = json_array_size(evidence->problems) > 0};
    json_auto_t *names = json_object();
    for (size_t i = 0; i < evidence->tables.count; i++) {
        const struct entry *entry = evidence->tables.entries[i];
        tally[entry->state]++;
        census.partial += entry_is_partial(entry);
        census.differing += entry->state == STATE_FAILED && !entry->rows_pass;
        census.has_errors |= entry->state == STATE_ERROR || entry->windows.tally[STATE_ERROR] ||
                             entry->audits.tally[STATE_ERROR];
        census.scheduled += entry->is_scheduled;
        census.rows_unknown |=
            entry->rows[DD_SOURCE] < 0 ||
            __builtin_add_overflow(census.rows, entry->rows[DD_SOURCE], &census.rows);
        dd_json_set(names, entry->name, json_true());
    }
    census.has_repeats = json_object_size(names) < evidence->tables.count;
    dd_json_each(evidence->summaries, summary) {
        census.lacks_structure |= dd_json_flag(summary, "partial");
        census.skipped_tables +=
            (int64_t)json_array_size(json_object_get(summary, "skipped_tables"));
        census.only_in_target +=
            (int64_t)json_array_size(json_object_get(summary, "only_in_target"));
    }
    return census;
}

static const char *noun_for(const struct census *census)
{
    if (census->scheduled == census->entries)
        return census->has_repeats ? "revision" : "check";
    return census->scheduled || census->has_repeats ? "comparison" : "table";
}

/* "2 of 12 tables differ", or "The table differs". */
static void word_share(struct conclusion *conclusion, const struct census *census, int64_t count,
                       const char *singular, const char *plural)
{
    struct dd_buf *out = &conclusion->headline;
    if (census->entries == 1) {
        dd_buf_addf(out, "The %s", conclusion->noun);
    } else if (count == census->entries && count == 2) {
        dd_buf_addf(out, "Both %ss", conclusion->noun);
    } else if (count == census->entries) {
        dd_buf_add(out, "All ");
        dd_words_count(out, count, conclusion->noun);
    } else {
        dd_words_number(out, count);
        dd_buf_add(out, " of ");
        dd_words_count(out, census->entries, conclusion->noun);
    }
    dd_buf_addf(out, " %s", count == 1 ? singular : plural);
}

static void word_failure(struct conclusion *conclusion, const struct census *census)
{
    const int64_t failed = census->differing;
    const struct dd_verdicts *verdicts = census->verdicts;
    if (!failed) {
        const bool rows_match = !census->has_problems && verdicts->rows[DD_PASS] == census->entries;
        dd_buf_add(&conclusion->headline, rows_match ? "The rows match, but the" : "The");
        dd_buf_add(&conclusion->headline, " target has lost structure");
        return;
    }
    if (census->has_problems) {
        dd_buf_add(&conclusion->headline, "At least ");
        dd_words_count(&conclusion->headline, failed, conclusion->noun);
        dd_buf_add(&conclusion->headline, failed == 1 ? " differs" : " differ");
    } else if (census->scheduled) {
        word_share(conclusion, census, failed, "is failing", "are failing");
    } else {
        word_share(conclusion, census, failed, "differs", "differ");
    }
    if (verdicts->lost || verdicts->structure[DD_FAIL])
        dd_buf_add(&conclusion->headline, ", and the target has lost structure");
}

static void word_doubt(struct conclusion *conclusion, const struct census *census)
{
    const size_t *tally = conclusion->tally;
    const int64_t count = (int64_t)(tally[STATE_ERROR] + tally[STATE_UNCHECKED]);
    if (census->has_problems)
        dd_buf_add(&conclusion->headline, "No verdict: the run is incomplete");
    else if (census->scheduled)
        word_share(conclusion, census, count, "has unverified time", "have unverified time");
    else
        word_share(conclusion, census, count, "could not be compared", "could not be compared");
}

static void word_pass(struct conclusion *conclusion, const struct census *census)
{
    const struct dd_verdicts *verdicts = census->verdicts;
    if (verdicts->rows[DD_PASS] < census->entries)
        word_share(conclusion, census, census->entries, "passes", "pass");
    else if (verdicts->structure[DD_PASS] < census->entries)
        word_share(conclusion, census, census->entries, "has the same rows", "have the same rows");
    else
        word_share(conclusion, census, census->entries, "is equal", "are equal");
    if (census->partial || census->skipped_tables || census->lacks_structure)
        dd_buf_add(&conclusion->headline, " in what was compared");
}

static void word_acceptance(struct conclusion *conclusion, const struct census *census)
{
    word_share(conclusion, census, (int64_t)conclusion->tally[STATE_ACCEPTED],
               "has accepted differences", "have accepted differences");
}

static void add_sentence(struct dd_buf *lead, int64_t count, const char *noun, const char *singular,
                         const char *plural)
{
    if (!count)
        return;
    dd_buf_separate(lead, " ");
    dd_words_count(lead, count, noun);
    dd_buf_addf(lead, " %s.", count == 1 ? singular : plural);
}

/* A schedule that stopped long ago has no gap, so the verdict must say how far it reaches. */
static void add_reach(struct dd_buf *lead, const struct entry_list *tables)
{
    dd_instant reach = INT64_MAX;
    for (size_t i = 0; i < tables->count; i++) {
        const struct entry *entry = tables->entries[i];
        if (entry->is_scheduled)
            reach =
                MIN(reach, timeline_end(entry->windows.count ? &entry->windows : &entry->audits));
    }
    if (reach == INT64_MAX)
        return;
    dd_buf_add(lead,
               tables->count == 1 ? " It is checked up to " : " All are checked up to at least ");
    dd_words_time(lead, reach);
    dd_buf_add(lead, ".");
}

static void word_lead(struct conclusion *conclusion, const struct census *census)
{
    static const char *const outcomes[STATE_COUNT] = {
        [STATE_PASSED] = "passed",
        [STATE_HEALED] = "passed after healing",
        [STATE_ACCEPTED] = "with accepted differences",
        [STATE_UNCHECKED] = "not fully checked",
        [STATE_ERROR] = "ended in an error",
        [STATE_FAILED] = "failed",
    };
    struct dd_buf *lead = &conclusion->lead;
    for (enum state state = STATE_FAILED; state >= STATE_PASSED; state--)
        dd_words_tally(lead, (int64_t)conclusion->tally[state], outcomes[state]);
    if (lead->length && !census->rows_unknown) {
        dd_buf_add(lead, "; ");
        dd_words_count(lead, census->rows, "source row");
        dd_buf_add(lead, " in all");
    }
    dd_buf_add(lead, lead->length ? "." : "Nothing was compared.");
    if (census->has_problems && census->entries)
        dd_buf_add(lead, " The run is incomplete, so this is not the whole picture.");
    add_sentence(lead, census->partial, conclusion->noun, "passed with something left out",
                 "passed with something left out");
    add_sentence(lead, census->skipped_tables, "table", "was skipped", "were skipped");
    add_sentence(lead, census->only_in_target, "table", "exists only in the target",
                 "exist only in the target");
}

struct conclusion conclude(const struct evidence *evidence)
{
    struct conclusion conclusion = {0};
    const struct census census = take_census(evidence, conclusion.tally);
    const size_t *tally = conclusion.tally;
    const bool in_doubt = census.has_problems || census.has_errors || tally[STATE_UNCHECKED];
    conclusion.noun = noun_for(&census);
    if (tally[STATE_FAILED] || evidence->verdicts.lost) {
        conclusion.state = STATE_FAILED;
        word_failure(&conclusion, &census);
    } else if (in_doubt) {
        conclusion.state = STATE_ERROR;
        word_doubt(&conclusion, &census);
    } else if (tally[STATE_ACCEPTED]) {
        conclusion.state = STATE_ACCEPTED;
        word_acceptance(&conclusion, &census);
    } else {
        conclusion.state = STATE_PASSED;
        word_pass(&conclusion, &census);
    }
    if (conclusion.state != STATE_PASSED)
        conclusion.exit = in_doubt ? DD_EXIT_ERROR : DD_EXIT_DRIFT;
    word_lead(&conclusion, &census);
    if (conclusion.state <= STATE_ACCEPTED)
        add_reach(&conclusion.lead, &evidence->tables);
    return conclusion;
}

void conclusion_free(struct conclusion *conclusion)
{
    dd_buf_free(&conclusion->headline);
    dd_buf_free(&conclusion->lead);
}

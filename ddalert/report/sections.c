#include "ddalert/report/sections.h"

#include <inttypes.h>

#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/wording/omissions.h"
#include "libcommon/wording/words.h"

enum {
    FACTS_SHOWN = 8,
};

static void set_fact(json_t *facts, const char *label, struct dd_buf *text)
{
    if (text->length)
        dd_json_set_text(facts, label, text->data);
    dd_buf_truncate(text, 0);
}

static void add_set(struct dd_buf *out, json_t *set)
{
    json_auto_t *members = json_array();
    for (void *at = json_object_iter(set); at; at = json_object_iter_next(set, at))
        dd_json_append(members, dd_json_string(json_object_iter_key(at)));
    dd_words_list(out, members, FACTS_SHOWN);
}

static void add_side(struct dd_buf *out, const struct evidence *evidence, enum dd_side side)
{
    json_auto_t *schemas = json_object();
    dd_json_each(evidence->summaries, summary) {
        const char *schema =
            dd_json_text(summary, side == DD_SOURCE ? "source_schema" : "target_schema");
        if (schema)
            dd_json_set(schemas, schema, json_true());
        dd_json_each(json_object_get(summary, "schemas"), pair)
            dd_json_set(schemas, dd_json_text_or(pair, dd_side_names[side], "?"), json_true());
    }
    add_set(out, evidence->connections[side]);
    if (json_object_size(schemas)) {
        dd_buf_separate(out, ", ");
        dd_buf_add(out, json_object_size(schemas) == 1 ? "schema " : "schemas ");
        add_set(out, schemas);
    }
}

static void add_period(struct dd_buf *out, dd_instant from, dd_instant to)
{
    if (from != DD_NO_INSTANT && from / DD_SECOND == to / DD_SECOND)
        dd_words_time(out, from);
    else if (from != DD_NO_INSTANT)
        dd_words_span(out, from, to);
}

static void write_verdict(const struct page *page, const char *label, enum dd_status status,
                          const struct dd_buf *text)
{
    static const enum state states[] = {[DD_PASS] = STATE_PASSED,
                                        [DD_FAIL] = STATE_FAILED,
                                        [DD_ERROR] = STATE_ERROR,
                                        [DD_SKIPPED] = STATE_UNCHECKED};
    dd_auto_free char *line = dd_format("%s: %s", label, text->data);
    /* A stream that is not whole may have lost what would have failed. */
    if (status == DD_PASS && json_array_size(page->evidence->problems))
        page->markup->subject(page->out, STATE_ERROR, "INCOMPLETE", label);
    else
        page->markup->subject(page->out, states[status],
                              status == DD_SKIPPED ? "UNCHECKED" : dd_status_name(status), line);
}

static void write_verdicts(const struct page *page)
{
    const struct dd_verdicts *verdicts = &page->evidence->verdicts;
    if (!verdicts->tables)
        return;
    dd_auto_buf rows = {0}, structure = {0};
    write_verdict(page, "Rows", dd_verdict_on_rows(&rows, verdicts), &rows);
    write_verdict(page, "Structure", dd_verdict_on_structure(&structure, verdicts), &structure);
}

static void write_facts(const struct page *page)
{
    const struct evidence *evidence = page->evidence;
    json_auto_t *facts = json_object();
    dd_auto_buf text = {0};
    add_side(&text, evidence, DD_SOURCE);
    set_fact(facts, "Source", &text);
    add_side(&text, evidence, DD_TARGET);
    set_fact(facts, "Target", &text);
    add_period(&text, evidence->axis.from, evidence->axis.to);
    set_fact(facts, "Period", &text);
    if (!evidence->tables.count) {
        page->markup->facts(page->out, facts);
        return;
    }
    add_period(&text, evidence->first_run, evidence->last_run);
    dd_buf_add(&text, text.length ? "" : "at a time that the results do not give");
    set_fact(facts, "Compared", &text);
    add_set(&text, evidence->checks);
    set_fact(facts, "Checks", &text);
    dd_buf_add(&text,
               json_object_size(evidence->versions) ? "ddtools " : "not given in the results");
    add_set(&text, evidence->versions);
    set_fact(facts, "Version", &text);
    page->markup->facts(page->out, facts);
}

static void section_problems(const struct page *page)
{
    if (!json_array_size(page->evidence->problems))
        return;
    page->markup->section(page->out, "Why the run is incomplete");
    page->markup->list(page->out, page->evidence->problems);
    if (page->evidence->problems_unlisted) {
        dd_auto_buf text = {0};
        dd_words_count(&text, page->evidence->problems_unlisted, "further problem");
        dd_buf_add(&text, " did not fit on this page.");
        page->markup->paragraph(page->out, text.data);
    }
}

static void group_sentence(json_t *groups, const char *sentence, const struct entry *entry)
{
    dd_auto_free char *name = entry_title(entry);
    dd_words_group(groups, sentence, name);
}

static void add_groups(json_t *items, json_t *groups, const struct page *page)
{
    const char *sentence = NULL;
    json_t *names = NULL;
    dd_auto_buf text = {0};
    json_object_foreach(groups, sentence, names) {
        dd_words_members(&text, names, page->evidence->tables.count, page->conclusion->noun);
        dd_buf_addf(&text, " — %s", sentence);
        dd_words_push(items, &text);
    }
}

static void add_omissions(json_t *items, const struct page *page)
{
    const struct entry_list *tables = &page->evidence->tables;
    json_auto_t *groups = json_object();
    for (size_t i = 0; i < tables->count; i++) {
        const struct entry *entry = tables->entries[i];
        dd_json_each(entry->omissions, sentence)
            group_sentence(groups, json_string_value(sentence), entry);
        if (entry->excused) {
            dd_auto_free char *sentence =
                dd_format("Rows excused as lag, over all runs: %" PRId64, entry->excused);
            group_sentence(groups, sentence, entry);
        }
    }
    add_groups(items, groups, page);
}

static void section_omissions(const struct page *page)
{
    const struct evidence *evidence = page->evidence;
    json_auto_t *items = json_array();
    dd_json_each(evidence->summaries, summary)
        dd_summary_omissions(items, summary);
    add_omissions(items, page);
    if (evidence->has_unlisted_tables)
        dd_json_append(items, dd_json_string("Any table that is not named on this page"));
    if (!json_array_size(items))
        return;
    page->markup->section(page->out, "What was not compared");
    page->markup->list(page->out, items);
}

static void section_notes(const struct page *page)
{
    const struct entry_list *tables = &page->evidence->tables;
    json_auto_t *groups = json_object(), *items = json_array();
    for (size_t i = 0; i < tables->count; i++)
        dd_json_each(tables->entries[i]->notes, note)
            group_sentence(groups, json_string_value(note), tables->entries[i]);
    add_groups(items, groups, page);
    if (!json_array_size(items))
        return;
    page->markup->section(page->out, "Notes");
    page->markup->list(page->out, items);
}

void sections_write(const struct page *page)
{
    const struct conclusion *conclusion = page->conclusion;
    page->markup->begin(page->out, conclusion->state, conclusion->headline.data,
                        conclusion->lead.data);
    write_verdicts(page);
    write_facts(page);
    section_problems(page);
    section_differences(page);
    section_errors(page);
    section_losses(page);
    section_omissions(page);
    section_notes(page);
    section_gains(page);
    section_timelines(page);
    section_tables(page);

    dd_auto_buf footer = {0};
    dd_buf_add(&footer, "Written by ddalert " DD_VERSION " on ");
    dd_words_time(&footer, dd_now());
    dd_buf_add(&footer, ".");
    page->markup->end(page->out, footer.data);
}

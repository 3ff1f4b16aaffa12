/*
 * The sections on what the target has lost and gained. Hundreds of findings have only a few
 * consequences among them, so each consequence is said once, above the list of what causes it.
 */
#include "ddalert/report/sections.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/wording/words.h"

enum {
    TEXT_BYTES = 600
};

/* By a finding's type, in the order of the harm that their loss does. */
static const char *const titles[][2] = {
    {"table", "Tables"},
    {"primary_key", "Primary keys"},
    {"counter", "Counters"},
    {"sequence", "Sequences"},
    {"column", "Columns"},
    {"type", "Types"},
    {"labels", "Lists of values"},
    {"default", "Defaults"},
    {"generated", "Generated columns"},
    {"unique_key", "Unique keys"},
    {"foreign_key", "Foreign keys"},
    {"not_null", "NOT NULL"},
    {"check", "Checks"},
    {"exclusion", "Exclusion constraints"},
    {"trigger", "Triggers"},
    {"on_update", "ON UPDATE"},
    {"view", "Views"},
    {"routine", "Routines"},
    {"extension", "Extensions"},
    {"index", "Indexes"},
    {NULL, "Other"},
};

static const struct column overview_columns[] = {
    {"Lost", COLUMN_NUMBER}, {"Kind", COLUMN_NAME}, {"So that", COLUMN_TEXT}};
static const struct column finding_columns[] = {{"Where", COLUMN_NAME}, {"What", COLUMN_TEXT}};

static size_t rank_of(const json_t *finding)
{
    size_t rank = 0;
    while (titles[rank][0] && !dd_text_is(titles[rank][0], dd_json_text(finding, "type")))
        rank++;
    return rank;
}

static const char *effect_of(const json_t *finding)
{
    return dd_json_text_or(finding, "effect", "");
}

static int in_order(const void *left, const void *right)
{
    const json_t *one = *(json_t *const *)left, *other = *(json_t *const *)right;
    static const char *const fields[] = {"effect", "check", "what"};
    int order = (int)rank_of(one) - (int)rank_of(other);
    for (size_t i = 0; i < DD_COUNT(fields) && !order; i++)
        order =
            strverscmp(dd_json_text_or(one, fields[i], ""), dd_json_text_or(other, fields[i], ""));
    return order;
}

/* An array of arrays of findings, each of one type and one effect. */
static json_t *group(const json_t *findings)
{
    const size_t count = json_array_size(findings);
    dd_auto_free json_t **each = dd_alloc(count, sizeof(json_t *));
    dd_json_each(findings, finding)
        each[finding_at] = finding;
    qsort((void *)each, count, sizeof(json_t *), in_order);
    json_t *groups = json_array();
    for (size_t i = 0; i < count; i++) {
        if (!i || rank_of(each[i]) != rank_of(each[i - 1]) ||
            !dd_text_is(effect_of(each[i]), effect_of(each[i - 1])))
            dd_json_append(groups, json_array());
        dd_json_append(json_array_get(groups, json_array_size(groups) - 1), json_incref(each[i]));
    }
    return groups;
}

static void add_cell(json_t *cells, const char *text)
{
    dd_auto_buf clipped = {0};
    dd_words_clip(&clipped, text, TEXT_BYTES);
    dd_words_push(cells, &clipped);
}

static void add_rows(json_t *rows, const json_t *findings)
{
    dd_json_each(findings, finding) {
        json_t *cells = json_array();
        add_cell(cells, dd_json_text_or(finding, "check", "?"));
        add_cell(cells, dd_json_text_or(finding, "what", "?"));
        dd_json_append(rows, cells);
    }
}

static void write_overview(const struct page *page, const json_t *groups)
{
    json_auto_t *rows = json_array();
    dd_json_each(groups, findings) {
        const json_t *first = json_array_get(findings, 0);
        json_t *cells = json_array();
        dd_auto_buf count = {0};
        dd_words_number(&count, (int64_t)json_array_size(findings));
        dd_words_push(cells, &count);
        add_cell(cells, titles[rank_of(first)][1]);
        add_cell(cells, effect_of(first));
        dd_json_append(rows, cells);
    }
    page_table(page, overview_columns, DD_COUNT(overview_columns), rows, NULL);
}

static void write_unlisted(const struct page *page, const json_t *kept, int64_t seen)
{
    if ((int64_t)json_array_size(kept) == seen)
        return;
    dd_auto_buf text = {0};
    dd_buf_add(&text, "Not shown: ");
    dd_words_count(&text, seen - (int64_t)json_array_size(kept), "more finding");
    dd_buf_add(&text, ".");
    page->markup->paragraph(page->out, text.data);
}

void section_losses(const struct page *page)
{
    const struct evidence *evidence = page->evidence;
    json_auto_t *groups = group(evidence->lost);
    if (!json_array_size(groups))
        return;
    page->markup->section(page->out, "What the target has lost");
    if (json_array_size(evidence->lost) > json_array_size(groups) + 10)
        write_overview(page, groups);
    dd_json_each(groups, findings) {
        const json_t *first = json_array_get(findings, 0);
        dd_auto_buf title = {0};
        dd_buf_addf(&title, "%s: ", titles[rank_of(first)][1]);
        dd_words_clip(&title, effect_of(first), TEXT_BYTES);
        page->markup->subject(page->out, STATE_FAILED, "FAIL", title.data);
        json_auto_t *rows = json_array();
        add_rows(rows, findings);
        page_table(page, finding_columns, DD_COUNT(finding_columns), rows, NULL);
    }
    write_unlisted(page, evidence->lost, evidence->verdicts.lost);
}

void section_gains(const struct page *page)
{
    const struct evidence *evidence = page->evidence;
    json_auto_t *groups = group(evidence->gained), *rows = json_array();
    if (!json_array_size(groups))
        return;
    dd_json_each(groups, findings)
        add_rows(rows, findings);
    page->markup->section(page->out, "What the target has gained");
    page_table(page, finding_columns, DD_COUNT(finding_columns), rows, NULL);
    write_unlisted(page, evidence->gained, evidence->verdicts.gained);
}

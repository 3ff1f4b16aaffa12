/* A page that is being written, and the blocks that several sections use. */
#ifndef DDALERT_REPORT_PAGE_H
#define DDALERT_REPORT_PAGE_H

#include "ddalert/report/conclusion.h"
#include "ddalert/report/markup.h"

struct page {
    struct dd_buf *out;
    const struct markup *markup;
    const struct evidence *evidence;
    const struct conclusion *conclusion;
};

/* "FAIL", "PASS in part" and so on. A check's history can be in several states at once. */
const char *page_status(const struct entry *entry, enum state state);
/* A heading with that status and the entry's name. */
void page_subject(const struct page *page, const struct entry *entry, enum state state);
/*
 * Each of `rows` is an array with a string for each column. A column that is empty in every row
 * is left out. `states` has one for each row, or is NULL if no column shows a state.
 */
void page_table(const struct page *page, const struct column *columns, size_t count,
                const json_t *rows, const enum state *states);

#endif

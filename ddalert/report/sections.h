/* The sections of the page. Each adds nothing when it has nothing to say. */
#ifndef DDALERT_REPORT_SECTIONS_H
#define DDALERT_REPORT_SECTIONS_H

#include "ddalert/report/conclusion.h"
#include "ddalert/report/markup.h"

struct page {
    struct dd_buf *out;
    const struct markup *markup;
    const struct evidence *evidence;
    const struct conclusion *conclusion;
};

/* The whole page. */
void sections_write(const struct page *page);

/* findings.c: what differs, and what could not be compared. */
void section_differences(const struct page *page);
void section_errors(const struct page *page);
/* inventory.c: a timeline for each scheduled check, and a row for each other table. */
void section_timelines(const struct page *page);
void section_tables(const struct page *page);
/* A heading with the entry's status and name. */
void page_subject(const struct page *page, const struct entry *entry, enum state state);

#endif

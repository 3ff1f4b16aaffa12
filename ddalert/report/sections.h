/* The sections of the page. Each adds nothing when it has nothing to say. */
#ifndef DDALERT_REPORT_SECTIONS_H
#define DDALERT_REPORT_SECTIONS_H

#include "ddalert/report/page.h"

/* The whole page. */
void sections_write(const struct page *page);

/* differences.c: what differs, and what could not be compared. */
void section_differences(const struct page *page);
void section_errors(const struct page *page);
/* structure.c: the findings. */
void section_losses(const struct page *page);
void section_gains(const struct page *page);
/* inventory.c: a timeline for each scheduled check, and a row for each other table. */
void section_timelines(const struct page *page);
void section_tables(const struct page *page);

#endif

/* The first few differing rows of a table, worded for the page. The rest are only counted. */
#ifndef DDALERT_REPORT_SAMPLES_H
#define DDALERT_REPORT_SAMPLES_H

#include "libcommon/wording/result.h"

enum sample_cell {
    SAMPLE_KIND,
    SAMPLE_KEY,
    SAMPLE_COLUMN,
    SAMPLE_SOURCE,
    SAMPLE_TARGET,
    SAMPLE_CELLS,
};

/* Start it as {0}. */
struct samples {
    json_t *lines[DD_DIFFERENCES]; /* arrays of SAMPLE_CELLS strings; a row may take several */
    int64_t kept[DD_DIFFERENCES];
    int64_t seen;
};

/* `spent` counts the bytes kept for all tables. Once they are many, each table keeps fewer rows. */
void samples_add(struct samples *samples, const json_t *row, size_t *spent);
void samples_free(struct samples *samples);

#endif

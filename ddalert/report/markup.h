/*
 * The blocks that a page is made of. Every string is plain text, which the format escapes, so no
 * caller ever holds markup and nothing from a record can become any.
 */
#ifndef DDALERT_REPORT_MARKUP_H
#define DDALERT_REPORT_MARKUP_H

#include <jansson.h>

#include "ddalert/report/state.h"
#include "libcommon/core/buf.h"

enum column_style {
    COLUMN_TEXT,
    COLUMN_WORD,
    COLUMN_NAME,
    COLUMN_NUMBER,
    COLUMN_KEY,
    COLUMN_VALUE,
    COLUMN_STATE,
};

struct column {
    const char *title;
    enum column_style style;
};

struct row {
    const struct column *columns;
    size_t count;
    const char *const *cells;
    enum state state; /* for the look of a COLUMN_STATE */
};

/* One line of a timeline: `bar_cells` equal stretches of time. */
struct bar {
    const char *label, *caption;
    const enum state *cells;
};

struct markup {
    size_t bar_cells;
    void (*begin)(struct dd_buf *out, enum state state, const char *headline, const char *lead);
    /* `facts` is an object of strings by their labels. */
    void (*facts)(struct dd_buf *out, json_t *facts);
    void (*section)(struct dd_buf *out, const char *title);
    /* A heading within a section, for one table. */
    void (*subject)(struct dd_buf *out, enum state state, const char *status, const char *name);
    void (*paragraph)(struct dd_buf *out, const char *text);
    void (*list)(struct dd_buf *out, const json_t *items);
    void (*table_begin)(struct dd_buf *out, const struct column *columns, size_t count);
    void (*table_row)(struct dd_buf *out, const struct row *row);
    void (*table_end)(struct dd_buf *out);
    void (*legend)(struct dd_buf *out);
    /* A check's bars, above the times at which they start and end. */
    void (*bars)(struct dd_buf *out, const struct bar *bars, size_t count, const char *from,
                 const char *to);
    void (*end)(struct dd_buf *out, const char *footer);
};

extern const struct markup html_markup, markdown_markup;

#endif

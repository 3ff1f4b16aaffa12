/*
 * What canonical.c leaves to numbers.c, moments.c and bytes.c. Each function makes a cell
 * canonical, be it a typed one or text that spells the value. For text that spells none, it says
 * false and leaves the cell alone.
 */
#ifndef DDPROBE_SCALARS_H
#define DDPROBE_SCALARS_H

#include "ddprobe/columns/rule.h"
#include "ddprobe/columns/workspace.h"

struct conversion {
    const struct rule *rule;
    enum dd_side side;
    const struct rule_side *own, *other;
    struct workspace *workspace;
};

bool convert_number(const struct conversion *how, struct dd_cell *cell);
bool convert_truth(const struct conversion *how, struct dd_cell *cell);
bool convert_float(const struct conversion *how, struct dd_cell *cell);
bool convert_moment(const struct conversion *how, struct dd_cell *cell);
bool convert_time(const struct conversion *how, struct dd_cell *cell);
bool convert_interval(const struct conversion *how, struct dd_cell *cell);
bool convert_uuid(const struct conversion *how, struct dd_cell *cell);
bool convert_bytes(const struct conversion *how, struct dd_cell *cell);
bool convert_spatial(const struct conversion *how, struct dd_cell *cell);

/* Empties a buffer of the workspace, and returns it. */
static inline struct dd_buf *emptied(struct dd_buf *buffer)
{
    dd_buf_truncate(buffer, 0);
    return buffer;
}

static inline struct dd_cell integer_cell(enum dd_type type, int64_t integer)
{
    return (struct dd_cell){.type = type, .integer = integer};
}

static inline struct dd_cell cell_of_buffer(enum dd_type type, const struct dd_buf *buffer)
{
    return (struct dd_cell){.type = type, .bytes = dd_buf_text(buffer), .length = buffer->length};
}

#endif

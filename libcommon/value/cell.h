/*
 * The cells of a stream. A driver may send any value as text; it is read here, so that whoever
 * handles the rows sees each value in one form, whichever connector it came through.
 */
#ifndef DD_CELL_H
#define DD_CELL_H

#include "libcommon/connector/ddconnector.h"
#include "libcommon/core/buf.h"
#include "libcommon/core/error.h"

/* The type in which a column is streamed. */
enum dd_type dd_cell_type_of(const struct dd_column *column);

/*
 * Turns a text cell into the wanted type, using `room` for bytes that it decodes. An integer beyond
 * 64 bits becomes a decimal. Text that spells no such value, as February 30 does, stays as it is.
 */
void dd_cell_convert(struct dd_cell *cell, enum dd_type wanted, struct dd_buf *room);
/* Appends the canonical text of a cell that is not NULL; of a float, its shortest. */
void dd_cell_print(struct dd_buf *out, const struct dd_cell *cell);

/* Memory that is reused from row to row. Start it as {0}. */
struct dd_cell_room {
    struct dd_cell *cells;
    struct dd_buf *bytes; /* one for each cell */
    size_t width;
};

void dd_cell_room_free(struct dd_cell_room *room);
/* Converts a row's text cells, and fails if any other is not of the type wanted. */
int dd_cells_convert(struct dd_cell *cells, const enum dd_type *types, size_t width,
                     struct dd_cell_room *room, struct dd_error *err);
/* The cells, yet to be converted, of a row that dd_sql_cell_as_text() has worded. */
struct dd_cell *dd_cells_from_row(const char *const *row, const enum dd_type *types, size_t width,
                                  struct dd_cell_room *room);

#endif

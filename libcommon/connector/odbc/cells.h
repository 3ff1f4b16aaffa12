/* The rows of the statement that has just been executed, as a stream's cells. */
#ifndef DD_ODBC_CELLS_H
#define DD_ODBC_CELLS_H

#include "libcommon/connector/odbc/odbc.h"

/* How the statement's columns were worded, and what its driver can be trusted with. */
struct dd_odbc_cell_options {
    bool floats_as_text;
    bool text_as_bytes; /* of UTF-8 */
    bool in_blocks;
};

int dd_odbc_stream_cells(struct dd_odbc *odbc, struct dd_odbc_cell_options options,
                         const struct dd_statement *statement, struct dd_fault *fault);

#endif

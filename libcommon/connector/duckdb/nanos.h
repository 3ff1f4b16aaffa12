/* Whether a Parquet file has nanoseconds that DuckDB drops as it reads them. */
#ifndef DD_DUCKDB_NANOS_H
#define DD_DUCKDB_NANOS_H

#include "library.h"

/* A column chunk of times, as its file's footer describes it. */
struct duck_times {
    const char *file;
    bool is_int96, is_optional;
    int64_t codec, start, size, values;
};

/* Sets `*found` if any is not a whole microsecond. `reader` must be allowed to open files. */
int duck_find_nanoseconds(struct duck_connection *reader, const struct duck_times *times,
                          bool *found, struct dd_fault *fault);

#endif

/* What a plan may learn of an axis, from a few entries of its index. */
#ifndef DDPROBE_MEASURE_H
#define DDPROBE_MEASURE_H

#include "ddprobe/scan/axis.h"
#include "ddprobe/scan/method.h"

enum {
    DENSITY_ROWS = 16384
};

/* Of the first DENSITY_ROWS entries within some span, or of all if there are fewer. */
struct density {
    struct span span;
    int64_t rows, positions;
};

/* Whether the side has an index on the axis, and does not bill a look at it as another scan. */
bool measure_is_cheap(const struct scope *scope, const struct field *axis, enum dd_side side);
/* Narrows `span` to the values that lie in it, on a side where that is cheap. */
int measure_ends(const struct reader *reader, const struct field *axis, struct span *span,
                 struct dd_error *err);
/* On the source, which must hash in SQL and be cheap to measure. */
int measure_density(const struct reader *reader, const struct field *axis, struct span span,
                    struct density *density, struct dd_error *err);

#endif

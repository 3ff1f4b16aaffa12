/* How one table is best checked, judged by its catalog. It is pure. */
#ifndef DDPROBE_ADVICE_H
#define DDPROBE_ADVICE_H

#include "ddprobe/columns/pairing.h"

/* Start it as {0}. */
struct advice {
    json_t *key;           /* names; empty when a row is known only by its values */
    const char *timestamp; /* NULL: the table is only audited */
    json_t *excluded;      /* the columns that cannot be compared */
    int64_t row_limit;     /* 0 when the default will do */
    json_t *doubts;        /* sentences for whoever reviews the config */
};

/* It borrows from the tables, and keeps the key and the timestamp that the definition names. */
void advise(struct advice *advice, const struct pairing *pairing,
            const struct dd_table tables[DD_SIDES], const struct dd_definition *definition);
void advice_free(struct advice *advice);

#endif

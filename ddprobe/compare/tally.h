/* Where each judged difference goes: into the counts, to the listener, and aside for history. */
#ifndef DDPROBE_TALLY_H
#define DDPROBE_TALLY_H

#include "ddprobe/diff/finding.h"
#include "ddprobe/scan/keytable.h"

enum {
    TALLY_FULL = 1 /* returned in place of 0 once the limit is exceeded */
};

/* Set the first five, and leave the rest zero. */
struct tally {
    struct findings *findings;
    const struct pairing *pairing;
    const struct listener *listener; /* may be NULL */
    int64_t limit;                   /* of the rows that are drift or unproven; 0 for none */
    bool keeps;                      /* the differences that remain, for tally_each() */

    bool may_repeat;          /* a key can be added twice, and must count once */
    struct key_table counted; /* used only then */
    struct spool *kept;
    json_t *changed_columns; /* an object: in how many changed rows each differs; or NULL */
    json_t *unproven_keys;   /* the first few, each an array of its parts; or NULL */
};

typedef int difference_visitor(void *context, const struct difference *difference,
                               struct dd_error *err);

int tally_add(struct tally *tally, const struct difference *difference, struct dd_error *err);
/* Visits the differences that are drift, unproven or pending, each as it was added. */
int tally_each(const struct tally *tally, difference_visitor *visit, void *context,
               struct dd_error *err);
/* Gives a pending difference a worse finding. Nothing can give one a better. */
int tally_worsen(struct tally *tally, const struct difference *difference, enum finding finding,
                 struct dd_error *err);
/* Makes drift of every undated difference. */
int tally_reject_undated(struct tally *tally, struct dd_error *err);
/* Forgets everything, before the tables are searched again. */
void tally_clear(struct tally *tally);

#endif

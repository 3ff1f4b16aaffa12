/* What a result found, in plain text that is not yet escaped. */
#ifndef DD_WORDING_RESULT_H
#define DD_WORDING_RESULT_H

#include "libcommon/core/buf.h"
#include "libcommon/record/definition.h"

enum {
    DD_DIFFERENCES = 4
};

/* A row record's `diff`, and the counts of the same names in a result's `rows`. */
extern const char *const dd_difference_names[DD_DIFFERENCES];

/* The member of its `results` for that check, or NULL. */
const json_t *dd_result_check(const json_t *result, enum dd_check check);
/* That side's rows as row_count saw them, or -1. */
int64_t dd_result_rows(const json_t *result, enum dd_side side);

/* These two take a result's `rows`, and add to a list with semicolons if there are such rows. */
/* "2 missing, 1 changed" */
void dd_words_differing(struct dd_buf *list, const json_t *rows);
/* "3 in flight, 1 reconciled" */
void dd_words_excused(struct dd_buf *list, const json_t *rows);

/* Adds "created_at differs in nearly every row", if some columns do, to such a list. */
void dd_words_widespread(struct dd_buf *list, const json_t *result);

/* A new array of its warnings and notes, with those of the checks that passed. */
json_t *dd_result_remarks(const json_t *result);

#endif

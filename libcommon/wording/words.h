/* Numbers, times and lists as a person reads them. All of it is plain text, not yet escaped. */
#ifndef DD_WORDS_H
#define DD_WORDS_H

#include <jansson.h>

#include "libcommon/core/buf.h"
#include "libcommon/time/instant.h"

/* 1,204,000 */
void dd_words_number(struct dd_buf *out, int64_t number);
/* "1 table", "1,204 tables" */
void dd_words_count(struct dd_buf *out, int64_t count, const char *noun);
/* Adds "3 missing" to a list with commas, unless the count is 0. */
void dd_words_tally(struct dd_buf *list, int64_t count, const char *what);
/* The first `most` strings with commas, then "and 7 more". */
void dd_words_list(struct dd_buf *out, const json_t *strings, size_t most);
/*
 * A sentence that holds for many tables is said once, or one --where would fill a page. `groups` is
 * an object from each sentence to its names, and the second words those: "a, b", or "Every table".
 */
void dd_words_group(json_t *groups, const char *sentence, const char *name);
void dd_words_members(struct dd_buf *out, const json_t *names, size_t all, const char *noun);
/* At most `limit` bytes, and an ellipsis if there were more. */
void dd_words_clip(struct dd_buf *out, const char *text, size_t limit);
/* 2026-07-29 10:00 UTC, with the seconds if there are any. */
void dd_words_time(struct dd_buf *out, dd_instant instant);
/* "A to B", "up to B" or "from A on", where a bound may be DD_NO_INSTANT. */
void dd_words_span(struct dd_buf *out, dd_instant from, dd_instant to);
/* Appends the text to an array, and empties the buffer for the next. */
void dd_words_push(json_t *array, struct dd_buf *text);

#endif

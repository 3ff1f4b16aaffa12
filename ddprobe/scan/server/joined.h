/*
 * Most of the cost of a row's digest is the call of the hash. So where a bucket is a range of the
 * key, or of a window's timestamp, that both sides read in order, its rows' texts are joined, and
 * hashed once.
 *
 * A joined text can be read back in only one way, so equal digests still prove equal rows. Unequal
 * ones prove nothing: a server may have used another order, found the text too long, or read the
 * bucket in two chunks. scan.c hashes those buckets again row by row.
 */
#ifndef DDPROBE_JOINED_H
#define DDPROBE_JOINED_H

#include "ddprobe/scan/method.h"

/* The rows that a joined bucket should hold; 0 if these sides cannot join, or would not gain. */
int64_t joined_bucket_rows(const struct reader *reader, const struct field *axis);
/* The most buckets that one statement may join. */
size_t joined_statement_buckets(const struct scope *scope);
/* Whether these ranges of that axis can be joined. */
bool joined_suits(const struct reader *reader, const struct layout *layout);

/* Whether the bucket's range may hold rows that a pass of single rows puts outside. */
bool joined_may_hold_others(const struct layout *layout, size_t bucket);

/* The aggregate, for the rows of `from` or else of a group. The caller frees it. */
char *joined_hash(const struct scope *scope, const struct field *axis, enum dd_side side,
                  const char *from);
/* From a server's answer, which is NULL if it had a doubt. False if that is no number. */
bool joined_digest(const char *answer, enum dd_side side, uint64_t *digest);

#endif

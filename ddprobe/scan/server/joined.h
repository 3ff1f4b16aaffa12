/*
 * Most of the cost of a row's digest is the call of the hash. So where a bucket is a range of the
 * key that both sides read in order, its rows' texts are joined, and hashed once.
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
/* Whether these ranges of that axis can be joined. */
bool joined_suits(const struct reader *reader, const struct layout *layout);

/* The aggregate, for the rows of `from` or else of a group. The caller frees it. */
char *joined_hash(const struct field *fields, size_t count, size_t key_count, enum dd_side side,
                  const char *from);
/* From a server's answer, which is NULL if it had a doubt. False if that is no number. */
bool joined_digest(const char *answer, enum dd_side side, uint64_t *digest);

#endif

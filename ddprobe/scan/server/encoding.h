/*
 * How fields become one hash. A row's text is its fields joined by |, with NULL as nothing. Where
 * a field could be empty or hold a |, its length in bytes (-1 for NULL) comes first, as a field
 * of its own; so one text can be read back in only one way.
 *
 * `native` asks for the dialect's own chained hash instead of SHA-256 over that text.
 * The functions that return SQL leave it to the caller to free.
 */
#ifndef DDPROBE_ENCODING_H
#define DDPROBE_ENCODING_H

#include "ddprobe/scan/field.h"
#include "libcommon/core/buf.h"

char *encoding_text(const struct field *fields, size_t count, enum dd_side side);
/* The same, less the empty piece for a NULL that its length already shows. See DD_SQL_JOINED_HASH.
 */
char *encoding_lean_text(const struct field *fields, size_t count, enum dd_side side);
char *encoding_hash(const struct field *fields, size_t count, enum dd_side side, bool native);
/* Something short that differs when the field does: its wire text, or a hash of it. */
char *encoding_fingerprint(const struct field *field, enum dd_side side, bool native);

/* The same in C: what a row of this one canonical text, which may be NULL, must hash to. */
int encoding_reference_hash(enum dd_type form, const char *text, uint64_t *hash,
                            struct dd_error *err);

#endif

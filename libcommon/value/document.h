/*
 * Documents are JSON values, arrays, sets, maps and composites. However one is written, it is
 * rewritten here as the same JSON: members in order of their keys' length and then bytes, and those
 * of one key as they came; ", " and ": " between things; only the escapes that JSON needs; exact
 * numbers with no idle zeros. That is how the servers print JSON, so a key looks as people know it.
 */
#ifndef DD_DOCUMENT_H
#define DD_DOCUMENT_H

#include "libcommon/core/buf.h"
#include "libcommon/value/notation.h"

/* Memory that is reused from one document to the next, by one thread. */
struct document_writer;

struct document_writer *document_writer_new(void);
void document_writer_free(struct document_writer *writer);

/* The length of the bounds that an array's text starts with, their = included; or 0. */
size_t document_bounds_length(const char *text, size_t length);
/* Appends the canonical JSON. For text that is no such document, adds nothing and says false. */
bool document_add(struct document_writer *writer, struct dd_buf *out, const char *text,
                  size_t length, const struct document_options *options);

#endif

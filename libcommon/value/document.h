/*
 * Documents are JSON values, arrays, sets and maps. However one is written, it is rewritten here as
 * the same JSON: members in order of their keys' length and then bytes, with only the last of a
 * repeated key; ", " and ": " between things; only the escapes that JSON needs; exact numbers with
 * no idle zeros. That is how the servers print JSON, so a key looks as people know it.
 */
#ifndef DDPROBE_DOCUMENT_H
#define DDPROBE_DOCUMENT_H

#include <stdbool.h>

#include "libcommon/core/buf.h"

enum notation {
    NOTATION_NONE,
    NOTATION_JSON,
    NOTATION_SET,        /* a,b */
    NOTATION_ARRAY_TEXT, /* JSON, or {a,"b c",NULL} */
    NOTATION_MAP_TEXT,   /* JSON, or "a"=>"1", "b"=>NULL */
};

enum scalar_type {
    SCALAR_STRING,
    SCALAR_NUMBER,
    SCALAR_BOOLEAN,
    SCALAR_UNTYPED, /* from a notation that has only text; a string unless it is rewritten */
};

/* A value that holds no others, and is not null. A string's text has no quotes or escapes. */
struct scalar {
    enum scalar_type type;
    const char *text;
    size_t length;
};

struct document_options {
    enum notation notation;
    bool any_order; /* the outermost array is a set */
    /* If set, it may replace each scalar that lies within arrays alone. */
    void (*rewrite)(void *context, struct scalar *element);
    void *context;
};

/* Memory that is reused from one document to the next, by one thread. */
struct document_writer;

struct document_writer *document_writer_new(void);
void document_writer_free(struct document_writer *writer);

/* Appends the canonical JSON. For text that is no such document, adds nothing and says false. */
bool document_add(struct document_writer *writer, struct dd_buf *out, const char *text,
                  size_t length, const struct document_options *options);

#endif

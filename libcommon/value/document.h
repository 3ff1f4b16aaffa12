/*
 * Documents are JSON values, arrays, sets, maps and composites. However one is written, it is
 * rewritten here as the same JSON: members in order of their keys' length and then bytes, and those
 * of one key as they came; ", " and ": " between things; only the escapes that JSON needs; exact
 * numbers with no idle zeros. That is how the servers print JSON, so a key looks as people know it.
 */
#ifndef DDPROBE_DOCUMENT_H
#define DDPROBE_DOCUMENT_H

#include <stdbool.h>

#include "libcommon/connector/ddconnector.h"
#include "libcommon/core/buf.h"

enum notation {
    NOTATION_NONE,
    NOTATION_JSON,
    NOTATION_SET,         /* a,b */
    NOTATION_ARRAY_TEXT,  /* JSON, or {a,"b c",NULL} */
    NOTATION_MAP_TEXT,    /* JSON, or "a"=>"1", "b"=>NULL */
    NOTATION_RECORD_TEXT, /* JSON, or (a,"b c",) */
};

enum scalar_type {
    SCALAR_STRING,
    SCALAR_NUMBER,
    SCALAR_BOOLEAN,
    SCALAR_UNTYPED, /* from a notation that has only text; a string unless it is rewritten */
    SCALAR_WRITTEN, /* rewritten as a whole document, which is canonical already */
};

/* A value that holds no others, and is not null. A string's text has no quotes or escapes. */
struct scalar {
    enum scalar_type type;
    const char *text;
    size_t length;
};

struct document_options {
    enum notation notation;
    bool any_order;                 /* the outermost array is a set */
    bool is_array;                  /* it may start with its bounds, as in [0:2]=, which are kept */
    bool drops_repeats, loose_json; /* as in struct dd_column */
    const struct dd_column *record; /* the composite whose members name a record's fields */

    /*
     * A shape is the caller's word for what lies at some place in the document, or NULL for nothing
     * in particular. `inner` gives that of an object's member, or with no key of an array's
     * element. `rewrite` may replace any scalar that has a shape, except the document itself.
     */
    const void *shape;
    const void *(*inner)(const void *shape, const char *key, size_t length);
    void (*rewrite)(void *context, const void *shape, struct scalar *scalar);
    void *context;
};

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

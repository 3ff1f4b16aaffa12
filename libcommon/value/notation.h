/* How a document is written, and what its reader and its writer tell each other. */
#ifndef DD_NOTATION_H
#define DD_NOTATION_H

#include <stdbool.h>

#include "libcommon/connector/ddconnector.h"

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

#endif

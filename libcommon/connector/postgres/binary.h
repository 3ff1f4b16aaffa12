/* Decodes the messages of a binary COPY into rows of cells. It needs no connection. */
#ifndef DD_POSTGRES_BINARY_H
#define DD_POSTGRES_BINARY_H

#include <postgres_ext.h>

#include "libcommon/connector/ddconnector.h"
#include "libcommon/core/buf.h"

/* The built-in types keep these numbers in every version. */
enum pg_oid {
    OID_BOOL = 16,
    OID_BYTEA = 17,
    OID_NAME = 19,
    OID_INT8 = 20,
    OID_INT2 = 21,
    OID_INT4 = 23,
    OID_TEXT = 25,
    OID_FLOAT4 = 700,
    OID_FLOAT8 = 701,
    OID_BPCHAR = 1042,
    OID_VARCHAR = 1043,
    OID_DATE = 1082,
    OID_TIME = 1083,
    OID_TIMESTAMP = 1114,
    OID_TIMESTAMPTZ = 1184,
    OID_NUMERIC = 1700,
    OID_UUID = 2950,
};

struct pg_decoder {
    const struct dd_statement *statement;
    Oid *types; /* one for each column */
    struct dd_cell *cells;
    struct dd_buf *texts; /* for each column, room that its values reuse */
    bool started, ended;
};

bool pg_can_decode(Oid type);
/* It borrows both arguments. */
struct pg_decoder pg_decoder_new(const struct dd_statement *statement, Oid *types);
void pg_decoder_free(struct pg_decoder *decoder);
/* Sets one of its cells from a value that is not NULL. False if that is malformed. */
bool pg_decode_field(struct pg_decoder *decoder, size_t column, const char *at, size_t length);
/* Hands the rows of one message to the stream's sink. False if the message is malformed. */
bool pg_decode(struct pg_decoder *decoder, const char *message, size_t length);

#endif

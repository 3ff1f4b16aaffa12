/*
 * A method is a way to hash one side's rows. It answers two questions about a selection of them:
 * their totals by bucket, and each row's key and digests. The scan, the search for differences and
 * the look-ups by key are all built from those two, so they work alike under every method.
 *
 * Both calls only send a statement on the idle connection. Its answer arrives on that connection's
 * thread, while connections_run() waits.
 */
#ifndef DDPROBE_METHOD_H
#define DDPROBE_METHOD_H

#include "ddprobe/scan/connections.h"
#include "ddprobe/scan/selection.h"
#include "ddprobe/scan/totals.h"

/* Both sides of a run must use the same. */
enum digest {
    DIGEST_PORTABLE, /* from SHA-256: the same in every engine, method and run */
    DIGEST_NATIVE,   /* faster: two like engines' own, or XXH3 when both sides stream */
};

struct totals_request {
    struct selection selection;
    const struct layout *layout; /* sorts the rows into the buckets of `into` */
    bool digests, key_checks;    /* what is wanted besides counts */
    struct totals *into;
};

/* One row. All of it is borrowed for the call. */
struct row {
    size_t bucket;             /* in the request's layout, if it has one */
    const char *const *key;    /* the wire text of each key column, or NULL for NULL */
    const uint64_t *digests;   /* one for each compared column outside the key */
    dd_instant time;           /* its timestamp, or DD_NO_INSTANT */
    const char *const *values; /* if asked for, the wire text of every compared column */
};

typedef int row_handler(void *context, const struct row *row, struct dd_error *err);

/* Where the selection is by keys, other rows may come too. Where it is by buckets, none does. */
struct rows_request {
    struct selection selection;
    const struct layout *layout; /* may be NULL */
    bool values;
    row_handler *handle;
    void *context;
};

struct reader;

struct method {
    const char *name;
    /* These copy what they need of the request, and set the connection's `statement`. */
    void (*totals)(const struct reader *reader, struct connection *connection,
                   const struct totals_request *request);
    void (*rows)(const struct reader *reader, struct connection *connection,
                 const struct rows_request *request);
    /* The SQL that `totals` would send, which the caller frees. */
    char *(*explain)(const struct reader *reader, const struct connection *connection,
                     const struct totals_request *request);
};

/* Both tables, ready to be read. */
struct reader {
    const struct scope *scope;
    struct connections *connections;
    const struct method *method[DD_SIDES];
    enum digest digest;     /* of buckets, and of the key where that chooses a row's bucket */
    enum digest row_digest; /* of a row's columns; it may be made portable before any is read */
    json_t *notes;          /* sentences for the result, on why a side streams */
};

#endif

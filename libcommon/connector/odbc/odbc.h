/*
 * A connection through the ODBC driver manager, for the odbc: and snowflake: connectors.
 *
 * In the C locale many drivers replace whatever is not ASCII, so such text goes through ODBC's
 * UTF-16 functions.
 */
#ifndef DD_ODBC_H
#define DD_ODBC_H

#include <iconv.h>
#include <pthread.h>
#include <sqlext.h>
#include <stdatomic.h>

#include "libcommon/connector/ddconnector.h"
#include "libcommon/core/buf.h"

/* An ODBC diagnostic record. */
struct dd_diagnosis {
    const char *sqlstate;
    long code;
    const char *message;
    bool logging_in;
};

struct dd_odbc;

/* Words a fault, and returns -1. Each connector knows which messages can quote a row's value. */
typedef int dd_odbc_explainer(const struct dd_odbc *odbc, const struct dd_diagnosis *diagnosis,
                              struct dd_fault *fault);

/* The SQLSTATE, of our own making, for text that is not the UTF-16 that it should be. */
#define DD_ODBC_GARBLED "IMUTF"

/* Start it as {0}. */
struct dd_odbc {
    dd_odbc_explainer *explain;
    SQLHENV environment;
    SQLHDBC connection;
    SQLHSTMT statement;
    bool connected;
    bool narrow_text; /* set it for a driver whose values must be exchanged as UTF-8 */
    iconv_t to_wide, from_wide;

    atomic_bool cancelled;
    pthread_mutex_t lock; /* guards `waiting` */
    bool waiting;         /* in a call that SQLCancel may interrupt */
};

/* Functions that can fail fill in the fault, and return -1. */
int dd_odbc_start(struct dd_odbc *odbc, dd_odbc_explainer *explain, struct dd_fault *fault);
bool dd_odbc_has_driver(const struct dd_odbc *odbc, const char *name);
/* `wide` chooses SQLDriverConnectW, which some drivers take as the request to speak Unicode. */
int dd_odbc_connect(struct dd_odbc *odbc, const char *login, bool wide, struct dd_fault *fault);
void dd_odbc_close(struct dd_odbc *odbc);

/* Starts a statement, whose rows fetch.h reads. Call dd_odbc_finish() even if this fails. */
int dd_odbc_execute(struct dd_odbc *odbc, const char *sql, struct dd_fault *fault);
void dd_odbc_finish(struct dd_odbc *odbc);
/* Runs a statement, and drops its rows. */
int dd_odbc_command(struct dd_odbc *odbc, const char *sql, struct dd_fault *fault);

/* Put these around any other call on the statement that can wait for the server. */
int dd_odbc_begin_wait(struct dd_odbc *odbc, struct dd_fault *fault);
int dd_odbc_end_wait(struct dd_odbc *odbc, SQLRETURN outcome, struct dd_fault *fault);
/* From any thread. The statement under way fails, and so do later ones while `cancelled` is set. */
void dd_odbc_cancel(struct dd_odbc *odbc);

/* Explains why the last call on a handle failed, and returns -1. */
int dd_odbc_explain(const struct dd_odbc *odbc, SQLSMALLINT kind, SQLHANDLE handle,
                    struct dd_fault *fault);
/* Returns 0 if a call on the statement succeeded; else explains it. */
int dd_odbc_check(const struct dd_odbc *odbc, SQLRETURN outcome, struct dd_fault *fault);

/* These replace the contents of `out`, which then ends in a zero character of its width. */
int dd_odbc_widen(const struct dd_odbc *odbc, const char *text, struct dd_buf *out,
                  struct dd_fault *fault);
int dd_odbc_narrow(const struct dd_odbc *odbc, const void *wide, size_t bytes, struct dd_buf *out,
                   struct dd_fault *fault);
bool dd_odbc_is_ascii(const char *text);

/* ODBC passes an attribute's number in the place of a pointer. */
static inline SQLPOINTER dd_odbc_number(SQLULEN number)
{
    return (SQLPOINTER)number; /* NOLINT(*-int-to-ptr) */
}

#endif

/* A connection of the odbc: connector, and what its driver has said about itself. */
#ifndef DD_ODBC_LINK_H
#define DD_ODBC_LINK_H

#include <locale.h>

#include "libcommon/connector/odbc/odbc.h"
#include "libcommon/connector/odbc/quirks.h"

struct dd_odbc_link {
    struct dd_odbc odbc; /* first, so that an explainer can find the link */
    const struct dd_odbc_quirks *quirks;
    const char *tls_remedy; /* NULL unless the TLS settings are ours */
    locale_t locale;
    enum dd_folding folding;
    char quote;  /* of names; 0 if the driver names none */
    char escape; /* of _ and % in the catalog's search patterns; likewise */
    bool has_schemas, has_catalogs;
    char catalog[512]; /* the current one */
    bool in_transactions;
};

/* Call both on the thread that uses the link, and close it even if opening fails. */
int dd_odbc_link_open(struct dd_odbc_link *link, const struct dd_setting *settings,
                      struct dd_fault *fault);
void dd_odbc_link_close(struct dd_odbc_link *link);

/*
 * Closes the statement and rolls its transaction back, so that no lock or snapshot is kept.
 * Returns `failed`, or -1 if the connection turns out to be lost.
 */
int dd_odbc_link_finish(struct dd_odbc_link *link, int failed, struct dd_fault *fault);

#endif

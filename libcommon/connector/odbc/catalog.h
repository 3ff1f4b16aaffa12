/* Answers about tables, from ODBC's catalog calls. */
#ifndef DD_ODBC_CATALOG_H
#define DD_ODBC_CATALOG_H

#include "libcommon/connector/odbc/link.h"

/* As dd_connector.ask. The caller ends the transaction. */
int dd_odbc_ask(struct dd_odbc_link *link, const struct dd_question *question,
                struct dd_fault *fault);

#endif

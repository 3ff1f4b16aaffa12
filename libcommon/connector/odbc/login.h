/* The connection string: what the user gave, and our defaults for the drivers that we know. */
#ifndef DD_ODBC_LOGIN_H
#define DD_ODBC_LOGIN_H

#include <jansson.h>

#include "libcommon/core/buf.h"
#include "libcommon/core/error.h"

/* If the TLS settings are ours, `tls_remedy` is set to the attributes that choose otherwise. */
int dd_odbc_word_login(struct dd_buf *login, const char **tls_remedy, json_t *settings,
                       struct dd_error *err);

#endif

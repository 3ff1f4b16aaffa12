/*
 * MySQL's option files. libmariadb can read them, but only as it connects, when they override what
 * its caller chose; and it passes over ssl-mode. So they are read here, and it is not told of them.
 */
#ifndef DD_MYSQL_OPTIONS_H
#define DD_MYSQL_OPTIONS_H

#include <mysql.h>

#include "libcommon/settings/tls.h"

/* The client's options from the usual files, as dd_ini_read() gives them, under one name each. */
json_t *my_options_read(void);
/* Whether they give the fingerprint of the server's certificate. */
bool my_options_pin(const json_t *options);
/* What they say about TLS. Fails on a value that means nothing. */
int my_options_wish(struct dd_tls_wish *wish, const json_t *options, enum dd_reach reach,
                    struct dd_error *err);
/* Passes on those that cannot weaken the session, and that suit this mode. Nonzero on failure. */
int my_options_apply(MYSQL *connection, const json_t *options, const struct dd_tls *tls);

#endif

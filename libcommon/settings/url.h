/* Connection URLs: scheme://user:password@host:port/dbname?key=value, or scheme:path. */
#ifndef DD_URL_H
#define DD_URL_H

#include <jansson.h>

#include "libcommon/core/error.h"
#include "libcommon/settings/attributes.h"

/*
 * The URL's parts as settings (see settings.h), percent-decoded. Its secrets are remembered for
 * masking, and no error quotes it.
 */
json_t *dd_url_parse(const char *url, struct dd_error *err);

/* The URL without its password and query, fit for records. The caller frees it. */
char *dd_url_label(const char *url);

#endif

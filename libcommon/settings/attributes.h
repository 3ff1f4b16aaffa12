/* ODBC connection strings: KEYWORD=VALUE;KEYWORD={VALUE}, where }} in braces stands for }. */
#ifndef DD_ATTRIBUTES_H
#define DD_ATTRIBUTES_H

#include <jansson.h>
#include <stdbool.h>

/* Whether an attribute, or any other setting, of this name holds a secret. */
bool dd_setting_is_secret(const char *key);

/*
 * The values by upper-case keyword, or NULL if the string is malformed. Of a repeated keyword the
 * first counts, as in ODBC. Its secrets are remembered for masking.
 */
json_t *dd_attributes_parse(const char *text);

/* Only the attributes that say where the database is; NULL if malformed. The caller frees it. */
char *dd_attributes_label(const char *text);

#endif

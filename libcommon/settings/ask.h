/* Asking ddconf for what records must not carry, as git asks a credential helper. */
#ifndef DD_ASK_H
#define DD_ASK_H

#include <jansson.h>

#include "libcommon/core/buf.h"
#include "libcommon/core/error.h"

/* Runs a program with no input, and collects its standard output and its wait status. */
int dd_capture(const char *const *argv, struct dd_buf *output, int *status, struct dd_error *err);

/*
 * Runs `ddconf [-C config] option [value]`, found beside this program and then on PATH, and
 * returns the one JSON object that it prints. If ddconf fails, its error record becomes `err`.
 * `config` and `value` may be NULL.
 */
json_t *dd_ask_ddconf(const char *config, const char *option, const char *value,
                      struct dd_error *err);
/* Collects all that plain `ddconf` prints, whatever its exit status. */
int dd_ask_definitions(const char *config, struct dd_buf *lines, struct dd_error *err);

#endif

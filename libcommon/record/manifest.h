/* The record that ends ddconf's output. */
#ifndef DD_MANIFEST_H
#define DD_MANIFEST_H

#include <jansson.h>

#include "libcommon/core/error.h"

/* Refuses (exit 3) a manifest of no definitions, since checking nothing must not look like a pass.
 */
int dd_refuse_empty_manifest(const json_t *record, struct dd_error *err);

#endif

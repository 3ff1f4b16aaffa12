/* From a URL's scheme to its connector, built in or a plugin. */
#ifndef DD_REGISTRY_H
#define DD_REGISTRY_H

#include "libcommon/connector/ddconnector.h"
#include "libcommon/core/error.h"

/* The connector stays loaded for the life of the program. */
const struct dd_connector *dd_connector_find(const char *scheme, struct dd_error *err);

#endif

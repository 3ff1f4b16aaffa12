/* --suggest: prints the `schemas:` part of a tap's config, from the two catalogs alone. */
#ifndef DDPROBE_SUGGEST_H
#define DDPROBE_SUGGEST_H

#include "ddprobe/request.h"

int suggest_config(const struct request *request, struct dd_error *err);

#endif

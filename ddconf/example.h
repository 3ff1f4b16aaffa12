/* A commented project to start from. */
#ifndef DDCONF_EXAMPLE_H
#define DDCONF_EXAMPLE_H

#include "libcommon/core/error.h"

/* With the three URLs, the project runs as it is. With none, it has made-up connections. */
struct example {
    const char *folder;
    const char *source, *target, *backend;
    const char *schema, *target_schema; /* NULL for the engine's usual one */
};

/* Makes the folder if need be, overwrites nothing, and writes no secret. */
int example_write(const struct example *example, struct dd_error *err);

#endif

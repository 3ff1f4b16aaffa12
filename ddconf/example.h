/* A commented project to start from. */
#ifndef DDCONF_EXAMPLE_H
#define DDCONF_EXAMPLE_H

#include "libcommon/core/error.h"

/* Makes the folder if need be, and overwrites nothing. */
int example_write(const char *folder, struct dd_error *err);

#endif

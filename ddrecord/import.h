/* ddrecord import. */
#ifndef DDRECORD_IMPORT_H
#define DDRECORD_IMPORT_H

#include "libcommon/record/input.h"

/* Imports all of ddconf's output or none of it, and reports what changed. */
int import_project(struct dd_input *input, const char *config, struct dd_error *err);

#endif

/* Does all that the command line asks for: the tables that it names, or else the records. */
#ifndef DDPROBE_RUN_H
#define DDPROBE_RUN_H

#include "ddprobe/request.h"
#include "libcommon/record/input.h"

int run_request(const struct request *request, struct dd_input *records, struct dd_error *err);

#endif

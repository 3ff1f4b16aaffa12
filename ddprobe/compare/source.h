/* A stale replica agrees with a stale copy, so nothing is compared with one. */
#ifndef DDPROBE_SOURCE_H
#define DDPROBE_SOURCE_H

#include "ddprobe/compare/compare.h"

enum freshness {
    SOURCE_UNTOLD = -1, /* it will not say, or the role may not ask */
    SOURCE_FRESH,
    SOURCE_BEHIND,
};

/* Waits for a replica while it shows life. For any answer but SOURCE_FRESH, `err` says why. */
enum freshness source_await(const struct run *run, struct dd_error *err);

#endif

/*
 * The versions that each side has shown, in fixed memory. A new one may push out an old one, which
 * only loses a chance to find that the sides have met. Start it as {0}.
 */
#ifndef DDPROBE_SIGHTINGS_H
#define DDPROBE_SIGHTINGS_H

#include "ddprobe/diff/finding.h"

struct sightings {
    uint64_t (*slots)[DD_SIDES];
};

/*
 * Notes that the side holds so many rows with that digest under `name`, which stands for a row's
 * key or for a bucket. Returns whether the other side was ever seen to hold the same.
 */
bool sightings_add(struct sightings *sightings, enum dd_side side, const char *name, int64_t rows,
                   uint64_t digest);
void sightings_free(struct sightings *sightings);

#endif

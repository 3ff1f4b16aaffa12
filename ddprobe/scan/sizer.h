/*
 * Sizes chunks so that each takes about a second of work. A statement also has a fixed cost, for
 * round trips and planning, which no smaller chunk would save. It is pure.
 */
#ifndef DDPROBE_SIZER_H
#define DDPROBE_SIZER_H

#include <stdbool.h>
#include <stdint.h>

/* Set the first four; the rest start as zero. Sizes are in rows. */
struct sizer {
    int64_t size;      /* of the next chunk */
    int64_t safe_size; /* what `size` may reach on the word of chunks that were far from full */
    double fixed_seconds, timeout_seconds;

    int64_t known_size; /* an earlier chunk, against which a much smaller one is timed */
    double known_seconds;
    bool was_halved;
};

/* Hears how a chunk that was meant to hold `size` rows went. `rows` is -1 if that is not known. */
void sizer_learn(struct sizer *sizer, int64_t size, int64_t rows, double seconds);

#endif

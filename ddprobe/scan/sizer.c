#include "ddprobe/scan/sizer.h"

#include <math.h>
#include <sys/param.h>

enum {
    LARGEST_CHUNK = 1000000000,
    GROWTH_LIMIT = 10,
    WORK_TO_FIXED = 4, /* a distant server is given this much work for each second of waiting */
    FIXED_SECONDS_LIMIT = 5,
};

/* If half as many rows took as long, the time was not spent on rows. */
static void learn_fixed_cost(struct sizer *sizer, int64_t size, double seconds)
{
    const bool is_halved = size <= sizer->known_size / 2;
    if (is_halved && fabs(seconds - sizer->known_seconds) < sizer->known_seconds / 5)
        sizer->fixed_seconds = fmin(0.9 * fmin(seconds, sizer->known_seconds), FIXED_SECONDS_LIMIT);
    sizer->fixed_seconds = fmin(sizer->fixed_seconds, seconds);
    sizer->was_halved |= is_halved;
    if (is_halved || size >= sizer->known_size) {
        sizer->known_size = size;
        sizer->known_seconds = seconds;
    }
}

void sizer_learn(struct sizer *sizer, int64_t size, int64_t rows, double seconds)
{
    learn_fixed_cost(sizer, size, seconds);
    const double fixed = sizer->fixed_seconds;
    const double spare = fmax(sizer->timeout_seconds - fixed, sizer->timeout_seconds / 2);
    const double aim = fmin(fmax(1, WORK_TO_FIXED * fixed), spare / 4);
    double growth = aim / fmax(seconds - fixed, aim / GROWTH_LIMIT);
    /* Before the size settles, it is halved once to see what that saves. */
    if (!sizer->was_halved && growth > 0.5 && growth < 1.5)
        growth = 0.49;
    const int64_t fitting = (int64_t)fmax(1, fmin(round((double)size * growth), LARGEST_CHUNK));
    /* Gaps, empty pages and rows that a filter drops are quick, but the next chunk may be full. */
    if (rows >= MAX(size / 4, 1))
        sizer->size = fitting;
    else
        sizer->size = MIN(fitting, MAX(sizer->size, MIN(2 * size, sizer->safe_size)));
}

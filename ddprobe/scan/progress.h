/* A progress bar on standard error, for work that lasts and only when that is a terminal. */
#ifndef DDPROBE_PROGRESS_H
#define DDPROBE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* Start it as {0}. */
struct progress {
    const char *activity; /* NULL: nothing is under way */
    double started_at;
    double fraction; /* 0 while unknown */
    int64_t rows;
    bool on_screen;
};

void progress_begin(struct progress *progress, const char *activity);
void progress_draw(struct progress *progress);
/* Wipes the bar. */
void progress_end(struct progress *progress);

#endif

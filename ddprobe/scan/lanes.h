/* Keeps the connections of both sides working at once, with rests between statements. */
#ifndef DDPROBE_LANES_H
#define DDPROBE_LANES_H

#include "ddprobe/comparison/comparison.h"

struct errands {
    /* Whether this side has statements left to send. */
    bool (*remain)(void *context, enum dd_side side);
    /* May send one on the idle lane; it must if no other lane of that side is busy. */
    void (*start)(void *context, struct lane *lane);
    /* Hears that one is done, and may send the next at once. Can be NULL. */
    void (*finish)(void *context, struct lane *lane, double seconds);
    void *context;
};

int lanes_run(struct comparison *comparison, const struct errands *errands, struct dd_error *err);
/* Waits, minding signals, and lets go of links that would keep a writer out meanwhile. */
int lanes_pause(struct comparison *comparison, int64_t seconds, struct dd_error *err);
/* Minds signals and the watch, without waiting: for long work on the client. */
int lanes_breathe(struct comparison *comparison, struct dd_error *err);

#endif

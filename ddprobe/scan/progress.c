#include "ddprobe/scan/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "libcommon/core/text.h"
#include "libcommon/time/duration.h"
#include "libcommon/time/instant.h"

enum {
    BAR_WIDTH = 24,
    QUIET_SECONDS = 1
};

void progress_begin(struct progress *progress, const char *activity)
{
    progress_end(progress);
    *progress = (struct progress){.activity = activity, .started_at = dd_clock()};
}

static void add_bar(struct dd_buf *line, const struct progress *progress, double elapsed)
{
    double fraction = progress->fraction < 0.99 ? progress->fraction : 0.99;
    dd_buf_add(line, "[");
    for (int i = 0; i < BAR_WIDTH; i++)
        dd_buf_add_char(line, i < fraction * BAR_WIDTH ? '#' : '.');
    dd_buf_addf(line, "] %2.0f%%  %.0f rows/s  ", fraction * 100, (double)progress->rows / elapsed);
    dd_duration_format(line, (int64_t)(elapsed * (1 - fraction) / fraction) + 1);
    dd_buf_add(line, " left");
}

void progress_draw(struct progress *progress)
{
    double elapsed = dd_clock() - progress->started_at;
    if (!progress->activity || elapsed < QUIET_SECONDS || !isatty(STDERR_FILENO) ||
        dd_text_is(getenv("TERM"), "dumb"))
        return;
    dd_auto_buf line = {0};
    if (progress->fraction > 1e-6)
        add_bar(&line, progress, elapsed);
    else
        dd_duration_format(&line, (int64_t)elapsed);
    (void)fprintf(stderr, "\r%s %s\033[K", progress->activity, line.data);
    progress->on_screen = true;
}

void progress_end(struct progress *progress)
{
    if (progress->on_screen)
        (void)fputs("\r\033[K", stderr);
    *progress = (struct progress){0};
}

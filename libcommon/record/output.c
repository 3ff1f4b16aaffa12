#include "libcommon/record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/record.h"

static struct {
    _Atomic enum dd_exit worst;
    bool text;
    atomic_bool broken;
} output;

int dd_output_choose(const char *format, struct dd_error *err)
{
    if (format && !dd_text_is(format, "json") && !dd_text_is(format, "text"))
        return dd_refuse(err, "--format: '%s' is neither json nor text", format);
    output.text = format ? dd_text_is(format, "text") : isatty(STDOUT_FILENO);
    return 0;
}

bool dd_output_is_text(void)
{
    return output.text;
}

/* Best effort: a terminal or a network file may not lock, and the line must still go out. */
static void lock_output(short type)
{
    struct flock whole = {.l_type = type, .l_whence = SEEK_SET};
    while (fcntl(STDOUT_FILENO, F_SETLKW, &whole) && errno == EINTR)
        continue;
}

static void break_output(int cause)
{
    dd_exit_raise(DD_EXIT_ERROR);
    if (!atomic_exchange(&output.broken, true))
        dd_say("cannot write to standard output: %s", strerror(cause));
}

/* Nothing is written through stdout's buffer, but its lock is at hand, and it is recursive. */
void dd_output_hold(void)
{
    flockfile(stdout);
}

void dd_output_release(void)
{
    funlockfile(stdout);
}

void dd_write(const char *lines, size_t length)
{
    dd_output_hold();
    lock_output(F_WRLCK);
    while (length && !output.broken) {
        ssize_t written = write(STDOUT_FILENO, lines, length);
        if (written >= 0) {
            lines += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            (void)poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            break_output(errno);
        }
    }
    lock_output(F_UNLCK);
    dd_output_release();
}

void dd_emit(const json_t *record)
{
    dd_auto_buf line = {0};
    dd_json_dump(&line, record, 0);
    dd_exit_raise(dd_record_exit(record));
    if (line.length > DD_RECORD_LIMIT) {
        struct dd_error err = {0};
        dd_refuse(&err, "cannot write a record: it is over the limit of 1 MiB");
        dd_report(&err);
        return;
    }
    dd_buf_add_char(&line, '\n');
    dd_write(line.data, line.length);
}

void dd_report(struct dd_error *err)
{
    if (err->exit < DD_EXIT_ERROR)
        err->exit = DD_EXIT_ERROR;
    dd_say("%s", err->message);
    if (*err->hint)
        dd_say("hint: %s", err->hint);
    dd_exit_raise(err->exit);
    if (!output.text) {
        json_auto_t *record = dd_error_record(err);
        dd_emit(record);
    }
    *err = (struct dd_error){0};
}

bool dd_output_broken(void)
{
    struct pollfd reader = {.fd = STDOUT_FILENO};
    if (!output.broken && poll(&reader, 1, 0) > 0 && reader.revents & (POLLERR | POLLHUP))
        break_output(EPIPE);
    return output.broken;
}

void dd_exit_raise(enum dd_exit status)
{
    enum dd_exit worst = output.worst;
    while (status > worst && !atomic_compare_exchange_weak(&output.worst, &worst, status))
        continue;
}

int dd_exit_status(void)
{
    return (int)output.worst;
}

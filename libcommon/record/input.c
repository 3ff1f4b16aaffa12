#include "libcommon/record/input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"
#include "libcommon/time/instant.h"

/* A record over the limit is skipped, to reach the next. One this long may never end. */
enum {
    SKIP_LIMIT = 64 * DD_RECORD_LIMIT
};

static bool is_shared(const struct dd_input *input)
{
    return !input->argument_count && getenv("DD_SHARED_INPUT");
}

/* Milliseconds that reading may still take; -1 for no limit. */
static int patience(struct dd_input *input)
{
    if (!dd_stop_signal())
        return -1;
    if (input->drain_deadline == 0)
        input->drain_deadline = dd_clock() + input->drain_seconds;
    double left = input->drain_deadline - dd_clock();
    return left > 0 ? (int)(left * 1000) + 1 : 0;
}

static int check_signal(struct dd_input *input, struct dd_error *err)
{
    if (patience(input) != 0)
        return 0;
    return dd_fail(err, "stopped by %s before the end of the input", dd_stop_signal_name());
}

/* How much of a shared pipe is ours: up to the end of a line. tee() looks and takes nothing. */
static size_t own_share(void)
{
    char ahead[PIPE_BUF];
    int copy[2];
    if (pipe2(copy, O_CLOEXEC))
        return 1;
    ssize_t got = tee(STDIN_FILENO, copy[1], sizeof ahead, SPLICE_F_NONBLOCK);
    if (got > 0)
        got = read(copy[0], ahead, sizeof ahead);
    (void)close(copy[0]);
    (void)close(copy[1]);
    if (got <= 0)
        return 1;
    const char *newline = memchr(ahead, '\n', (size_t)got);
    return newline ? (size_t)(newline - ahead) + 1 : (size_t)got;
}

static int fill(struct dd_input *input, struct dd_error *err)
{
    struct pollfd waits[] = {{STDIN_FILENO, POLLIN, 0}, {dd_stop_fd(), POLLIN, 0}};
    int timeout = patience(input);
    if (poll(waits, timeout < 0 ? 2 : 1, timeout) < 0 && errno != EINTR)
        return dd_fail(err, "cannot wait for standard input: %s", strerror(errno));
    if (!waits[0].revents)
        return check_signal(input, err);

    char block[65536];
    ssize_t got = read(STDIN_FILENO, block, is_shared(input) ? own_share() : sizeof block);
    if (got < 0 && errno != EINTR && errno != EAGAIN)
        return dd_fail(err, "cannot read standard input: %s", strerror(errno));
    input->at_end = got == 0;
    input->consumed = 0;
    dd_buf_truncate(&input->unread, 0);
    dd_buf_add_bytes(&input->unread, block, got > 0 ? (size_t)got : 0);
    return 0;
}

/* Appends a line with its newline, dropping what is far past the limit. Returns 1, 0 or -1. */
static int add_line(struct dd_input *input, struct dd_buf *text, struct dd_error *err)
{
    bool any = false;
    for (const char *newline = NULL; !newline && !input->at_end;) {
        const char *start = dd_buf_text(&input->unread) + input->consumed;
        size_t length = input->unread.length - input->consumed;
        if (!length && fill(input, err))
            return -1;
        if (!length)
            continue;
        if ((newline = memchr(start, '\n', length)))
            length = (size_t)(newline - start) + 1;
        if (text->length <= 2 * DD_RECORD_LIMIT)
            dd_buf_add_bytes(text, start, length);
        else if ((input->skipped += length) > SKIP_LIMIT)
            return dd_refuse(
                err,
                "line %ld: the record is over the limit of 1 MiB and shows no end, so the rest of the input is not read",
                input->position + 1);
        input->consumed += length;
        any = true;
    }
    input->position += any;
    return any;
}

/* Drops a leading BOM and trailing white space. */
static void tidy(struct dd_buf *text)
{
    if (text->length >= 3 && memcmp(text->data, "\xEF\xBB\xBF", 3) == 0) {
        memmove(text->data, text->data + 3, text->length - 3);
        dd_buf_truncate(text, text->length - 3);
    }
    while (text->length && text->data[text->length - 1] &&
           strchr(" \t\r\n", text->data[text->length - 1]))
        dd_buf_truncate(text, text->length - 1);
}

/* Whether the next line starts as the inside or the end of an indented object does. */
static int continues_object(struct dd_input *input, struct dd_error *err)
{
    while (input->consumed == input->unread.length && !input->at_end)
        if (fill(input, err))
            return -1;
    return !input->at_end && input->unread.data[input->consumed] != '{';
}

static int add_indented_lines(struct dd_input *input, struct dd_buf *text, struct dd_error *err)
{
    for (bool closed = false; !closed;) {
        int more = continues_object(input, err);
        if (more <= 0)
            return more;
        closed = input->unread.data[input->consumed] == '}';
        if (add_line(input, text, err) < 0)
            return -1;
    }
    return 0;
}

static int next_text(struct dd_input *input, struct dd_buf *text, struct dd_error *err)
{
    if (input->argument_count) {
        if (input->position == input->argument_count)
            return 0;
        dd_buf_add(text, input->arguments[input->position++]);
    } else if (input->position == 0 && isatty(STDIN_FILENO)) {
        dd_hint(err, "pipe records in, or see '%s --help'", dd_program_name());
        dd_refuse(err, "no records: standard input is a terminal");
        return dd_blame_usage(err);
    } else {
        int got = add_line(input, text, err);
        if (got <= 0)
            return got;
    }
    tidy(text);
    return check_signal(input, err) ? -1 : 1;
}

static json_t *parse(const struct dd_buf *text, struct dd_error *err)
{
    if (*dd_buf_text(text) == '[')
        dd_hint(err, "records come one to a line; jq -c '.[]' makes them of an array");
    if (text->length > DD_RECORD_LIMIT)
        dd_refuse(err, "the record is over the limit of 1 MiB");
    else if (memchr(text->data, '\0', text->length))
        dd_fail(err, "not JSON: it holds NUL bytes, as UTF-16 does; records are UTF-8");
    else
        return dd_record_parse(text->data, text->length, err);
    return NULL;
}

static int next_record(struct dd_input *input, json_t **record, struct dd_error *err)
{
    dd_auto_buf text = {0};
    input->skipped = 0;
    int got = !input->gave_up;
    while (got > 0 && !text.length)
        got = next_text(input, &text, err);
    long first = input->position;
    if (got > 0 && !input->argument_count && dd_text_is(text.data, "{") &&
        add_indented_lines(input, &text, err))
        got = -1;
    input->gave_up = got <= 0;
    if (got <= 0)
        return got;
    if ((*record = parse(&text, err)))
        return 1;
    if (!input->argument_count)
        return dd_wrap(err, "line %ld", first);
    if (!*err->hint)
        dd_hint(err, "each argument is one whole record; xargs needs -d '\\n' to leave them so");
    dd_wrap(err, "argument %ld", first);
    return dd_blame_usage(err);
}

/* Returns a descriptor that holds the lock, or -1. An inherited one would share it with all. */
static int lock_input(struct dd_error *err)
{
    int lock = open("/proc/self/fd/0", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    int failed = lock < 0;
    while (lock >= 0 && (failed = flock(lock, LOCK_EX)) && errno == EINTR && !dd_stop_signal())
        continue;
    if (!failed)
        return lock;
    if (dd_stop_signal())
        dd_fail(err, "stopped by %s before the end of the input", dd_stop_signal_name());
    else
        dd_fail(err, "cannot share standard input: %s", strerror(errno));
    if (lock >= 0)
        (void)close(lock);
    return -1;
}

int dd_input_next(struct dd_input *input, json_t **record, struct dd_error *err)
{
    if (input->gave_up || !is_shared(input))
        return next_record(input, record, err);
    const int lock = lock_input(err);
    input->gave_up = lock < 0;
    if (lock < 0)
        return -1;
    const int got = next_record(input, record, err);
    (void)close(lock);
    return got;
}

bool dd_input_is_ready(const struct dd_input *input)
{
    struct pollfd writer = {.fd = STDIN_FILENO, .events = POLLIN};
    return input->argument_count || input->consumed < input->unread.length ||
           poll(&writer, 1, 0) > 0;
}

void dd_input_free(struct dd_input *input)
{
    dd_buf_free(&input->unread);
}

void dd_input_each(struct dd_input *input, dd_record_handler *handle, void *context)
{
    struct dd_error err = {0};
    for (;;) {
        json_auto_t *record = NULL;
        int got = dd_input_next(input, &record, &err);
        if (got == 0 || dd_output_broken())
            return;
        if (got < 0 || handle(record, context, &err))
            dd_report(&err);
        err = (struct dd_error){0};
    }
}

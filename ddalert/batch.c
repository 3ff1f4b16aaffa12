#include "ddalert/batch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ddalert/spool.h"
#include "libcommon/core/json.h"

enum {
    FILE_LIMIT = 64 * 1024 * 1024,
    CREATE_ATTEMPTS = 100,
    OPEN_FLAGS = O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC,
};

struct batch batch_new(void)
{
    return (struct batch){.alerts = json_array(), .sent = json_object(), .fd = -1};
}

static void close_file(struct batch *batch)
{
    if (batch->fd >= 0)
        (void)close(batch->fd);
    free(batch->path);
    batch->path = NULL;
    batch->fd = -1;
}

void batch_free(struct batch *batch)
{
    close_file(batch);
    json_decref(batch->alerts);
    json_decref(batch->sent);
    free(batch->grouping);
}

static void fail_with_errno(struct batch *batch)
{
    if (!batch->failure.exit)
        dd_fail(&batch->failure, "%s: %s", batch->path, strerror(errno));
}

/* Between our open() and our lock, another ddalert may have finished the file and removed it. */
static bool is_removed(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_nlink == 0;
}

/* Another ddalert may tidy away the empty folder, or the empty file, before we have the lock. */
static void create_file(struct batch *batch, const char *folder)
{
    for (int attempt = 0; attempt < CREATE_ATTEMPTS; attempt++) {
        close_file(batch);
        if (spool_make(folder, &batch->failure))
            return;
        batch->path = spool_new_path(folder);
        batch->fd = open(batch->path, OPEN_FLAGS | O_CREAT | O_EXCL, 0600);
        if (batch->fd >= 0 && flock(batch->fd, LOCK_EX | LOCK_NB) == 0) {
            batch->is_locked = !is_removed(batch->fd);
            if (batch->is_locked)
                return;
        } else if (errno != ENOENT && errno != EEXIST && errno != EWOULDBLOCK) {
            break;
        }
    }
    fail_with_errno(batch);
    close_file(batch);
}

/* After one failure nothing more is written, since alerts are known by their place in the file. */
static void write_text(struct batch *batch, const char *text, size_t length)
{
    while (length && !batch->failure.exit) {
        const ssize_t written = write(batch->fd, text, length);
        if (written >= 0) {
            text += written;
            length -= (size_t)written;
        } else if (errno != EINTR) {
            fail_with_errno(batch);
        }
    }
}

static void apply_line(struct batch *batch, json_t *line)
{
    const char *message = dd_json_text(line, "sent"), *destination = dd_json_text(line, "to");
    if (dd_json_text(line, "alert"))
        dd_json_append(batch->alerts, json_incref(line));
    if (dd_json_text(line, "grouping") && !batch->grouping)
        batch->grouping = dd_strdup(dd_json_text(line, "grouping"));
    if (!message || !destination)
        return;
    if (!json_object_get(batch->sent, message))
        dd_json_set(batch->sent, message, json_object());
    dd_json_set(json_object_get(batch->sent, message), destination, json_true());
}

static void append_line(struct batch *batch, json_t *line)
{
    dd_auto_buf text = {0};
    dd_json_dump(&text, line, 0);
    dd_buf_add_char(&text, '\n');
    write_text(batch, text.data, text.length);
    batch->bytes += text.length;
    apply_line(batch, line);
}

/* A line that a crash or a full disk cut short is skipped, and ended so that it spoils no other. */
static void read_lines(struct batch *batch, const struct dd_buf *text)
{
    for (size_t at = 0; at < text->length;) {
        const char *start = text->data + at;
        const char *newline = memchr(start, '\n', text->length - at);
        const size_t length = newline ? (size_t)(newline - start) : text->length - at;
        json_auto_t *line = json_loadb(start, length, 0, NULL);
        apply_line(batch, line);
        if (!newline && batch->is_locked)
            write_text(batch, "\n", 1);
        at += length + 1;
    }
}

int batch_load(struct batch *batch, const char *path, struct dd_error *err)
{
    dd_auto_buf text = {0};
    batch->path = dd_strdup(path);
    batch->fd = open(path, OPEN_FLAGS);
    if (batch->fd < 0 && errno == ENOENT)
        return 0;
    batch->is_locked = batch->fd >= 0 && flock(batch->fd, LOCK_EX | LOCK_NB) == 0;
    if ((!batch->is_locked && errno != EWOULDBLOCK) || dd_buf_read(&text, batch->fd, FILE_LIMIT))
        return dd_fail(err, "cannot read the waiting alerts in %s: %s", path, strerror(errno));
    if (is_removed(batch->fd))
        batch->is_locked = false;
    else
        read_lines(batch, &text);
    return 0;
}

void batch_add(struct batch *batch, const char *folder, const struct alert *alert)
{
    json_auto_t *saved = alert_save(alert);
    if (!json_array_size(batch->alerts))
        create_file(batch, folder);
    append_line(batch, saved);
}

void batch_fix_grouping(struct batch *batch, const char *grouping)
{
    json_auto_t *line = json_object();
    dd_json_set_text(line, "grouping", grouping);
    append_line(batch, line);
}

void batch_sync(struct batch *batch)
{
    if (!batch->failure.exit && fsync(batch->fd))
        fail_with_errno(batch);
}

void batch_note_sent(struct batch *batch, const char *message, const char *destination)
{
    json_auto_t *line = json_object();
    dd_json_set_text(line, "sent", message);
    dd_json_set_text(line, "to", destination);
    append_line(batch, line);
}

bool batch_was_sent(const struct batch *batch, const char *message, const char *destination)
{
    return json_object_get(json_object_get(batch->sent, message), destination) != NULL;
}

void batch_finish(struct batch *batch)
{
    if (batch->fd >= 0 && batch->is_locked && unlink(batch->path))
        fail_with_errno(batch);
}

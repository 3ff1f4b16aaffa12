#include "libcommon/record/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/sha.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/time/instant.h"

#define SUFFIX ".ndjson"

enum {
    DIGEST_BYTES = 8,
    FILE_LIMIT = 64 * 1024 * 1024,
    CREATE_ATTEMPTS = 100,
    OPEN_FLAGS = O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC,
};

void dd_spool_add_digest(struct dd_buf *out, const char *name)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    if (!SHA256((const unsigned char *)name, strlen(name), digest))
        dd_out_of_memory();
    dd_hex_encode(out, digest, DIGEST_BYTES);
}

static const char *home_folder(void)
{
    const char *home = getenv("HOME");
    if (home && *home)
        return home;
    const struct passwd *user = getpwuid(geteuid());
    return user ? user->pw_dir : NULL;
}

char *dd_spool_locate(const char *kind, const char *owner)
{
    const char *chosen = getenv("DD_ALERT_SPOOL"), *state = getenv("XDG_STATE_HOME");
    dd_auto_buf folder = {0};
    if (chosen && *chosen)
        dd_buf_addf(&folder, "%s/", chosen);
    else if (state && *state == '/')
        dd_buf_addf(&folder, "%s/ddtools/%s/", state, kind);
    else if (home_folder())
        dd_buf_addf(&folder, "%s/.local/state/ddtools/%s/", home_folder(), kind);
    else
        return NULL;
    dd_spool_add_digest(&folder, owner);
    return dd_buf_detach(&folder);
}

int dd_spool_make(const char *folder, struct dd_error *err)
{
    if (!folder)
        return dd_fail(err, "this user has no home folder");
    dd_auto_free char *path = dd_format("%s/", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0700) && errno != EEXIST)
            return dd_fail(err, "%s: %s", path, strerror(errno));
        *slash = '/';
    }
    /* Another run may have tidied the folder away already; whoever writes there makes it again. */
    if (access(path, W_OK) && errno != ENOENT)
        return dd_fail(err, "%s: %s", folder, strerror(errno));
    return 0;
}

void dd_spool_tidy(const char *folder)
{
    if (folder)
        (void)rmdir(folder);
}

json_t *dd_spool_list(const char *folder, struct dd_error *err)
{
    struct dirent **entries = NULL;
    const int count = folder ? scandir(folder, &entries, NULL, alphasort) : 0;
    if (count < 0 && errno == EACCES && access(folder, F_OK) == 0) {
        dd_fail(err, "cannot read the spool %s: %s", folder, strerror(EACCES));
        return NULL;
    }
    json_t *paths = json_array();
    for (int i = 0; i < count; i++) {
        dd_auto_free char *path = dd_format("%s/%s", folder, entries[i]->d_name);
        if (dd_text_is(strrchr(path, '.'), SUFFIX))
            dd_json_append(paths, json_string_nocheck(path));
        free(entries[i]);
    }
    free(entries);
    return paths;
}

void dd_spool_close(struct dd_spool_file *file)
{
    if (file->fd >= 0)
        (void)close(file->fd);
    free(file->path);
    file->path = NULL;
    file->fd = -1;
}

static void fail_with_errno(struct dd_spool_file *file)
{
    if (!file->failure.exit)
        dd_fail(&file->failure, "%s: %s", file->path, strerror(errno));
}

/* Between our open() and our lock, another program may have finished the file and removed it. */
static bool is_removed(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_nlink == 0;
}

/* Another program may tidy away the empty folder, or the empty file, before we have the lock. */
void dd_spool_create(struct dd_spool_file *file, const char *folder)
{
    for (int attempt = 0; attempt < CREATE_ATTEMPTS; attempt++) {
        dd_spool_close(file);
        if (dd_spool_make(folder, &file->failure))
            return;
        file->path = dd_format("%s/%020" PRId64 "-%ld" SUFFIX, folder, dd_now(), (long)getpid());
        file->fd = open(file->path, OPEN_FLAGS | O_CREAT | O_EXCL, 0600);
        if (file->fd >= 0 && flock(file->fd, LOCK_EX | LOCK_NB) == 0) {
            file->is_locked = !is_removed(file->fd);
            if (file->is_locked)
                return;
        } else if (errno != ENOENT && errno != EEXIST && errno != EWOULDBLOCK) {
            break;
        }
    }
    fail_with_errno(file);
    dd_spool_close(file);
}

static void write_text(struct dd_spool_file *file, const char *text, size_t length)
{
    while (length && !file->failure.exit) {
        const ssize_t written = write(file->fd, text, length);
        if (written >= 0) {
            text += written;
            length -= (size_t)written;
        } else if (errno != EINTR) {
            fail_with_errno(file);
        }
    }
}

size_t dd_spool_append(struct dd_spool_file *file, const json_t *line)
{
    dd_auto_buf text = {0};
    dd_json_dump(&text, line, 0);
    dd_buf_add_char(&text, '\n');
    write_text(file, text.data, text.length);
    return text.length;
}

/* A line that a crash or a full disk cut short is skipped, and ended so that it spoils no other. */
static void read_lines(struct dd_spool_file *file, const struct dd_buf *text, json_t *lines)
{
    for (size_t at = 0; at < text->length;) {
        const char *start = text->data + at;
        const char *newline = memchr(start, '\n', text->length - at);
        const size_t length = newline ? (size_t)(newline - start) : text->length - at;
        json_t *line = json_loadb(start, length, JSON_ALLOW_NUL, NULL);
        if (line)
            dd_json_append(lines, line);
        if (!newline && file->is_locked)
            write_text(file, "\n", 1);
        at += length + 1;
    }
}

json_t *dd_spool_load(struct dd_spool_file *file, const char *path, struct dd_error *err)
{
    dd_auto_buf text = {0};
    file->path = dd_strdup(path);
    file->fd = open(path, OPEN_FLAGS);
    if (file->fd < 0 && errno == ENOENT)
        return json_array();
    file->is_locked = file->fd >= 0 && flock(file->fd, LOCK_EX | LOCK_NB) == 0;
    if ((!file->is_locked && errno != EWOULDBLOCK) || dd_buf_read(&text, file->fd, FILE_LIMIT)) {
        dd_fail(err, "cannot read what waits in %s: %s", path, strerror(errno));
        return NULL;
    }
    json_t *lines = json_array();
    if (is_removed(file->fd))
        file->is_locked = false;
    else
        read_lines(file, &text, lines);
    return lines;
}

void dd_spool_sync(struct dd_spool_file *file)
{
    if (!file->failure.exit && fsync(file->fd))
        fail_with_errno(file);
}

void dd_spool_remove(struct dd_spool_file *file)
{
    if (file->fd >= 0 && file->is_locked && unlink(file->path))
        fail_with_errno(file);
}

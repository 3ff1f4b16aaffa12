#include "ddalert/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    LONGEST_WAIT_SECONDS = 30 * 24 * 3600,
    SIZE_LIMIT = 32 * 1024 * 1024,
    SMALLEST_FILE = 4096, /* what even a short file takes on disk */
};

static const char *const mark_names[] = {[MARK_OPEN] = "open",
                                         [MARK_FAILING] = "failing",
                                         [MARK_ERRING] = "erring",
                                         [MARK_LOST] = "lost"};

char *spool_locate(const char *config)
{
    dd_auto_free char *absolute = realpath(config, NULL);
    return dd_spool_locate("alerts", absolute ? absolute : config);
}

static bool is_expired(const struct stat *status)
{
    return time(NULL) - status->st_mtime > LONGEST_WAIT_SECONDS;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* A check that left the config never recovers, so its marks must go by themselves. */
void spool_remove_old_marks(const char *folder)
{
    DIR *listing = folder ? opendir(folder) : NULL;
    if (!listing)
        return;
    for (const struct dirent *entry = NULL; (entry = readdir(listing));) {
        struct stat status;
        for (size_t i = 0; i < DD_COUNT(mark_names); i++)
            if (starts_with(entry->d_name, mark_names[i]) &&
                fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && is_expired(&status))
                (void)unlinkat(dirfd(listing), entry->d_name, 0);
    }
    (void)closedir(listing);
}

size_t spool_count_excess(const json_t *paths)
{
    off_t total = 0;
    for (size_t count = json_array_size(paths); count > 0; count--) {
        struct stat status;
        if (stat(json_string_value(json_array_get(paths, count - 1)), &status))
            continue;
        total += status.st_size > SMALLEST_FILE ? status.st_size : SMALLEST_FILE;
        if (total > SIZE_LIMIT || is_expired(&status))
            return count;
    }
    return 0;
}

/* MARK-TAP-CHECK, or with no check the start that all of the tap's have. */
static void add_mark_name(struct dd_buf *out, enum mark mark, const char *tap, const char *check)
{
    dd_buf_addf(out, "%s-", mark_names[mark]);
    dd_spool_add_digest(out, tap ? tap : "");
    dd_buf_add_char(out, '-');
    if (check)
        dd_spool_add_digest(out, check);
}

static char *mark_path(const char *folder, enum mark mark, const char *tap, const char *check)
{
    struct dd_buf path = {0};
    dd_buf_addf(&path, "%s/", folder);
    add_mark_name(&path, mark, tap, check);
    return dd_buf_detach(&path);
}

void spool_mark(const char *folder, enum mark mark, const char *tap, const char *check)
{
    if (dd_spool_make(folder, &(struct dd_error){0}))
        return;
    dd_auto_free char *path = mark_path(folder, mark, tap, check);
    const int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    (void)futimens(fd, NULL);
    (void)close(fd);
}

/* Whether any file starts as `path` does. With `removes`, none does afterwards. */
static bool find_marks(const char *folder, const char *path, bool removes)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool found = false;
    for (const struct dirent *entry = NULL; (removes || !found) && (entry = readdir(listing));) {
        if (!starts_with(entry->d_name, strrchr(path, '/') + 1))
            continue;
        found = true;
        if (removes)
            (void)unlinkat(dirfd(listing), entry->d_name, 0);
    }
    (void)closedir(listing);
    return found;
}

void spool_unmark(const char *folder, enum mark mark, const char *tap, const char *check)
{
    if (!folder)
        return;
    dd_auto_free char *path = mark_path(folder, mark, tap, check);
    if (check)
        (void)unlink(path);
    else
        (void)find_marks(folder, path, true);
}

bool spool_has_mark(const char *folder, enum mark mark, const char *tap, const char *check)
{
    if (!folder)
        return false;
    dd_auto_free char *path = mark_path(folder, mark, tap, check);
    return check ? access(path, F_OK) == 0 : find_marks(folder, path, false);
}

bool spool_mark_is_newer(const char *folder, enum mark mark, const char *tap, const char *check,
                         int seconds)
{
    dd_auto_free char *path = folder ? mark_path(folder, mark, tap, check) : NULL;
    struct stat status;
    return path && stat(path, &status) == 0 && time(NULL) - status.st_mtime < seconds;
}

int spool_lock_marks(const char *folder)
{
    const int fd = folder ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    while (fd >= 0 && flock(fd, LOCK_EX) && errno == EINTR)
        continue;
    return fd;
}

#include "ddalert/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/sha.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/time/instant.h"

#define BATCH_SUFFIX ".ndjson"

enum {
    LONGEST_WAIT_SECONDS = 30 * 24 * 3600,
    SIZE_LIMIT = 32 * 1024 * 1024,
    SMALLEST_FILE = 4096, /* what even a short file takes on disk */
    DIGEST_BYTES = 8,
};

static const char *const mark_names[] = {[MARK_FAILING] = "failing", [MARK_LOST] = "lost"};

/* A name of any length and characters, as a part of a file's name. */
static void add_digest(struct dd_buf *out, const char *name)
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

char *spool_locate(const char *config)
{
    const char *chosen = getenv("DD_ALERT_SPOOL"), *state = getenv("XDG_STATE_HOME");
    dd_auto_buf folder = {0};
    if (chosen && *chosen)
        dd_buf_addf(&folder, "%s/", chosen);
    else if (state && *state == '/')
        dd_buf_addf(&folder, "%s/ddtools/alerts/", state);
    else if (home_folder())
        dd_buf_addf(&folder, "%s/.local/state/ddtools/alerts/", home_folder());
    else
        return NULL;
    dd_auto_free char *absolute = realpath(config, NULL);
    add_digest(&folder, absolute ? absolute : config);
    return dd_buf_detach(&folder);
}

int spool_make(const char *folder, struct dd_error *err)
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

void spool_tidy(const char *folder)
{
    if (folder)
        (void)rmdir(folder);
}

char *spool_new_path(const char *folder)
{
    return dd_format("%s/%020" PRId64 "-%ld" BATCH_SUFFIX, folder, dd_now(), (long)getpid());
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
static void remove_if_expired_mark(const char *path, const char *name)
{
    struct stat status;
    for (size_t i = 0; i < DD_COUNT(mark_names); i++)
        if (starts_with(name, mark_names[i]) && stat(path, &status) == 0 && is_expired(&status))
            (void)unlink(path);
}

json_t *spool_list(const char *folder, struct dd_error *err)
{
    struct dirent **entries = NULL;
    const int count = folder ? scandir(folder, &entries, NULL, alphasort) : 0;
    if (count < 0 && errno == EACCES && access(folder, F_OK) == 0) {
        dd_fail(err, "cannot read the alert spool %s: %s", folder, strerror(EACCES));
        return NULL;
    }
    json_t *paths = json_array();
    for (int i = 0; i < count; i++) {
        dd_auto_free char *path = dd_format("%s/%s", folder, entries[i]->d_name);
        if (dd_text_is(strrchr(path, '.'), BATCH_SUFFIX))
            dd_json_append(paths, json_string_nocheck(path));
        else
            remove_if_expired_mark(path, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return paths;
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
    add_digest(out, tap ? tap : "");
    dd_buf_add_char(out, '-');
    if (check)
        add_digest(out, check);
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
    if (spool_make(folder, &(struct dd_error){0}))
        return;
    dd_auto_free char *path = mark_path(folder, mark, tap, check);
    const int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    (void)futimens(fd, NULL);
    (void)close(fd);
}

void spool_unmark(const char *folder, enum mark mark, const char *tap, const char *check)
{
    dd_auto_free char *path = folder ? mark_path(folder, mark, tap, check) : NULL;
    if (path)
        (void)unlink(path);
}

bool spool_has_mark(const char *folder, enum mark mark, const char *tap, const char *check)
{
    if (!folder)
        return false;
    dd_auto_free char *path = mark_path(folder, mark, tap, check);
    if (check)
        return access(path, F_OK) == 0;
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool found = false;
    for (const struct dirent *entry = NULL; !found && (entry = readdir(listing));)
        found = starts_with(entry->d_name, strrchr(path, '/') + 1);
    (void)closedir(listing);
    return found;
}

#include "ddalert/report/report.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ddalert/report/sections.h"
#include "libcommon/core/program.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"

struct destination {
    char *path; /* with links resolved, so that a link stays one */
    mode_t mode;
};

static void destination_free(struct destination *destination)
{
    free(destination->path);
}

static const struct markup *markup_for(const char *path)
{
    const char *suffix = strrchr(path, '.');
    if (!suffix)
        return NULL;
    if (strcasecmp(suffix, ".html") == 0 || strcasecmp(suffix, ".htm") == 0)
        return &html_markup;
    return strcasecmp(suffix, ".md") == 0 ? &markdown_markup : NULL;
}

static mode_t new_file_mode(void)
{
    const mode_t mask = umask(0);
    (void)umask(mask);
    return DEFFILEMODE & ~mask;
}

/* Comes before the input is read, so that a mistyped path does not cost a whole comparison. */
static int find_destination(const char *path, struct destination *destination, struct dd_error *err)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return dd_refuse(err, "--report: %s is not a regular file", path);
    destination->mode = exists ? old.st_mode & ACCESSPERMS : new_file_mode();
    destination->path = exists ? realpath(path, NULL) : dd_strdup(path);
    dd_auto_free char *copy = destination->path ? dd_strdup(destination->path) : NULL;
    if (!copy || access(dirname(copy), W_OK | X_OK))
        return dd_refuse(err, "--report: cannot write %s: %s", path, strerror(errno));
    return 0;
}

static int write_all(int fd, const struct dd_buf *page)
{
    for (size_t done = 0; done < page->length;) {
        const ssize_t written = write(fd, page->data + done, page->length - done);
        if (written < 0 && errno != EINTR)
            return -1;
        done += written < 0 ? 0 : (size_t)written;
    }
    return 0;
}

/* Returns 0 or an errno. A reader sees the old page or the new one, and never a part. */
static int replace_file(const struct destination *destination, const struct dd_buf *page)
{
    dd_auto_free char *temporary = dd_format("%s.XXXXXX", destination->path);
    const int fd = mkstemp(temporary);
    if (fd < 0)
        return errno;
    int cause = write_all(fd, page) || fchmod(fd, destination->mode) || fsync(fd) ? errno : 0;
    if (close(fd) && !cause)
        cause = errno;
    if (!cause && rename(temporary, destination->path))
        cause = errno;
    if (cause)
        (void)unlink(temporary);
    return cause;
}

/* A bad line goes on the page. Only a terminal in place of the input is a failure here. */
static int read_evidence(struct evidence *evidence, struct dd_input *input, struct dd_error *err)
{
    for (int got = 1; got;) {
        json_auto_t *record = NULL;
        got = dd_input_next(input, &record, err);
        if (got < 0 && input->position == 0 && err->exit == DD_EXIT_USAGE)
            return -1;
        if (got < 0) {
            record = dd_error_record(err);
            dd_report(err);
        }
        if (dd_record_is(record,
                         "error")) /* a failure may yet be healed, so it waits for the verdict */
            dd_exit_raise(dd_record_exit(record));
        if (record)
            evidence_add(evidence, record);
    }
    evidence_finish(evidence);
    return 0;
}

int report_write(const char *path, bool always_say, struct dd_input *input, struct dd_error *err)
{
    const struct markup *markup = markup_for(path);
    if (!markup)
        return dd_refuse(err, "--report: the name '%s' must end in .html or .md", path);
    struct destination DD_CLEANUP(destination_free) destination = {0};
    struct evidence DD_CLEANUP(evidence_free) evidence = evidence_new();
    if (find_destination(path, &destination, err) || read_evidence(&evidence, input, err))
        return -1;

    struct conclusion DD_CLEANUP(conclusion_free) conclusion = conclude(&evidence);
    dd_exit_raise(conclusion.exit);
    if (evidence.sample_bytes) /* the page holds keys or values */
        destination.mode &= S_IRUSR | S_IWUSR;
    dd_auto_buf text = {0};
    sections_write(&(struct page){
        .out = &text, .markup = markup, .evidence = &evidence, .conclusion = &conclusion});
    const int cause = replace_file(&destination, &text);
    if (cause)
        return dd_fail(err, "cannot write %s: %s", path, strerror(cause));
    if (always_say || dd_exit_status() != DD_EXIT_OK)
        dd_say("%s: %s", path, conclusion.headline.data);
    return 0;
}

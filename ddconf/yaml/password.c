#include "ddconf/yaml/password.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libcommon/settings/ask.h"

enum {
    PASSWORD_LIMIT = 1024 * 1024
};

static void trim(struct dd_buf *text, const char *blanks)
{
    size_t start = strspn(dd_buf_text(text), blanks), end = text->length;
    while (end > start && text->data[end - 1] && strchr(blanks, text->data[end - 1]))
        end--;
    if (start)
        memmove(text->data, text->data + start, end - start);
    dd_buf_truncate(text, end - start);
}

static int run_script(const char *path, struct dd_buf *password, struct dd_error *err)
{
    dd_auto_free char *program = dd_format("%s%s", strchr(path, '/') ? "" : "./", path);
    int status = 0;
    if (dd_capture((const char *[]){program, NULL}, password, &status, err))
        return dd_wrap(err, "the vault password file is executable, so it is taken for a script");
    if (status)
        return dd_refuse(err, "the vault password script %s failed", path);
    trim(password, "\r\n");
    return 0;
}

static int read_password(const char *path, struct dd_buf *password, struct dd_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    int failure = fd < 0 || dd_buf_read(password, fd, PASSWORD_LIMIT) ? errno : 0;
    if (fd >= 0)
        (void)close(fd);
    if (failure)
        return dd_refuse(err, "cannot read the vault password file %s: %s", path,
                         strerror(failure));
    trim(password, " \t\r\n\v\f");
    return 0;
}

int vault_password_fetch(const char *path, struct dd_buf *password, struct dd_error *err)
{
    if (!path)
        return dd_refuse(err, "encrypted, and there is no vault password: "
                              "set DD_VAULT_PASSWORD_FILE, or give ddconf --secret FILE");
    struct stat status;
    bool is_script = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                     status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH);
    if (is_script ? run_script(path, password, err) : read_password(path, password, err))
        return -1;
    return password->length ? 0 : dd_refuse(err, "the vault password from %s is empty", path);
}

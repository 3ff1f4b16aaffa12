#include "libcommon/settings/pem.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int dd_pem_open(struct dd_pem *pem, const char *path_or_text, struct dd_error *err)
{
    pem->path = path_or_text;
    if (!path_or_text || !strstr(path_or_text, "-----BEGIN "))
        return 0;
    pem->fd = memfd_create("ddtools-pem", MFD_CLOEXEC);
    if (pem->fd < 0 || fchmod(pem->fd, S_IRUSR | S_IWUSR) ||
        dprintf(pem->fd, "%s\n", path_or_text) < 0)
        return dd_fail(err, "cannot hold a PEM value in memory: %s", strerror(errno));
    (void)snprintf(pem->name, sizeof pem->name, "/proc/self/fd/%d", pem->fd);
    pem->path = pem->name;
    return 0;
}

void dd_pem_close(struct dd_pem *pem)
{
    if (pem->fd > 0)
        (void)close(pem->fd);
    *pem = (struct dd_pem){0};
}

/* Client libraries want certificates and keys as files; a config may hold them inline. */
#ifndef DD_PEM_H
#define DD_PEM_H

#include "libcommon/core/error.h"

/* Start it as {0}. */
struct dd_pem {
    const char *path; /* NULL when the value was */
    char name[32];
    int fd;
};

/* A path is borrowed as it is. PEM text goes into a memory file that lasts until dd_pem_close(). */
int dd_pem_open(struct dd_pem *pem, const char *path_or_text, struct dd_error *err);
void dd_pem_close(struct dd_pem *pem);

#endif

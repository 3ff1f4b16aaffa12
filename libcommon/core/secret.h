/* The last line of defence: secrets that this process has seen are masked in its messages. */
#ifndef DD_SECRET_H
#define DD_SECRET_H

#include "libcommon/core/buf.h"

/* NULL and "" are ignored. Safe from any thread. */
void dd_secret_remember(const char *secret);
void dd_secret_mask(struct dd_buf *text);

#endif

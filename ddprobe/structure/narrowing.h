/* Whether a target's column can hold all that the source's could. It is pure. */
#ifndef DDPROBE_NARROWING_H
#define DDPROBE_NARROWING_H

#include "libcommon/connector/ddconnector.h"

/* What will become of a value that it cannot hold, or NULL. A limit that is not known is none. */
const char *narrowing(const struct dd_column *source, const struct dd_column *target,
                      bool one_dialect);

#endif

/* Memory that one thread reuses from value to value. Start it as {0}. */
#ifndef DDPROBE_WORKSPACE_H
#define DDPROBE_WORKSPACE_H

#include "libcommon/value/document.h"

struct workspace {
    struct dd_buf text, scratch;
    struct document_writer *documents;
    struct workspace *elements;
};

#endif

/* The verdict at the top of the page. */
#ifndef DDALERT_REPORT_CONCLUSION_H
#define DDALERT_REPORT_CONCLUSION_H

#include "ddalert/report/evidence.h"
#include "libcommon/core/buf.h"

struct conclusion {
    enum state state;
    enum dd_exit exit;
    struct dd_buf headline, lead;
    size_t tally[STATE_COUNT]; /* of entries */
    const char *noun;          /* what to call an entry: "table", "check" and so on */
};

struct conclusion conclude(const struct evidence *evidence);
void conclusion_free(struct conclusion *conclusion);

#endif

/* The text of an alert. Whatever comes from a record is made safe for a terminal. */
#ifndef DDALERT_WORDING_H
#define DDALERT_WORDING_H

#include "ddalert/alert.h"
#include "libcommon/core/buf.h"

struct wording {
    bool shows_keys; /* only for standard output */
    bool colored;
    size_t field_limit; /* bytes of any one name or message; 0 for all */
};

/* The first line alone, with no newline. */
void wording_headline(struct dd_buf *out, const struct alert *alert, struct wording style);
void wording_alert(struct dd_buf *out, const struct alert *alert, struct wording style);
/* The command that reruns all that blocks a check or tap; nothing if the name is unsafe to paste.
 */
void wording_rerun_all(struct dd_buf *out, const char *option, const char *name);
/* One line for a `row` record. */
void wording_row(struct dd_buf *out, const json_t *row);

#endif

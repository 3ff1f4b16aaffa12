/* Questions about a table that a few of its rows can answer. The sessions must be idle. */
#ifndef DDPROBE_SAMPLE_H
#define DDPROBE_SAMPLE_H

#include "ddprobe/scan/scope.h"

/*
 * For a field of binary against text: how the text spells the bytes. The answer is then held
 * against the whole column, so a wrong one can only make it differ. It comes from the first rows of
 * the table, so that it is the same in every window, unless those are all NULL.
 */
int sample_spelling(const struct scope *scope, const struct field *field,
                    struct dd_session *const sessions[DD_SIDES], enum spelling *spelling,
                    struct dd_error *err);
/* Fails if the timestamp is text that mostly spells no time: each window would be empty, and pass.
 */
int sample_check_timestamp(const struct scope *scope, enum dd_side side, struct dd_session *session,
                           struct dd_error *err);
/*
 * The newest or else the oldest timestamp from `from` up to `to`, either of which may be
 * DD_NO_INSTANT, among the rows that pass the side's filter. It is DD_NO_INSTANT if there is none,
 * and may be so for a timestamp that is text.
 */
int sample_time_edge(const struct scope *scope, enum dd_side side, struct dd_session *session,
                     bool newest, dd_instant from, dd_instant to, dd_instant *edge,
                     struct dd_error *err);

#endif

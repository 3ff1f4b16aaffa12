/* Makes a scope, with all that the servers must be asked before its rows can be read. */
#ifndef DDPROBE_SURVEY_H
#define DDPROBE_SURVEY_H

#include "ddprobe/scan/scope.h"

/*
 * The sessions are idle. It may sample a column, to learn how it is spelled, and amend that pair.
 * Free the scope even after a failure.
 */
int survey_scope(struct scope *scope, const struct dd_job *job, const struct pairing *pairing,
                 const struct dd_table tables[DD_SIDES],
                 struct dd_session *const sessions[DD_SIDES], struct dd_error *err);

#endif

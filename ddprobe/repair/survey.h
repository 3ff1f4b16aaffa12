/* Asks the target what its constraints make of some changes. Its session must be idle. */
#ifndef DDPROBE_REPAIR_SURVEY_H
#define DDPROBE_REPAIR_SURVEY_H

#include "ddprobe/repair/change.h"
#include "ddprobe/repair/trials.h"

/* Gives each change that is not refused its ties and their guards, or a refusal. */
int survey_changes(struct change *changes, size_t count, struct dd_error *err);

#endif

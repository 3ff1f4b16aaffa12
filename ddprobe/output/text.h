/* Records leave ddprobe as JSON, or as text for a person. */
#ifndef DDPROBE_TEXT_H
#define DDPROBE_TEXT_H

#include <jansson.h>

/* Counts the record in the exit status either way. In text, kinds with nothing to say are silent.
 */
void report(const json_t *record);

#endif

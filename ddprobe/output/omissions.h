/* What a result does not prove: the columns and rows that it left out, and what it let pass. */
#ifndef DDPROBE_OMISSIONS_H
#define DDPROBE_OMISSIONS_H

#include <jansson.h>
#include <stdbool.h>

/* A new array of lines such as "left out: email (masked)". The window counts only if asked. */
json_t *omissions_of(const json_t *result, bool window_too);

#endif

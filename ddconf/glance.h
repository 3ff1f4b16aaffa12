/*
 * What a file's text says at a glance, without parsing it as YAML. That serves for a file that
 * cannot be parsed, and for picking one file out of a thousand quickly.
 */
#ifndef DDCONF_GLANCE_H
#define DDCONF_GLANCE_H

#include <jansson.h>
#include <stdbool.h>

/* The file's id, which the caller frees. NULL unless one line gives it in plain characters. */
char *glance_at_id(const char *text);
/* A new array with each table_name, or null where that is not in plain characters. */
json_t *glance_at_tables(const char *text);
/* Whether a data_diff block, or the table "*", might be there. In doubt, it is. */
bool glance_finds_checks(const char *text);

#endif

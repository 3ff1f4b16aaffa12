/* The files of [GROUP] and KEY=VALUE lines in which the engines' own clients keep settings. */
#ifndef DD_INI_H
#define DD_INI_H

#include <jansson.h>

/*
 * Adds the options of these groups to `options`, in the order in which each was last given. The
 * list of groups ends with NULL. A key's underscores become dashes, and a key with no value is
 * JSON true. Follows !include and !includedir. A file that cannot be opened holds nothing.
 */
void dd_ini_read(json_t *options, const char *path, const char *const *groups);

#endif

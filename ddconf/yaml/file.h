/* From a file's bytes to its tree: size, encoding, whole-file vault, templates, YAML. */
#ifndef DDCONF_FILE_H
#define DDCONF_FILE_H

#include "ddconf/yaml/node.h"

#define JINJA_UNSUPPORTED                                                                          \
    "Jinja statements and comments are not supported: "                                            \
    "the only Jinja is {{ env_var['NAME'] }}"

/* The line of the first Jinja statement or comment in a project's file, or 0. */
int file_jinja_line(const struct dd_buf *bytes);

/* These three report to the config's problems and return -1. */
int file_read(struct config *config, const char *path, struct dd_buf *bytes);
/* Uses up `bytes`. On success the root is a map, or null for an empty file. */
int document_decode(struct document *document, struct config *config, const char *path,
                    struct dd_buf *bytes);
int document_load(struct document *document, struct config *config, const char *path);

#endif

/* Lines of a config file, in which any name reads back as itself. libyaml cannot write comments. */
#ifndef DDPROBE_YAML_H
#define DDPROBE_YAML_H

#include <jansson.h>

#include "libcommon/core/buf.h"

/* "KEY: VALUE" after `indent` spaces. A list or an object stays on the line. */
void yaml_add_value(struct dd_buf *out, int indent, const char *key, const json_t *value);
void yaml_add_text(struct dd_buf *out, int indent, const char *key, const char *text);
void yaml_add_comment(struct dd_buf *out, int indent, const char *text);

#endif

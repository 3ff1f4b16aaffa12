/* Lines of a config file, in which any name reads back as itself. libyaml cannot write comments. */
#ifndef DD_YAML_H
#define DD_YAML_H

#include <jansson.h>

#include "libcommon/core/buf.h"

/* "KEY: VALUE" after `indent` spaces. A list or an object stays on the line. */
void dd_yaml_value(struct dd_buf *out, int indent, const char *key, const json_t *value);
void dd_yaml_text(struct dd_buf *out, int indent, const char *key, const char *text);
void dd_yaml_comment(struct dd_buf *out, int indent, const char *text);

#endif

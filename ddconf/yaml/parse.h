/* From libyaml's events to nodes, within limits that no honest file comes near. */
#ifndef DDCONF_PARSE_H
#define DDCONF_PARSE_H

#include "ddconf/yaml/node.h"

/* Fills the root from UTF-8 `text`. Returns -1 when there is no tree; a tree may have errors too.
 */
int document_parse(struct document *document, const char *text, size_t length);

#endif

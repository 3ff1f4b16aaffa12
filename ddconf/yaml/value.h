/*
 * Nodes read as the types that a config wants. Each function takes NULL for an absent node, and
 * yields NULL or false then. It does the same for a node that it cannot use, having said why.
 */
#ifndef DDCONF_VALUE_H
#define DDCONF_VALUE_H

#include <jansson.h>

#include "ddconf/yaml/node.h"

#define NO_BREAK_SPACE "\xC2\xA0"
#define NO_BREAK_SPACE_FAULT "a no-break space (U+00A0) where YAML needs a plain one"

/* Whether a no-break space stands where only a plain one would make a key or an item of a list. */
bool text_has_misplaced_no_break_space(const char *text, size_t length);
/* Reports such a space if it made plain text of `node`, and returns whether it did. */
bool value_report_no_break_space(const struct node *node);

/* The member at `key`, or an error. */
const struct node *value_require(const struct node *map, const char *key);
const struct node *value_map(const struct node *node);
const struct node *value_list(const struct node *node);

/* Decrypted, with its variables filled in, and otherwise exactly as written. */
const char *value_exact(const struct node *node);
/* Likewise, without space at its ends. */
const char *value_text(const struct node *node);
/* Likewise, and not empty. */
const char *value_name(const struct node *node);
/* A new array of distinct names, from a list or from one name. */
json_t *value_names(const struct node *node);
bool value_flag(const struct node *node, bool *flag);
bool value_number(const struct node *node, int64_t least, int64_t most, int64_t *number);

/* `text` without space at its ends, for as long as both it and the document last. */
const char *value_trim(struct document *document, const char *text);

#endif

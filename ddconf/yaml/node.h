/* A YAML file as a tree, with its aliases and merges resolved. */
#ifndef DDCONF_NODE_H
#define DDCONF_NODE_H

#include <stdint.h>

#include "ddconf/yaml/config.h"

enum node_kind {
    NODE_NULL,
    NODE_TEXT,
    NODE_VAULT,
    NODE_UNREADABLE, /* `text` says why, should anyone need the value */
    NODE_LIST,
    NODE_MAP,
};

struct node {
    struct document *document;
    const char *key; /* an item of a list has the list's */
    union {
        const char *text;
        const struct node *members; /* a map's are sorted by key */
    };
    uint32_t count;
    int line;
    enum node_kind kind;
};

/* Owns its nodes and all text read from them. Start it as {0}, and never move it. */
struct document {
    struct config *config;
    const char *path;
    struct node root;
    void **owned;
    size_t owned_count;
};

#define auto_document struct document DD_CLEANUP(document_free)

/* Returns `memory`, which is now freed with the document. */
void *document_own(struct document *document, void *memory);
void document_free(struct document *document);

/* Loops over a list or map, or not at all over NULL, declaring `member`. */
#define node_each(parent, member)                                                                  \
    for (const struct node *(member) = node_next(parent, NULL); (member);                          \
         (member) = node_next(parent, member))

const struct node *node_next(const struct node *parent, const struct node *member);
/* The member, even an empty one. NULL when `map` is NULL or no map. */
const struct node *node_find(const struct node *map, const char *key);
/* Likewise, but an empty member counts as absent. */
const struct node *node_get(const struct node *map, const char *key);

void node_error(const struct node *node, const char *format, ...) DD_PRINTF(2, 3);
void node_warn(const struct node *node, const char *format, ...) DD_PRINTF(2, 3);
/* How many errors the config has had so far: compare it before and after reading something. */
size_t node_errors_so_far(const struct node *node);

#endif

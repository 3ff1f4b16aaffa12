#include "ddconf/yaml/node.h"

#include <stdlib.h>
#include <string.h>

void *document_own(struct document *document, void *memory)
{
    size_t count = document->owned_count++;
    bool is_full = (count & (count - 1)) == 0;
    if (is_full)
        document->owned = dd_resize(document->owned, 2 * count, sizeof(void *));
    return document->owned[count] = memory;
}

void document_free(struct document *document)
{
    while (document->owned_count)
        free(document->owned[--document->owned_count]);
    free(document->owned);
    *document = (struct document){0};
}

const struct node *node_next(const struct node *parent, const struct node *member)
{
    if (!parent || !parent->count)
        return NULL;
    const struct node *next = member ? member + 1 : parent->members;
    return next < parent->members + parent->count ? next : NULL;
}

static int compare_with_key(const void *key, const void *member)
{
    return strcmp(key, ((const struct node *)member)->key);
}

const struct node *node_find(const struct node *map, const char *key)
{
    if (!map || map->kind != NODE_MAP || !map->count)
        return NULL;
    return bsearch(key, map->members, map->count, sizeof *map, compare_with_key);
}

const struct node *node_get(const struct node *map, const char *key)
{
    const struct node *member = node_find(map, key);
    return member && member->kind != NODE_NULL ? member : NULL;
}

void node_error(const struct node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    problems_add(&node->document->config->problems, node->document->path, node->line, true, format,
                 arguments);
    va_end(arguments);
}

void node_warn(const struct node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    problems_add(&node->document->config->problems, node->document->path, node->line, false, format,
                 arguments);
    va_end(arguments);
}

size_t node_errors_so_far(const struct node *node)
{
    return node->document->config->problems.errors;
}

/*
 * In YAML a mapping's own keys override those that << merges in, and an earlier merge overrides a
 * later one. So all are lined up in that order, which is their rank, and then sorted by key. The
 * first of each key stays. A second is a duplicate only if it too is the mapping's own.
 */
#include "ddconf/yaml/mapping.h"

#include <stdlib.h>
#include <string.h>

#include "ddconf/yaml/template.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/text.h"

struct candidate {
    const struct node *member;
    size_t rank;
};

const char *mapping_key(const struct node *key)
{
    if (key->kind != NODE_TEXT && key->kind != NODE_NULL)
        node_error(key, "a key must be plain text; quote a value that starts with { or [");
    else if (template_is_marked(key->text))
        node_error(key, "a template cannot stand in a key");
    else if (strncmp(key->text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0)
        node_error(key, "a no-break space (U+00A0) in the indentation; YAML indents with spaces");
    else if (text_has_misplaced_no_break_space(key->text, strlen(key->text)))
        node_error(key, NO_BREAK_SPACE_FAULT);
    else
        return value_trim(key->document, key->text);
    return NULL;
}

static void add_candidates(struct dd_buf *candidates, const struct node *map)
{
    node_each(map, member)
        dd_buf_add_bytes(candidates,
                         &(struct candidate){.member = member, .rank = candidates->length},
                         sizeof(struct candidate));
}

static void add_merged(struct dd_buf *candidates, const struct node *merge, bool may_be_list)
{
    if (merge->kind == NODE_MAP) {
        add_candidates(candidates, merge);
    } else if (merge->kind == NODE_LIST && may_be_list) {
        node_each(merge, item)
            add_merged(candidates, item, false);
    } else {
        node_error(merge, "<< takes a mapping, or a list of them");
    }
}

static int by_key_then_rank(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = strcmp(a->member->key, b->member->key);
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

void mapping_finish(struct node *map)
{
    dd_auto_buf pool = {0};
    add_candidates(&pool, map);
    size_t first_merged_rank = pool.length;
    node_each(map, member)
        if (dd_text_is(member->key, "<<"))
            add_merged(&pool, member, true);
    if (!pool.length)
        return;

    struct candidate *candidates = (void *)pool.data;
    size_t count = pool.length / sizeof *candidates;
    qsort(candidates, count, sizeof *candidates, by_key_then_rank);
    struct node *members = document_own(map->document, dd_alloc(count, sizeof *members));
    map->members = members;
    map->count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct node *member = candidates[i].member;
        const struct node *before = i ? candidates[i - 1].member : NULL;
        bool repeats = before && dd_text_is(before->key, member->key);
        if (repeats && candidates[i].rank < first_merged_rank)
            node_error(member, "duplicate key '%s', already on line %d", member->key, before->line);
        if (!repeats && !dd_text_is(member->key, "<<"))
            members[map->count++] = *member;
    }
}

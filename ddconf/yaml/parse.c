/*
 * The tree is built from libyaml's events, and not by its loader, which cannot bound aliases. An
 * alias shares its anchor's members, so it costs no memory; but whoever walks the tree pays for it
 * in full. So every anchor remembers the size that it would have if written out, and each alias
 * adds that to a total which is held to the limits.
 */
#include "ddconf/yaml/parse.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "ddconf/yaml/mapping.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/record.h"

enum {
    VALUE_LIMIT = 2000000,
    TEXT_LIMIT = 64 * 1024 * 1024,
    LINES_NOTICED_LATE = 2, /* how far past a tab or a no-break space libyaml may go */
};

/* What a subtree would come to with its aliases written out. */
struct extent {
    size_t values, bytes;
    int depth;
};

struct anchor {
    struct node node;
    struct extent extent;
};

struct builder {
    struct document *document;
    const char *text;
    yaml_parser_t parser;
    yaml_event_t event;
    json_t *anchor_places; /* by name, as offsets into `anchors` */
    struct dd_buf anchors;
    struct extent total; /* its depth is the deepest within the node being built */
};

static int fail(const struct builder *builder, size_t line_from_0, const char *message)
{
    return problems_error(&builder->document->config->problems, builder->document->path,
                          (int)line_from_0 + 1, "%s", message);
}

static int fail_here(const struct builder *builder, const char *message)
{
    return fail(builder, builder->event.start_mark.line, message);
}

/* A fault that pasting leaves on this line, and that libyaml does not name; else NULL. */
static const char *pasted_fault(const char *text, size_t line)
{
    for (; line && *text; text++)
        line -= *text == '\n';
    if (strncmp(text, "```", 3) == 0)
        return "a Markdown fence (```), which is no part of YAML; remove this line";
    if (text[strspn(text, " -")] == '\t')
        return "a tab in the indentation; YAML indents with spaces";
    if (text[strspn(text, " ")] != '#' &&
        text_has_misplaced_no_break_space(text, strcspn(text, "\n")))
        return NO_BREAK_SPACE_FAULT;
    return NULL;
}

static int fail_syntax(const struct builder *builder)
{
    const yaml_parser_t *parser = &builder->parser;
    size_t line = parser->problem_mark.line;
    if (parser->error == YAML_MEMORY_ERROR)
        dd_out_of_memory();
    for (size_t at = 0; parser->error == YAML_READER_ERROR && at < parser->problem_offset; at++)
        line += builder->text[at] == '\n';
    for (size_t back = 0; back <= LINES_NOTICED_LATE && back <= line; back++) {
        const char *fault = pasted_fault(builder->text, line - back);
        if (fault)
            return fail(builder, line - back, fault);
    }
    dd_auto_buf message = {0};
    dd_buf_addf(&message, "bad YAML: %s", parser->problem);
    if (parser->context)
        dd_buf_addf(&message, " (%s from line %zu)", parser->context,
                    parser->context_mark.line + 1);
    return fail(builder, line, message.data);
}

static int advance(struct builder *builder)
{
    yaml_event_delete(&builder->event);
    return yaml_parser_parse(&builder->parser, &builder->event) ? 0 : fail_syntax(builder);
}

static int grow(struct builder *builder, struct extent added)
{
    struct extent *total = &builder->total;
    total->values += added.values;
    total->bytes += added.bytes;
    total->depth = added.depth > total->depth ? added.depth : total->depth;
    if (total->depth > DD_NESTING_LIMIT)
        return fail_here(builder, "over the nesting limit of 64");
    if (total->values > VALUE_LIMIT || total->bytes > TEXT_LIMIT)
        return fail_here(builder, "over the limit of 2,000,000 values or 64 MiB of text, "
                                  "counting alias expansion");
    return 0;
}

static bool spells_null(const char *text)
{
    return !*text || dd_text_is(text, "~") || dd_text_is(text, "null") ||
           dd_text_is(text, "Null") || dd_text_is(text, "NULL");
}

static void read_scalar(const yaml_event_t *event, struct node *node)
{
    const char *text = (const char *)event->data.scalar.value;
    const char *tag = (const char *)event->data.scalar.tag;
    bool is_vault = dd_text_is(tag, "!vault") || dd_text_is(tag, "!vault-encrypted");
    node->kind = NODE_UNREADABLE;
    if (strlen(text) != event->data.scalar.length) {
        node->text = "holds a NUL character";
    } else if (tag && *tag == '!' && !is_vault && !dd_text_is(tag, "!unsafe")) {
        node->text = "has a YAML tag other than !vault; quote text that starts with !";
    } else {
        bool is_null = (event->data.scalar.plain_implicit && spells_null(text)) ||
                       dd_text_is(tag, YAML_NULL_TAG);
        node->kind = is_null ? NODE_NULL : NODE_TEXT;
        if (is_vault)
            node->kind = NODE_VAULT;
        node->text = document_own(node->document, dd_strdup(text));
    }
}

/* The alias goes unnamed, in case it is a password that wanted quotes. */
static int read_alias(struct builder *builder, struct node *node, int depth)
{
    const char *name = (const char *)builder->event.data.alias.anchor;
    int64_t place = dd_json_integer(builder->anchor_places, name, -1);
    if (place < 0)
        return fail_here(builder,
                         "an alias with no anchor before it; quote text that starts with *");
    struct anchor anchor;
    memcpy(&anchor, builder->anchors.data + place, sizeof anchor);
    anchor.node.key = node->key;
    anchor.node.line = node->line;
    anchor.extent.depth += depth;
    *node = anchor.node;
    return grow(builder, anchor.extent);
}

static int build(struct builder *builder, struct node *node, int depth);

/* Reads a key, and moves on to its value. */
static int read_key(struct builder *builder, struct node *member, int depth)
{
    struct node key = *member;
    if (build(builder, &key, depth))
        return -1;
    member->key = mapping_key(&key);
    return member->key ? advance(builder) : -1;
}

static int read_members(struct builder *builder, struct node *node, int depth)
{
    dd_auto_buf members = {0};
    while (advance(builder) == 0) {
        if (builder->event.type == YAML_SEQUENCE_END_EVENT ||
            builder->event.type == YAML_MAPPING_END_EVENT) {
            node->count = (uint32_t)(members.length / sizeof *node);
            size_t size = members.length;
            node->members =
                document_own(node->document, dd_resize(dd_buf_detach(&members), size, 1));
            return 0;
        }
        struct node member = {.document = node->document,
                              .key = node->key,
                              .line = (int)builder->event.start_mark.line + 1};
        if ((node->kind == NODE_MAP && read_key(builder, &member, depth)) ||
            build(builder, &member, depth))
            break;
        dd_buf_add_bytes(&members, &member, sizeof member);
    }
    return -1;
}

static int read_node(struct builder *builder, struct node *node, int depth)
{
    if (builder->event.type == YAML_ALIAS_EVENT)
        return read_alias(builder, node, depth);
    if (builder->event.type == YAML_SCALAR_EVENT) {
        read_scalar(&builder->event, node);
        return grow(builder, (struct extent){.values = 1,
                                             .bytes = builder->event.data.scalar.length,
                                             .depth = depth});
    }
    node->kind = builder->event.type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
    if (grow(builder, (struct extent){.values = 1, .depth = depth + 1}) ||
        read_members(builder, node, depth + 1))
        return -1;
    if (node->kind == NODE_MAP)
        mapping_finish(node);
    return 0;
}

static char *copy_anchor_name(const yaml_event_t *event)
{
    const yaml_char_t *name = NULL;
    if (event->type == YAML_SCALAR_EVENT)
        name = event->data.scalar.anchor;
    else if (event->type == YAML_SEQUENCE_START_EVENT)
        name = event->data.sequence_start.anchor;
    else if (event->type == YAML_MAPPING_START_EVENT)
        name = event->data.mapping_start.anchor;
    return name ? dd_strdup((const char *)name) : NULL;
}

/* Builds the node that the current event starts. Its anchor holds from its end, so no cycle can. */
static int build(struct builder *builder, struct node *node, int depth)
{
    dd_auto_free char *name = copy_anchor_name(&builder->event);
    const struct extent before = builder->total;
    struct extent *total = &builder->total;
    total->depth = depth;
    if (read_node(builder, node, depth))
        return -1;
    if (name) {
        const struct anchor anchor = {
            .node = *node,
            .extent.values = total->values - before.values,
            .extent.bytes = total->bytes - before.bytes,
            .extent.depth = total->depth - depth,
        };
        dd_json_set(builder->anchor_places, name,
                    json_integer((json_int_t)builder->anchors.length));
        dd_buf_add_bytes(&builder->anchors, &anchor, sizeof anchor);
    }
    return grow(builder, (struct extent){.depth = before.depth});
}

static int read_stream(struct builder *builder)
{
    struct node *root = &builder->document->root;
    while (advance(builder) == 0) {
        if (builder->event.type == YAML_STREAM_END_EVENT)
            return 0;
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (advance(builder))
            break;
        size_t line = builder->event.start_mark.line;
        struct node next = {.document = root->document, .key = root->key, .line = (int)line + 1};
        if (build(builder, &next, 0))
            break;
        if (next.kind != NODE_NULL && root->kind != NODE_NULL)
            return fail(builder, line, "a second YAML document; a file holds one");
        if (next.kind != NODE_NULL)
            *root = next;
    }
    return -1;
}

int document_parse(struct document *document, const char *text, size_t length)
{
    struct builder builder = {.document = document, .text = text, .anchor_places = json_object()};
    if (!yaml_parser_initialize(&builder.parser))
        dd_out_of_memory();
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)text, length);
    int status = read_stream(&builder);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    json_decref(builder.anchor_places);
    dd_buf_free(&builder.anchors);
    return status;
}

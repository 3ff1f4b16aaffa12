#include "ddconf/yaml/value.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "ddconf/yaml/template.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

bool text_has_misplaced_no_break_space(const char *text, size_t length)
{
    const size_t indentation = strspn(text, " -");
    return strncmp(text + indentation, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0 ||
           memmem(text, length, ":" NO_BREAK_SPACE, strlen(":" NO_BREAK_SPACE));
}

bool value_report_no_break_space(const struct node *node)
{
    if (node->kind != NODE_TEXT ||
        !text_has_misplaced_no_break_space(node->text, strlen(node->text)))
        return false;
    node_error(node, "%s: " NO_BREAK_SPACE_FAULT, node->key);
    return true;
}

const struct node *value_require(const struct node *map, const char *key)
{
    const struct node *member = node_get(map, key);
    if (map && !member)
        node_error(map, "%s is missing", key);
    return member;
}

static const struct node *of_kind(const struct node *node, enum node_kind kind, const char *title)
{
    if (!node || node->kind == kind)
        return node;
    if (node->kind != NODE_NULL && !value_report_no_break_space(node))
        node_error(node, "%s: expected %s", node->key, title);
    return NULL;
}

const struct node *value_map(const struct node *node)
{
    return of_kind(node, NODE_MAP, "a mapping of keys to values");
}

const struct node *value_list(const struct node *node)
{
    return of_kind(node, NODE_LIST, "a list");
}

static const char *keep(const struct node *node, struct dd_buf *text)
{
    if (strlen(dd_buf_text(text)) == text->length && dd_utf8_valid(text->data, text->length))
        return document_own(node->document, dd_buf_detach(text));
    node_error(node, "%s: the value is not UTF-8 text", node->key);
    return NULL;
}

static const char *decrypt(const struct node *node)
{
    struct config *config = node->document->config;
    if (config->secrets == SECRETS_SKIPPED ||
        (config->secrets == SECRETS_TRIED && !config->vault.password_file))
        return NULL;
    dd_auto_buf text = {0};
    struct dd_error err = {0};
    if (vault_open(&config->vault, node->text, &text, &err) == 0)
        return keep(node, &text);
    node_error(node, "%s: %s", node->key, err.message);
    return NULL;
}

static const char *expand(const struct node *node)
{
    enum secrets secrets = node->document->config->secrets;
    dd_auto_buf text = {0};
    struct dd_error err = {0};
    enum template_outcome outcome = template_expand(&text, node->text, &err);
    if (outcome == TEMPLATE_EXPANDED)
        return keep(node, &text);
    if (outcome == TEMPLATE_UNSUPPORTED || secrets == SECRETS_NEEDED)
        node_error(node, "%s: %s", node->key, err.message);
    else if (secrets == SECRETS_TRIED)
        node_warn(node, "%s: %s", node->key, err.message);
    return NULL;
}

const char *value_exact(const struct node *node)
{
    if (!node)
        return NULL;
    switch (node->kind) {
    case NODE_NULL:
        return "";
    case NODE_VAULT:
        return decrypt(node);
    case NODE_TEXT:
        if (vault_is_sealed(node->text))
            return decrypt(node);
        return template_is_marked(node->text) ? expand(node) : node->text;
    case NODE_UNREADABLE:
        node_error(node, "%s: the value %s", node->key, node->text);
        return NULL;
    default:
        node_error(node, "%s: expected one value, not a %s", node->key,
                   node->kind == NODE_LIST ? "list" : "mapping");
        return NULL;
    }
}

const char *value_trim(struct document *document, const char *text)
{
    const size_t wide = strlen(NO_BREAK_SPACE);
    while (isspace((unsigned char)*text) || strncmp(text, NO_BREAK_SPACE, wide) == 0)
        text += isspace((unsigned char)*text) ? 1 : wide;
    size_t length = strlen(text);
    for (;;) {
        if (length && isspace((unsigned char)text[length - 1]))
            length--;
        else if (length >= wide && strncmp(text + length - wide, NO_BREAK_SPACE, wide) == 0)
            length -= wide;
        else
            return text[length] ? document_own(document, dd_strndup(text, length)) : text;
    }
}

const char *value_text(const struct node *node)
{
    const char *text = value_exact(node);
    return text ? value_trim(node->document, text) : NULL;
}

/* U+0300 to U+033F, as macOS writes accents. Databases match names by their bytes. */
static bool has_combining_accent(const char *text)
{
    return strchr(text, '\xCC') != NULL;
}

const char *value_name(const struct node *node)
{
    const char *text = value_text(node);
    if (text && has_combining_accent(text))
        node_warn(node,
                  "%s: an accent is a character of its own (NFD), so this will not match "
                  "the usual spelling of the name (NFC)",
                  node->key);
    if (!text || *text)
        return text;
    node_error(node, "%s: the value is empty", node->key);
    return NULL;
}

/* PipelineWise pastes variables in before it parses, so one may hold a list such as [a, b]. */
static json_t *names_from_variable(const struct node *node, const char *list)
{
    json_t *names = json_array();
    char *rest = document_own(node->document, dd_strndup(list + 1, strlen(list) - 2));
    for (const char *item = NULL; (item = strsep(&rest, ","));) {
        const char *name = value_trim(node->document, item);
        if (*name && !dd_json_contains(names, name))
            dd_json_append(names, dd_json_string(name));
    }
    return names;
}

static json_t *lone_name(const struct node *node)
{
    const char *name = value_name(node);
    if (!name)
        return NULL;
    if (template_is_marked(node->text) && *name == '[' &&
        dd_text_is(strpbrk(name + 1, "[]'\""), "]"))
        return names_from_variable(node, name);
    if (!strchr(name, ','))
        return json_pack("[s]", name);
    node_error(node, "%s: write a list as [a, b], and a name with a comma as [\"a,b\"]", node->key);
    return NULL;
}

json_t *value_names(const struct node *node)
{
    if (!node || node->kind != NODE_LIST)
        return lone_name(node);
    json_auto_t *names = json_array();
    json_auto_t *seen = json_object();
    bool whole = true;
    node_each(node, item) {
        const char *name = value_name(item);
        whole = whole && name;
        if (name && !json_object_get(seen, name)) {
            dd_json_set(seen, name, json_true());
            dd_json_append(names, dd_json_string(name));
        }
    }
    return whole ? json_incref(names) : NULL;
}

bool value_flag(const struct node *node, bool *flag)
{
    const char *text = value_text(node);
    if (text && dd_text_flag(text, flag))
        return true;
    if (text)
        node_error(node, "%s: expected true or false", node->key);
    return false;
}

/* Takes +1_000 and 1000.0 too, but no leading zero: some readers of YAML make 010 eight. */
static bool parse_whole_number(const char *text, int64_t *number)
{
    dd_auto_buf digits = {0};
    for (text += *text == '+'; *text && *text != '.'; text++)
        if (*text != '_')
            dd_buf_add_char(&digits, *text);
    if (*text && (!text[1] || text[1 + strspn(text + 1, "0")] || strlen(text) == strlen(".000")))
        return false; /* 100.000 may mean a hundred thousand */
    return dd_text_integer(digits.data, number) &&
           (digits.length < 2 || *dd_buf_text(&digits) != '0');
}

bool value_number(const struct node *node, int64_t least, int64_t most, int64_t *number)
{
    const char *text = value_text(node);
    if (!text)
        return false;
    if (parse_whole_number(text, number) && *number >= least && *number <= most)
        return true;
    if (least == most)
        node_error(node, "%s: may only be %" PRId64, node->key, least);
    else if (most >= INT32_MAX)
        node_error(node, "%s: expected a whole number, %" PRId64 " or more, in plain digits",
                   node->key, least);
    else
        node_error(node, "%s: expected a whole number from %" PRId64 " to %" PRId64, node->key,
                   least, most);
    return false;
}

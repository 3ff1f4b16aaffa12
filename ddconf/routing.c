#include "ddconf/routing.h"

#include <ctype.h>
#include <string.h>

#include "ddconf/suggest.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/json.h"

/* Goes into a request line or a header, so it must be one word. */
static const char *read_word(const struct node *node)
{
    const char *text = value_name(node);
    for (const char *at = text; at && *at; at++)
        if (!isgraph((unsigned char)*at)) {
            node_error(node, "%s: expected ASCII without spaces or line breaks", node->key);
            return NULL;
        }
    return text;
}

static const char *read_url(const struct node *node)
{
    const char *url = read_word(node);
    if (!url || strncasecmp(url, "https://", 8) == 0 || strncasecmp(url, "http://", 7) == 0)
        return url;
    node_error(node, "%s: expected a URL that starts with https:// or http://", node->key);
    return NULL;
}

static void set_url_under(json_t *handler, const char *base, const char *leaf)
{
    if (!base || !leaf)
        return;
    int length = (int)strlen(base) - (base[strlen(base) - 1] == '/');
    dd_auto_free char *url = dd_format("%.*s/%s", length, base, leaf);
    dd_json_set_text(handler, "url", url);
}

static void set_channel(json_t *object, const char *key, const struct node *map, const char *name)
{
    const struct node *node = node_find(map, name);
    const char *channel = value_text(node);
    if (channel && *channel)
        dd_json_set_text(object, key, channel);
    else if (node && node->kind == NODE_NULL)
        node_warn(node, "%s is empty; put a name that starts with # in quotes", name);
}

static void read_slack(json_t *handler, const struct node *map)
{
    const struct node *api_url = node_get(map, "api_url");
    set_url_under(handler, api_url ? read_url(api_url) : "https://slack.com/api",
                  "chat.postMessage");
    dd_json_set_text(handler, "token", read_word(value_require(map, "token")));
    set_channel(handler, "channel", map, "channel");
    set_channel(handler, "channel", map, "data_diff_channel");
    suggest_near_miss(map, "data_diff_channel");
}

static void read_victorops(json_t *handler, const struct node *map)
{
    set_url_under(handler, read_url(value_require(map, "base_url")),
                  read_word(value_require(map, "routing_key")));
}

static void read_webhook(json_t *handler, const struct node *map)
{
    dd_json_set_text(handler, "url", read_url(value_require(map, "url")));
}

static const struct handler_kind {
    const char *name;
    void (*read)(json_t *handler, const struct node *map);
} kinds[] = {
    {.name = "slack", .read = read_slack},
    {.name = "victorops", .read = read_victorops},
    {.name = "webhook", .read = read_webhook},
};

static json_t *read_handler(const struct handler_kind *kind, const struct node *node,
                            bool errors_apart)
{
    struct problems *problems = &node->document->config->problems;
    const struct problems before = *problems;
    json_t *handler = json_object();
    if (value_map(node))
        kind->read(handler, node);
    for (size_t i = before.count; errors_apart && i < problems->count; i++)
        if (problems->list[i].is_error) {
            dd_auto_free char *text = problem_describe(&problems->list[i]);
            (void)json_object_clear(handler); /* cannot fail for an object */
            dd_json_set_text(handler, "error", text);
            problems_rewind(problems, &before);
        }
    return handler;
}

/* A mistake here must not keep an alert from being sent, so for ddalert it means no grouping. */
static void read_grouping(json_t *handlers, const struct node *node, bool errors_apart)
{
    static const char *const known[] = {"window", "check", "tap"};
    struct problems *problems = &node->document->config->problems;
    const struct problems before = *problems;
    const char *word = value_name(node);
    if (word && suggest_choose(node, "group", word, known, DD_COUNT(known)) >= 0)
        dd_json_set_text(handlers, "group", word);
    if (errors_apart)
        problems_rewind(problems, &before);
}

json_t *routing_handlers(const struct node *root, bool errors_apart)
{
    const struct node *map = value_map(node_get(root, "alert_handlers"));
    json_t *handlers = json_object();
    suggest_near_miss(root, "alert_handlers");
    for (size_t i = 0; i < DD_COUNT(kinds); i++) {
        const struct node *node = node_get(map, kinds[i].name);
        suggest_near_miss(map, kinds[i].name);
        if (node && (node->kind != NODE_MAP || node->count))
            dd_json_set(handlers, kinds[i].name, read_handler(&kinds[i], node, errors_apart));
    }
    suggest_near_miss(map, "group");
    if (node_get(map, "group"))
        read_grouping(handlers, node_get(map, "group"), errors_apart);
    return handlers;
}

json_t *routing_of_tap(const struct node *root)
{
    json_t *route = json_object();
    bool send = true;
    (void)value_flag(node_get(root, "send_alert"), &send);
    dd_json_set(route, "send_alert", json_boolean(send));
    set_channel(route, "slack_channel", root, "slack_alert_channel");
    return route;
}

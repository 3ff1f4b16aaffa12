/* Where alerts go, as ddalert asks for it. */
#ifndef DDCONF_ROUTING_H
#define DDCONF_ROUTING_H

#include <jansson.h>

#include "ddconf/yaml/node.h"

/*
 * {slack: {url, token, channel}, victorops: {url}, webhook: {url}, group}, each only if it is
 * configured. With `errors_apart`, a faulty handler becomes {error} and is no error of the
 * config's. `root` may be NULL.
 */
json_t *routing_handlers(const struct node *root, bool errors_apart);
/* {send_alert, slack_channel}, from a tap's file or from NULL. */
json_t *routing_of_tap(const struct node *root);

#endif

/* The questions that the other programs ask. Each reads only the file that holds its answer. */
#ifndef DDCONF_LOOKUP_H
#define DDCONF_LOOKUP_H

#include <jansson.h>

#include "ddconf/yaml/config.h"

/* Each returns a new object, which is void (or NULL) if the config has errors afterwards. */
json_t *lookup_connection(struct config *config, const char *name);
json_t *lookup_alert_handlers(struct config *config);
json_t *lookup_alert_route(struct config *config, const char *tap_id);
/* {target, defaults}: its target's connection, and the keys of its data_diff_defaults if it has
 * any. */
json_t *lookup_tap(struct config *config, const char *id);

#endif

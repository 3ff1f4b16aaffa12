/* Which of the source's schemas are compared, and with which of the target's. */
#ifndef DD_SCHEMAS_H
#define DD_SCHEMAS_H

#include "libcommon/catalog/table.h"

/*
 * Returns a new array of {source, target}, each a {name, relations, lacks, lists_views}; see
 * dd_ask_relations(). `asked` and `left_out` are as in listing.h; it adds to the latter the schemas
 * that are in no pair. It fills in each side's object as struct dd_large_objects is.
 */
json_t *dd_schemas_pair(json_t *const asked[DD_SIDES], struct dd_session *const sessions[DD_SIDES],
                        json_t *left_out, json_t *const large_objects[DD_SIDES],
                        struct dd_error *err);
/* Whether the relation holds rows of its own. */
bool dd_relation_is_stored(const json_t *relation);

#endif

/* Which of the source's schemas are compared, and with which of the target's. It serves listing.c.
 */
#ifndef DD_SCHEMAS_H
#define DD_SCHEMAS_H

#include "libcommon/catalog/listing.h"

/*
 * Returns a new array of {source, target}, each a {name, relations, lacks, lists_views}; see
 * dd_ask_relations(). It adds to the listing's `left_out` the schemas that are in no pair, and
 * fills in each side's object as struct dd_large_objects is.
 */
json_t *dd_schemas_pair(struct dd_listing *listing, struct dd_session *const sessions[DD_SIDES],
                        json_t *const large_objects[DD_SIDES], struct dd_error *err);
/* Whether the relation holds rows of its own. */
bool dd_relation_is_stored(const json_t *relation);
void dd_listing_leave_out(struct dd_listing *listing, const char *list, const char *text);

#endif

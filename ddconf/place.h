/* Which database a tap or target points at, so that the gate can tell when that changes. */
#ifndef DDCONF_PLACE_H
#define DDCONF_PLACE_H

#include "ddconf/yaml/node.h"

/*
 * A digest, which the document owns. Credentials, TLS and replicas are no part of it. It is NULL,
 * and no error, when a part is encrypted or comes from a variable that is not set.
 */
const char *place_of(const struct node *root);

#endif

/* Answers the question of what a schema has besides rows. */
#ifndef DD_MYSQL_FEATURES_H
#define DD_MYSQL_FEATURES_H

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/mysql/link.h"

int my_ask_features(const struct my_link *link, const struct dd_question *question,
                    struct dd_error *err);

#endif

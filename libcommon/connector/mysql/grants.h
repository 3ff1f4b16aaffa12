/* What a role can see. information_schema shows it only what it has some right to, and never says
 * so. */
#ifndef DD_MYSQL_GRANTS_H
#define DD_MYSQL_GRANTS_H

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/mysql/link.h"

int my_ask_database(const struct my_link *link, const struct dd_question *question,
                    struct dd_error *err);
/* 1 if the role may read every table of the schema, or of the current one for NULL; else 0 or -1.
 */
int my_reads_schema(const struct my_link *link, const char *name, struct dd_error *err);
int my_ask_grant(const struct my_link *link, const struct dd_question *question,
                 struct dd_error *err);
/* Tells what the role lacks to see every trigger and routine of the question's schema. */
int my_tell_hidden_features(const struct my_link *link, const struct dd_question *question,
                            struct dd_error *err);

#endif

/* Answers the questions about a whole database, and about what it has besides rows. */
#ifndef DD_POSTGRES_FEATURES_H
#define DD_POSTGRES_FEATURES_H

#include "libcommon/connector/postgres/link.h"

int pg_ask_database(struct pg_link *link, const struct dd_question *question,
                    struct dd_fault *fault);
int pg_ask_features(struct pg_link *link, const struct dd_question *question,
                    struct dd_fault *fault);

#endif

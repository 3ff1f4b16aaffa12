/* Answers questions from information_schema. */
#ifndef DD_MYSQL_CATALOG_H
#define DD_MYSQL_CATALOG_H

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/mysql/link.h"

int my_ask_table(const struct my_link *link, const struct dd_question *question,
                 struct dd_error *err);
int my_ask_schema(const struct my_link *link, const struct dd_question *question,
                  struct dd_error *err);
int my_ask_zone(const struct my_link *link, const struct dd_question *question,
                struct dd_error *err);

/* Runs a query, whose rows are all about the question's first table. */
int my_read_rows(const struct my_link *link, const struct dd_question *question, const char *sql,
                 dd_row_reader *read, struct dd_error *err);
/* The condition on TABLE_SCHEMA and TABLE_NAME for the question's tables. The caller frees it. */
char *my_tables_condition(const struct my_link *link, const struct dd_question *question);

#endif

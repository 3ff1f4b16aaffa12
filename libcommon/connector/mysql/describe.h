/* Answers DD_ASK_DESCRIBE from a result's metadata. */
#ifndef DD_MYSQL_DESCRIBE_H
#define DD_MYSQL_DESCRIBE_H

#include "libcommon/connector/mysql/link.h"

/* The character set of bytes that are not text. */
enum {
    MY_BINARY_CHARSET = 63
};

int my_describe(const struct my_link *link, const struct dd_question *question,
                struct dd_error *err);

#endif

/* Wording connection strings and constants, and making the messages that come back safe to show. */
#ifndef DD_ODBC_WORDS_H
#define DD_ODBC_WORDS_H

#include "libcommon/connector/odbc/odbc.h"

/* Whether the SQLSTATE starts with these characters. */
bool dd_odbc_in_class(const struct dd_diagnosis *diagnosis, const char *class);
/* Appends the message on one line, without secrets, and without the query part of any URL. */
void dd_odbc_add_words(struct dd_buf *words, const char *message);
/* Replaces what lies between the first and the last single quote, where constants appear. */
void dd_odbc_hide_constants(struct dd_buf *words);

/* Appends KEYWORD=VALUE to a connection string, unless the value is NULL or empty. */
void dd_odbc_add_attribute(struct dd_buf *login, const char *keyword, const char *value);
/* The same for a value that must never be shown. */
void dd_odbc_add_secret(struct dd_buf *login, const char *keyword, const char *value);

/* The text between two quotes, with each one inside it doubled. The caller frees it. */
char *dd_odbc_enclose(const char *text, char quote);
/* Whether it means itself between single quotes, to any engine and driver in any locale. */
bool dd_odbc_is_plain_text(const char *text);

#endif

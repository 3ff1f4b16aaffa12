/* The connectors that are linked in, and what their drivers share. */
#ifndef DD_BUILTIN_H
#define DD_BUILTIN_H

#include <jansson.h>

#include "libcommon/connector/ddconnector.h"
#include "libcommon/core/error.h"

extern const struct dd_connector dd_postgres_connector;
extern const struct dd_connector dd_mysql_connector;
extern const struct dd_connector dd_snowflake_connector;
extern const struct dd_connector dd_odbc_connector;

/* How long a query may wait for a lock before it gives way. */
#define DD_LOCK_TIMEOUT_SECONDS "2"

json_t *dd_settings_object(const struct dd_setting *settings);
/* Copies an error's words to a fault, and returns -1. A usage error becomes DD_FAULT_SETTINGS. */
int dd_fault_from(struct dd_fault *fault, const struct dd_error *err);
/* The same for words of the driver's own. */
int dd_fault_say(struct dd_fault *fault, const char *words);

/* One row of a query: each cell is text, or NULL for SQL's NULL. */
typedef void dd_row_sink(void *context, const char *const *cells, size_t count);
/* A dd_row_sink that passes each row on to the struct dd_statement that is its context. */
void dd_send_texts(void *statement, const char *const *texts, size_t count);

/* Tells what one row of a catalog says of the question's table at that place; false rejects it. */
typedef bool dd_row_reader(const struct dd_question *question, size_t table,
                           const char *const *cells, size_t count);
/* For rows of index, position, column, problem, and 0 or 1 for each of primary, unique and
 * nulls_first. */
dd_row_reader dd_read_index_part;
dd_row_reader dd_read_zone;

/* The text between two quotes, with each quote in it doubled. The caller frees it. */
char *dd_quoted(const char *text, char quote);

/* As records name them. */
extern const char *const dd_feature_names[DD_FEATURE_KINDS];
/* Tells the feature whose members an object names, its kind by name; false rejects it. */
bool dd_tell_feature(const struct dd_question *question, const json_t *object);

/* Sets `number` to that of the text, or to -1 for NULL. */
bool dd_read_count(const char *text, int64_t *number);
int dd_fault_garbled(struct dd_fault *fault);

#endif

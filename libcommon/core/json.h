/* Conveniences over jansson. None of them can fail: allocation dies, and bad UTF-8 is repaired. */
#ifndef DD_JSON_H
#define DD_JSON_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "libcommon/core/buf.h"

/* Loops over an array, or not at all over NULL, declaring `item`. */
#define dd_json_each(array, item)                                                                  \
    for (size_t item##_at = 0, item##_on = 1; item##_on; item##_on = 0)                            \
        for (__typeof__(json_t *)(item) = NULL; ((item) = json_array_get(array, item##_at));       \
             item##_at++)

/* A string in which each invalid byte became U+FFFD; JSON null for NULL. */
json_t *dd_json_string(const char *text);
json_t *dd_json_bytes(const char *text, size_t length);

/* These two take over the reference to `value`, which must not be NULL. */
void dd_json_set(json_t *object, const char *key, json_t *value);
void dd_json_append(json_t *array, json_t *value);
void dd_json_set_text(json_t *object, const char *key, const char *text);
void dd_json_remove(json_t *object, const char *key);

/* The borrowed string at `key`; NULL when it is absent, no string, or holds a NUL. */
const char *dd_json_text(const json_t *object, const char *key);
const char *dd_json_text_or(const json_t *object, const char *key, const char *otherwise);
int64_t dd_json_integer(const json_t *object, const char *key, int64_t otherwise);
bool dd_json_flag(const json_t *object, const char *key);
bool dd_json_contains(const json_t *strings, const char *text);
void dd_json_join(struct dd_buf *out, const json_t *strings, const char *separator);
/* Appends compact JSON; `flags` are jansson's, such as JSON_SORT_KEYS. */
void dd_json_dump(struct dd_buf *out, const json_t *value, size_t flags);

#endif

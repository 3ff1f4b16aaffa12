/* Allocation that cannot fail: out of memory ends the program with exit 2. */
#ifndef DD_MEMORY_H
#define DD_MEMORY_H

#include <stddef.h>

#define DD_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define DD_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define DD_CLEANUP(release) __attribute__((cleanup(release)))

/* Frees a malloc'd pointer at the end of its scope. */
#define dd_auto_free DD_CLEANUP(dd_free_indirect)

/* Zeroed room for `count` items. */
void *dd_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *dd_resize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *dd_strdup(const char *text) __attribute__((returns_nonnull));
char *dd_strndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *dd_format(const char *format, ...) DD_PRINTF(1, 2) __attribute__((returns_nonnull));
void dd_free_indirect(void *pointer_to_pointer);
_Noreturn void dd_out_of_memory(void);

#endif

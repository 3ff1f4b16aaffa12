/* Records sorted into bins, kept in memory while few and in a nameless temporary file after. */
#ifndef DDPROBE_SPOOL_H
#define DDPROBE_SPOOL_H

#include <stdint.h>

#include "libcommon/core/error.h"

struct spool;

typedef int spool_visitor(void *context, const char *record, size_t length, struct dd_error *err);

struct spool *spool_new(size_t bins);
void spool_free(struct spool **spool);
int spool_add(struct spool *spool, size_t bin, const void *record, size_t length,
              struct dd_error *err);
uint64_t spool_bytes(const struct spool *spool, size_t bin);
/* Visits a bin's records in order, until the visitor returns something other than 0. */
int spool_each(const struct spool *spool, size_t bin, spool_visitor *visit, void *context,
               struct dd_error *err);

/* Some bytes in the file, outside any bin. */
struct spool_block {
    int64_t offset;
    size_t length;
};

int spool_put(struct spool *spool, const void *bytes, size_t length, struct spool_block *block,
              struct dd_error *err);
/* The bytes and then a NUL, which the caller frees; or NULL. */
char *spool_get(const struct spool *spool, struct spool_block block, struct dd_error *err);

#endif

#include "ddprobe/scan/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "libcommon/core/buf.h"

enum {
    MEMORY_BYTES = 4 * 1024 * 1024,
    SMALLEST_BLOCK = 32 * 1024,
};

struct bin {
    struct dd_buf blocks; /* of struct spool_block, already in the file */
    struct dd_buf recent; /* records, each after its length */
    uint64_t bytes;
};

struct spool {
    struct bin *bins;
    size_t bin_count;
    int fd;
    off_t file_size;
};

struct spool *spool_new(size_t bins)
{
    struct spool *spool = dd_alloc(1, sizeof *spool);
    *spool = (struct spool){dd_alloc(bins, sizeof *spool->bins), bins, .fd = -1};
    return spool;
}

void spool_free(struct spool **spool)
{
    if (!*spool)
        return;
    for (size_t i = 0; i < (*spool)->bin_count; i++) {
        dd_buf_free(&(*spool)->bins[i].blocks);
        dd_buf_free(&(*spool)->bins[i].recent);
    }
    if ((*spool)->fd >= 0)
        (void)close((*spool)->fd);
    free((*spool)->bins);
    free(*spool);
    *spool = NULL;
}

static int file_failure(const char *action, struct dd_error *err)
{
    dd_hint(err, "set TMPDIR to a folder with room, or use --limit");
    return dd_fail(err, "cannot %s a temporary file: %s", action, strerror(errno));
}

static int open_file(struct spool *spool, struct dd_error *err)
{
    const char *folder = getenv("TMPDIR");
    dd_auto_free char *path = dd_format("%s/ddprobe.XXXXXX", folder && *folder ? folder : "/tmp");
    spool->fd = mkostemp(path, O_CLOEXEC);
    return spool->fd < 0 || unlink(path) ? file_failure("create", err) : 0;
}

int spool_put(struct spool *spool, const void *bytes, size_t length, struct spool_block *block,
              struct dd_error *err)
{
    if (spool->fd < 0 && open_file(spool, err))
        return -1;
    *block = (struct spool_block){spool->file_size, length};
    for (size_t done = 0; done < length;) {
        ssize_t written = write(spool->fd, (const char *)bytes + done, length - done);
        if (written < 0)
            return file_failure("write", err);
        done += (size_t)written;
    }
    spool->file_size += (off_t)length;
    return 0;
}

char *spool_get(const struct spool *spool, struct spool_block block, struct dd_error *err)
{
    char *bytes = dd_resize(NULL, block.length + 1, 1);
    bytes[block.length] = '\0';
    if (pread(spool->fd, bytes, block.length, block.offset) == (ssize_t)block.length)
        return bytes;
    (void)file_failure("read", err);
    free(bytes);
    return NULL;
}

/* The last record goes straight to the file, since it may be large. */
static int spill(struct spool *spool, struct bin *bin, const void *last, size_t length,
                 struct dd_error *err)
{
    struct spool_block block;
    if (spool_put(spool, bin->recent.data, bin->recent.length, &block, err) ||
        spool_put(spool, last, length, &(struct spool_block){0}, err))
        return -1;
    block.length += length;
    dd_buf_add_bytes(&bin->blocks, &block, sizeof block);
    dd_buf_free(&bin->recent);
    return 0;
}

int spool_add(struct spool *spool, size_t bin, const void *record, size_t length,
              struct dd_error *err)
{
    struct bin *into = &spool->bins[bin];
    dd_buf_add_bytes(&into->recent, &length, sizeof length);
    into->bytes += sizeof length + length;
    if (into->recent.length + length > MAX(MEMORY_BYTES / spool->bin_count, SMALLEST_BLOCK))
        return spill(spool, into, record, length, err);
    dd_buf_add_bytes(&into->recent, record, length);
    return 0;
}

uint64_t spool_bytes(const struct spool *spool, size_t bin)
{
    return spool->bins[bin].bytes;
}

static int visit_block(const char *bytes, size_t size, spool_visitor *visit, void *context,
                       struct dd_error *err)
{
    for (size_t at = 0, length = 0; at < size; at += sizeof length + length) {
        memcpy(&length, bytes + at, sizeof length);
        const int outcome = visit(context, bytes + at + sizeof length, length, err);
        if (outcome)
            return outcome;
    }
    return 0;
}

int spool_each(const struct spool *spool, size_t bin, spool_visitor *visit, void *context,
               struct dd_error *err)
{
    const struct bin *from = &spool->bins[bin];
    struct spool_block block;
    for (size_t at = 0; at < from->blocks.length; at += sizeof block) {
        memcpy(&block, from->blocks.data + at, sizeof block);
        dd_auto_free char *bytes = spool_get(spool, block, err);
        if (!bytes)
            return -1;
        const int outcome = visit_block(bytes, block.length, visit, context, err);
        if (outcome)
            return outcome;
    }
    return visit_block(from->recent.data, from->recent.length, visit, context, err);
}

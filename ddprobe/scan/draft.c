#include "ddprobe/scan/draft.h"

#include <stdlib.h>
#include <string.h>

#include "ddprobe/scan/spool.h"

struct totals_draft {
    struct draft draft;
    struct totals own, *into;
};

static int settle_totals(struct draft *draft, struct connection *connection, bool counts,
                         struct dd_error *err)
{
    (void)connection;
    (void)err;
    struct totals_draft *self = (struct totals_draft *)draft;
    totals_settle(self->into, &self->own, counts);
    free(self);
    return 0;
}

void draft_totals(const struct reader *reader, struct connection *connection,
                  const struct totals_request *request)
{
    struct totals_draft *self = dd_alloc(1, sizeof *self);
    *self = (struct totals_draft){{settle_totals}, totals_draft_for(request->into), request->into};
    connection->draft = &self->draft;
    struct totals_request redirected = *request;
    redirected.into = &self->own;
    reader->method[connection->side]->totals(reader, connection, &redirected);
}

/* A record is this, the digests, and then each text with a NUL, after a byte that is 0 for NULL. */
struct packed_row {
    size_t bucket;
    dd_instant time;
};

struct rows_draft {
    struct draft draft;
    row_handler *handle;
    void *context;
    bool values;
    size_t key_count, digest_count, text_count;
    struct spool *spool;
    struct dd_buf record;
    const char **texts;
};

static int pack_row(void *context, const struct row *row, struct dd_error *err)
{
    struct rows_draft *self = context;
    struct dd_buf *record = &self->record;
    dd_buf_truncate(record, 0);
    dd_buf_add_bytes(record, &(struct packed_row){row->bucket, row->time},
                     sizeof(struct packed_row));
    dd_buf_add_bytes(record, row->digests, self->digest_count * sizeof *row->digests);
    for (size_t i = 0; i < self->text_count; i++) {
        const char *text = i < self->key_count ? row->key[i] : row->values[i];
        dd_buf_add_char(record, (char)(text != NULL));
        if (text)
            dd_buf_add_bytes(record, text, strlen(text) + 1);
    }
    return spool_add(self->spool, 0, record->data, record->length, err);
}

static int hand_over_row(void *context, const char *record, size_t length, struct dd_error *err)
{
    (void)length;
    struct rows_draft *self = context;
    const size_t size = sizeof(struct packed_row) + self->digest_count * sizeof(uint64_t);
    dd_buf_truncate(&self->record, 0);
    dd_buf_add_bytes(&self->record, record, size); /* which aligns it */
    const struct packed_row *packed = (void *)self->record.data;
    const char *at = record + size;
    for (size_t i = 0; i < self->text_count; i++) {
        self->texts[i] = *at ? at + 1 : NULL;
        at += *at ? strlen(at) + 1 : 1;
    }
    const struct row row = {
        .bucket = packed->bucket,
        .time = packed->time,
        .digests = (const uint64_t *)(packed + 1),
        .key = self->texts,
        .values = self->values ? self->texts : NULL,
    };
    return self->handle(self->context, &row, err);
}

static int append_record(void *context, const char *record, size_t length, struct dd_error *err)
{
    return spool_add(context, 0, record, length, err);
}

static int settle_rows(struct draft *draft, struct connection *connection, bool counts,
                       struct dd_error *err)
{
    struct rows_draft *self = (struct rows_draft *)draft;
    const struct rows_draft *deferred = (struct rows_draft *)connection->deferred;
    if (counts && connection->defers && !deferred) {
        connection->deferred = draft;
        return 0;
    }
    int failed = 0;
    if (counts && connection->defers)
        failed = spool_each(self->spool, 0, append_record, deferred->spool, err);
    else if (counts && spool_each(self->spool, 0, hand_over_row, self, err))
        failed = dd_wrap(err, "%s", connection->session->label);
    spool_free(&self->spool);
    dd_buf_free(&self->record);
    free((void *)self->texts);
    free(self);
    return failed;
}

void draft_rows(const struct reader *reader, struct connection *connection,
                const struct rows_request *request)
{
    const struct pairing *pairing = reader->scope->pairing;
    struct rows_draft *self = dd_alloc(1, sizeof *self);
    *self = (struct rows_draft){
        .draft = {settle_rows},
        .handle = request->handle,
        .context = request->context,
        .values = request->values,
        .key_count = pairing->key_count,
        .digest_count = pairing->compared_count - pairing->key_count,
        .text_count = request->values ? pairing->compared_count : pairing->key_count,
        /* It uses one bin, and so its side's connections share the memory of one spool. */
        .spool = spool_new(reader->connections->count / DD_SIDES),
        .texts = (const char **)dd_alloc(pairing->compared_count, sizeof *self->texts),
    };
    connection->draft = &self->draft;
    struct rows_request redirected = *request;
    redirected.handle = pack_row;
    redirected.context = self;
    reader->method[connection->side]->rows(reader, connection, &redirected);
}

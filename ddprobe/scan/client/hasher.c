/*
 * A row is encoded so that it can be read back in only one way, and then hashed.
 *
 * The portable digest repeats, bit for bit, what server/encoding.c has SQL compute: SHA-256 of the
 * canonical texts, joined by |, with a length before each that could be empty or hold a |. It lets
 * one side stream while the other hashes in SQL.
 *
 * The native digest is for two sides that both stream. It is XXH3 of each canonical cell's type,
 * and its integer or its length and bytes, which spares printing numbers and times.
 */
#include "ddprobe/scan/client/hasher.h"

/* EVP's digests allocate for every row, and take twice as long as these older calls. */
#define OPENSSL_API_COMPAT 10101
#define XXH_INLINE_ALL
#include <endian.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "libcommon/value/cell.h"

void hasher_init(struct hasher *hasher, const struct reader *reader, enum dd_side side)
{
    const struct pairing *pairing = reader->scope->pairing;
    *hasher = (struct hasher){
        .fields = reader->scope->fields,
        .key_count = pairing->key_count,
        .compared_count = pairing->compared_count,
        .side = side,
        .portable = reader->digest == DIGEST_PORTABLE,
        .slices = dd_alloc(pairing->compared_count, sizeof *hasher->slices),
    };
    dd_buf_add(&hasher->row, "");
}

void hasher_free(struct hasher *hasher)
{
    dd_buf_free(&hasher->row);
    dd_buf_free(&hasher->text);
    free(hasher->slices);
    workspace_free(&hasher->workspace);
}

/* The first 60 bits, as DD_SQL_HASH gives them. These calls do nothing that can fail. */
static uint64_t sha256_head(const char *bytes, size_t length)
{
    SHA256_CTX state;
    unsigned char digest[SHA256_DIGEST_LENGTH];
    uint64_t head = 0;
    (void)SHA256_Init(&state);
    (void)SHA256_Update(&state, bytes, length);
    (void)SHA256_Final(digest, &state);
    memcpy(&head, digest, sizeof head);
    return be64toh(head) >> 4;
}

static void encode_native(struct hasher *hasher, const struct dd_cell *cell, struct slice *slice)
{
    const size_t length = dd_cell_has_bytes(cell) ? cell->length : 0;
    int64_t number = (int64_t)length;
    if (!dd_cell_has_bytes(cell) && cell->type != DD_TYPE_NULL)
        number = cell->integer;
    slice->start = hasher->row.length;
    char *at = dd_buf_extend(&hasher->row, 1 + sizeof number + length);
    at[0] = (char)cell->type;
    memcpy(at + 1, &number, sizeof number);
    if (length)
        memcpy(at + 1 + sizeof number, cell->bytes, length);
}

static void encode_portable(struct hasher *hasher, const struct field *field,
                            const struct dd_cell *cell, struct slice *slice)
{
    struct dd_buf *row = &hasher->row;
    if (field != hasher->fields)
        dd_buf_add_char(row, '|');
    if (!form_is_variable(field->rule.form)) {
        slice->start = row->length;
        dd_cell_print(row, cell);
        return;
    }
    dd_buf_truncate(&hasher->text, 0);
    dd_cell_print(&hasher->text, cell);
    dd_buf_add_integer(row, cell->type == DD_TYPE_NULL ? -1 : (int64_t)hasher->text.length);
    dd_buf_add_char(row, '|');
    slice->start = row->length;
    dd_buf_add_bytes(row, hasher->text.data, hasher->text.length);
}

/* Makes sure that the first `count` fields are encoded, and returns their length. */
static size_t encode(struct hasher *hasher, size_t count)
{
    for (; hasher->encoded < count; hasher->encoded++) {
        const struct field *field = &hasher->fields[hasher->encoded];
        struct slice *slice = &hasher->slices[hasher->encoded];
        /* Most cells are canonical as they come, and copying them costs as much as hashing. */
        const struct dd_cell *cell = &hasher->cells[hasher->encoded];
        struct dd_cell converted;
        if (cell->type != field->rule.side[hasher->side].as_is) {
            converted = *cell;
            canonical_convert(&field->rule, hasher->side, &converted, &hasher->workspace);
            cell = &converted;
        }
        if (hasher->portable)
            encode_portable(hasher, field, cell, slice);
        else
            encode_native(hasher, cell, slice);
        slice->end = hasher->row.length;
        slice->is_null = cell->type == DD_TYPE_NULL;
    }
    return count ? hasher->slices[count - 1].end : 0;
}

uint64_t hasher_hash(struct hasher *hasher, size_t count)
{
    const size_t length = encode(hasher, count);
    return hasher->portable ? sha256_head(hasher->row.data, length)
                            : XXH3_64bits(hasher->row.data, length);
}

/* A portable one is that of the fingerprint which a server would send in the field's place. */
static uint64_t field_digest(struct hasher *hasher, size_t field)
{
    const struct slice *slice = &hasher->slices[field];
    const char *bytes = hasher->row.data + slice->start;
    const size_t length = slice->end - slice->start;
    if (slice->is_null)
        return 0;
    if (!hasher->portable || !form_is_variable(hasher->fields[field].rule.form))
        return XXH3_64bits(bytes, length);
    dd_buf_truncate(&hasher->text, 0);
    dd_buf_add_integer(&hasher->text, (int64_t)sha256_head(bytes, length));
    return XXH3_64bits(hasher->text.data, hasher->text.length);
}

void hasher_digests(struct hasher *hasher, uint64_t *digests)
{
    (void)encode(hasher, hasher->compared_count);
    for (size_t i = hasher->key_count; i < hasher->compared_count; i++)
        digests[i - hasher->key_count] = field_digest(hasher, i);
}

bool hasher_key_has_null(struct hasher *hasher)
{
    (void)encode(hasher, hasher->key_count);
    for (size_t i = 0; i < hasher->key_count; i++)
        if (hasher->slices[i].is_null)
            return true;
    return false;
}

struct key_identity hasher_key_identity(struct hasher *hasher)
{
    const size_t length = encode(hasher, hasher->key_count);
    const XXH128_hash_t hash = XXH3_128bits(hasher->row.data, length);
    struct key_identity identity = {{0}};
    memcpy(identity.text, &hash, sizeof hash);
    for (size_t i = 0; i < sizeof hash; i++)
        if (!identity.text[i])
            identity.text[i] = 1;
    return identity;
}

const char *hasher_wire(struct hasher *hasher, const struct field *field, struct dd_buf *storage)
{
    const struct dd_cell cell = hasher_cell(hasher, field);
    if (cell.type == DD_TYPE_NULL)
        return NULL;
    dd_buf_truncate(storage, 0);
    canonical_add_wire(storage, &field->rule, &cell);
    return dd_buf_text(storage);
}

dd_instant hasher_instant(struct hasher *hasher, const struct field *timestamp)
{
    if (!timestamp)
        return DD_NO_INSTANT;
    const struct dd_cell cell = hasher_cell(hasher, timestamp);
    return canonical_instant(&timestamp->rule, &cell);
}

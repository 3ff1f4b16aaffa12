#include "ddprobe/history/fingerprints.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"
#include "libcommon/record/record.h"

/* Stands for the end of this run until that is known. It sorts after every real time. */
#define THIS_RUN INT64_MAX

enum {
    CAPACITY = 2 * FINGERPRINT_LIMIT,
    WORDS = sizeof(struct fingerprint) / sizeof(uint64_t), /* each is stored big-endian */
};

static int order(uint64_t one, uint64_t other)
{
    return (one > other) - (one < other);
}

static int by_target(const void *one, const void *other)
{
    const struct fingerprint *a = one, *b = other;
    return order(a->version[DD_TARGET], b->version[DD_TARGET]);
}

static int by_key(const void *one, const void *other)
{
    const struct fingerprint *a = one, *b = other;
    return order(a->key, b->key);
}

/* The oldest first. Among equals each run draws anew, so that no stuck row is always left out. */
static int by_worth(const void *one, const void *other, void *lottery)
{
    const struct fingerprint *a = one, *b = other;
    const uint64_t factor = *(const uint64_t *)lottery | 1;
    if (a->unmoved_since != b->unmoved_since)
        return a->unmoved_since < b->unmoved_since ? -1 : 1;
    return order(a->version[DD_TARGET] * factor, b->version[DD_TARGET] * factor);
}

static int decode_entries(struct fingerprints *self, const char *hex, struct dd_error *err)
{
    const size_t size = sizeof(struct fingerprint);
    dd_auto_buf bytes = {0};
    if (!dd_hex_decode(&bytes, hex, strlen(hex)) || bytes.length % size ||
        bytes.length / size > FINGERPRINT_LIMIT)
        return dd_fail(err, "the backend's fingerprints are damaged");
    const size_t count = self->earlier.count = bytes.length / size;
    self->earlier.each = dd_alloc(count + 1, size);
    for (size_t i = 0; i < count; i++) {
        uint64_t words[WORDS];
        memcpy(words, bytes.data + i * size, size);
        for (size_t word = 0; word < WORDS; word++)
            words[word] = be64toh(words[word]);
        memcpy(&self->earlier.each[i], words, size);
    }
    self->earlier_by_key = memcpy(dd_alloc(count + 1, size), self->earlier.each, count * size);
    qsort(self->earlier.each, count, size, by_target);
    qsort(self->earlier_by_key, count, size, by_key);
    return 0;
}

int fingerprints_open(struct fingerprints *self, const json_t *recalled, struct dd_error *err)
{
    const json_t *earlier = json_object_get(recalled, "earlier");
    const char *salt_hex = dd_json_text_or(earlier, "salt", "");
    self->earlier.complete = dd_json_flag(earlier, "complete");
    self->earlier.basis = dd_strdup(dd_json_text_or(earlier, "basis", ""));
    self->seen.each = dd_alloc(CAPACITY, sizeof *self->seen.each);
    self->seen.complete = true;
    self->proven_as_of = INT64_MAX;
    if (getentropy(self->salt, sizeof self->salt) ||
        getentropy(&self->lottery, sizeof self->lottery))
        return dd_fail(err, "cannot make a salt: %s", strerror(errno));
    if (dd_record_instant(recalled, "now", &self->now, err) ||
        dd_record_instant(earlier, "as_of", &self->pending_as_of, err) ||
        decode_entries(self, dd_json_text_or(earlier, "entries", ""), err))
        return -1;
    if (dd_status_of(earlier) != DD_PENDING || self->pending_as_of == DD_NO_INSTANT)
        self->pending_as_of = 0;

    /* The salt lasts only as long as there is something to recognize. */
    dd_auto_buf salt = {0};
    if (self->earlier.count == 0)
        return 0;
    if (!dd_hex_decode(&salt, salt_hex, strlen(salt_hex)) || salt.length != sizeof self->salt)
        return dd_fail(err, "the backend's fingerprints have a damaged salt");
    memcpy(self->salt, salt.data, sizeof self->salt);
    return 0;
}

void fingerprints_free(struct fingerprints *self)
{
    free(self->earlier.each);
    free(self->earlier.basis);
    free(self->earlier_by_key);
    free(self->seen.each);
    free(self->seen.basis);
}

/* The first 64 bits of the SHA-256 of the text followed by the salt. */
static int salted_hash(const struct fingerprints *self, struct dd_buf *text, uint64_t *hash,
                       struct dd_error *err)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    dd_buf_add_bytes(text, (const char *)self->salt, sizeof self->salt);
    if (!EVP_Digest(text->data, text->length, digest, NULL, EVP_sha256(), NULL))
        return dd_fail(err, "cannot hash a fingerprint");
    memcpy(hash, digest, sizeof *hash);
    *hash = be64toh(*hash);
    return 0;
}

/* Other columns give other digests, and then a fingerprint's absence would prove nothing. */
static int note_basis(struct fingerprints *self, const struct pairing *pairing,
                      struct dd_error *err)
{
    dd_auto_buf text = {0};
    uint64_t hash = 0;
    dd_buf_addf(&text, "%zu %zu", pairing->key_count, pairing->compared_count);
    for (size_t i = 0; i < pairing->count; i++)
        for (enum dd_side side = 0; side < DD_SIDES; side++) {
            const struct dd_column *column = pairing->pairs[i].column[side];
            dd_buf_addf(&text, "\n%s %s %d", column->name, column->type_name, column->scale);
        }
    if (salted_hash(self, &text, &hash, err))
        return -1;
    self->seen.basis = dd_format("%016" PRIx64, hash);
    return 0;
}

/* Both sides are hashed alike, so that a later target can be held to an earlier source. */
static int take(const struct fingerprints *self, const struct difference *difference,
                struct fingerprint *fingerprint, struct dd_error *err)
{
    dd_auto_buf text = {0};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct version *version = &difference->version[side];
        dd_buf_addf(&text, "target %" PRId64 " %" PRIu64 " %" PRId64 " %s", version->rows,
                    version->digest, version->time, difference->key);
        if (salted_hash(self, &text, &fingerprint->version[side], err))
            return -1;
        dd_buf_truncate(&text, 0);
    }
    dd_buf_addf(&text, "key %s", difference->key);
    return salted_hash(self, &text, &fingerprint->key, err);
}

/* Drops repeats, keeping the oldest of each, and then whatever is over the limit. */
static void compact(struct fingerprints *self)
{
    struct fingerprint_list *seen = &self->seen;
    size_t kept = 0;
    qsort(seen->each, seen->count, sizeof *seen->each, by_target);
    for (size_t i = 0; i < seen->count; i++) {
        if (kept == 0 || by_target(&seen->each[kept - 1], &seen->each[i]))
            seen->each[kept++] = seen->each[i];
        else if (seen->each[i].unmoved_since < seen->each[kept - 1].unmoved_since)
            seen->each[kept - 1] = seen->each[i];
    }
    seen->count = kept;
    if (kept <= FINGERPRINT_LIMIT)
        return;
    qsort_r(seen->each, kept, sizeof *seen->each, by_worth, &self->lottery);
    seen->count = FINGERPRINT_LIMIT;
    seen->complete = false;
}

static void keep(struct fingerprints *self, struct fingerprint fingerprint)
{
    if (self->seen.count == CAPACITY)
        compact(self);
    self->seen.each[self->seen.count++] = fingerprint;
}

/* Whether the stamps say that the copy is simply older, and so say nothing against the loader. */
static bool looks_late(const struct difference *difference)
{
    const struct version *version = difference->version;
    if (difference->finding == FOUND_IN_FLIGHT)
        return true;
    return difference->finding != FOUND_UNDATED &&
           version[DD_SOURCE].time > version[DD_TARGET].time;
}

/* The start of the earlier run, if its fingerprints show that this row was then right; else 0. */
static dd_instant last_right(const struct fingerprints *self, const struct fingerprint *same_row,
                             bool has_caught_up)
{
    if (!self->pending_as_of || self->key_is_row)
        return 0;
    if (same_row && !has_caught_up)
        return same_row->right_at;
    const bool is_whole =
        self->earlier.complete && dd_text_is(self->earlier.basis, self->seen.basis);
    return is_whole ? self->pending_as_of : 0;
}

int fingerprints_see(struct fingerprints *self, const struct difference *difference,
                     enum finding *finding, struct dd_error *err)
{
    struct fingerprint seen = {.unmoved_since = THIS_RUN};
    if ((!self->seen.basis && note_basis(self, difference->pairing, err)) ||
        take(self, difference, &seen, err))
        return -1;
    const size_t count = self->earlier.count;
    const struct fingerprint *unmoved =
        bsearch(&seen, self->earlier.each, count, sizeof seen, by_target);
    const struct fingerprint *same_row =
        bsearch(&seen, self->earlier_by_key, count, sizeof seen, by_key);
    const bool has_caught_up = same_row && same_row->version[DD_SOURCE] == seen.version[DD_TARGET];

    /* Drift has used up its allowance already, so touching the source's row wins it no new one. */
    if (finding_is_drift(difference->finding))
        seen.unmoved_since = self->now - self->allowance;
    if (unmoved)
        seen.unmoved_since = MIN(seen.unmoved_since, unmoved->unmoved_since);

    *finding = difference->finding;
    if (seen.unmoved_since <= self->now - self->allowance)
        *finding = finding_as_drift(difference->version);
    else if (*finding == FOUND_IN_FLIGHT && same_row && !has_caught_up)
        *finding = FOUND_UNDATED;

    if (*finding == FOUND_UNDATED) {
        seen.right_at = last_right(self, same_row, has_caught_up);
        self->proven_as_of = MIN(self->proven_as_of, seen.right_at);
    }
    if (looks_late(difference) && (!same_row || has_caught_up))
        seen.key = 0;
    /* A copy that is ahead of its source need not move, so its allowance has not begun. */
    const bool is_ahead = difference->version[DD_SOURCE].time < difference->version[DD_TARGET].time;
    if (*finding != FOUND_IN_FLIGHT || !is_ahead)
        keep(self, seen);
    return 0;
}

json_t *fingerprints_close(struct fingerprints *self, bool saw_all, dd_instant now)
{
    /* A run that stopped short may not have come to a stuck row, which must not start afresh. */
    for (size_t i = 0; !saw_all && i < self->earlier.count; i++)
        keep(self, self->earlier.each[i]);
    compact(self);

    dd_auto_buf salt = {0}, entries = {0};
    dd_hex_encode(&salt, self->salt, sizeof self->salt);
    for (size_t i = 0; i < self->seen.count; i++) {
        struct fingerprint one = self->seen.each[i];
        if (one.unmoved_since == THIS_RUN)
            one.unmoved_since = now;
        uint64_t words[WORDS];
        memcpy(words, &one, sizeof words);
        for (size_t word = 0; word < WORDS; word++)
            words[word] = htobe64(words[word]);
        dd_hex_encode(&entries, words, sizeof words);
    }
    json_t *stored = json_object();
    dd_json_set_text(stored, "salt", salt.data);
    dd_json_set_text(stored, "basis", self->seen.basis ? self->seen.basis : "");
    dd_json_set(stored, "complete", json_boolean(saw_all && self->seen.complete));
    dd_json_set_text(stored, "entries", dd_buf_text(&entries));
    return stored;
}

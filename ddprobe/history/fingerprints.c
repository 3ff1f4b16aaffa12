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

/* Values of behind_since that are no time. They sort after every real one. */
#define BEHIND_SINCE_THIS_AUDIT (INT64_MAX - 1)
#define NOT_BEHIND INT64_MAX

enum {
    CAPACITY = 2 * FINGERPRINT_LIMIT,
    STORED_WORDS = 3, /* both hashes and the time, each of 64 bits and big-endian */
};

static int order(uint64_t one, uint64_t other)
{
    return (one > other) - (one < other);
}

static int by_number(const void *one, const void *other)
{
    return order(*(const uint64_t *)one, *(const uint64_t *)other);
}

static int by_target(const void *one, const void *other)
{
    const struct fingerprint *a = one, *b = other;
    return order(a->of[DD_TARGET], b->of[DD_TARGET]);
}

/* The oldest first. Among equals each audit draws anew, so that no stuck row is always left out. */
static int by_worth(const void *one, const void *other, void *lottery)
{
    const struct fingerprint *a = one, *b = other;
    const uint64_t factor = *(const uint64_t *)lottery | 1;
    if (a->behind_since != b->behind_since)
        return a->behind_since < b->behind_since ? -1 : 1;
    return order(a->of[DD_TARGET] * factor, b->of[DD_TARGET] * factor);
}

static int decode_entries(struct fingerprints *self, const char *hex, struct dd_error *err)
{
    uint64_t words[STORED_WORDS];
    dd_auto_buf bytes = {0};
    if (!dd_hex_decode(&bytes, hex, strlen(hex)) || bytes.length % sizeof words ||
        bytes.length / sizeof words > FINGERPRINT_LIMIT)
        return dd_fail(err, "the backend's fingerprints are damaged");
    struct fingerprint_list *earlier = &self->earlier;
    earlier->count = bytes.length / sizeof words;
    earlier->each = dd_alloc(earlier->count + 1, sizeof *earlier->each);
    self->earlier_sources = dd_alloc(earlier->count + 1, sizeof *self->earlier_sources);
    for (size_t i = 0; i < earlier->count; i++) {
        memcpy(words, bytes.data + i * sizeof words, sizeof words);
        earlier->each[i].of[DD_SOURCE] = self->earlier_sources[i] = be64toh(words[0]);
        earlier->each[i].of[DD_TARGET] = be64toh(words[1]);
        earlier->each[i].behind_since = (dd_instant)be64toh(words[2]);
    }
    qsort(earlier->each, earlier->count, sizeof *earlier->each, by_target);
    qsort(self->earlier_sources, earlier->count, sizeof *self->earlier_sources, by_number);
    return 0;
}

int fingerprints_open(struct fingerprints *self, const json_t *recalled, int64_t allowance_seconds,
                      struct dd_error *err)
{
    const json_t *earlier = json_object_get(recalled, "earlier");
    const char *salt_hex = dd_json_text_or(earlier, "salt", "");
    self->allowance = allowance_seconds * DD_SECOND;
    self->earlier.complete = dd_json_flag(earlier, "complete");
    self->earlier.basis = dd_strdup(dd_json_text_or(earlier, "basis", ""));
    self->seen.each = dd_alloc(CAPACITY, sizeof *self->seen.each);
    self->seen.complete = true;
    if (getentropy(self->salt, sizeof self->salt) ||
        getentropy(&self->lottery, sizeof self->lottery))
        return dd_fail(err, "cannot make a salt: %s", strerror(errno));
    if (dd_record_instant(recalled, "now", &self->now, err) ||
        dd_record_instant(earlier, "confirms", &self->confirms, err) ||
        decode_entries(self, dd_json_text_or(earlier, "entries", ""), err))
        return -1;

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
    free(self->earlier_sources);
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

static int hash_side(const struct fingerprints *self, const struct difference *difference,
                     enum dd_side side, uint64_t *hash, struct dd_error *err)
{
    const struct version *version = &difference->version[side];
    dd_auto_buf text = {0};
    dd_buf_addf(&text, "%s %" PRId64 " %" PRIu64 " %" PRId64 " %s", dd_side_names[side],
                version->rows, version->digest, version->time, difference->key);
    return salted_hash(self, &text, hash, err);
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
        else if (seen->each[i].behind_since < seen->each[kept - 1].behind_since)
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

/*
 * A target can also be ahead, of a source that is a replica or that was read a moment before it.
 * Drift has used up its allowance already, so touching the source's row wins it no new one.
 */
static dd_instant behind_since(const struct fingerprints *self, const struct difference *difference,
                               const struct fingerprint *before)
{
    const struct version *version = difference->version;
    if (!version[DD_SOURCE].rows || version[DD_SOURCE].time < version[DD_TARGET].time)
        return NOT_BEHIND;
    const dd_instant since = difference->finding == FOUND_IN_FLIGHT ? BEHIND_SINCE_THIS_AUDIT
                                                                    : self->now - self->allowance;
    return before ? MIN(since, before->behind_since) : since;
}

static bool arose_since_the_fail(const struct fingerprints *self, const struct fingerprint *seen)
{
    const struct fingerprint_list *earlier = &self->earlier;
    return self->confirms != DD_NO_INSTANT && earlier->complete &&
           dd_text_is(earlier->basis, self->seen.basis) &&
           !bsearch(&seen->of[DD_SOURCE], self->earlier_sources, earlier->count,
                    sizeof *self->earlier_sources, by_number);
}

int fingerprints_see(struct fingerprints *self, const struct difference *difference,
                     enum recurrence *recurrence, struct dd_error *err)
{
    struct fingerprint seen = {0};
    if ((!self->seen.basis && note_basis(self, difference->pairing, err)) ||
        hash_side(self, difference, DD_SOURCE, &seen.of[DD_SOURCE], err) ||
        hash_side(self, difference, DD_TARGET, &seen.of[DD_TARGET], err))
        return -1;
    const struct fingerprint *before =
        bsearch(&seen, self->earlier.each, self->earlier.count, sizeof seen, by_target);
    seen.behind_since = behind_since(self, difference, before);
    keep(self, seen);

    *recurrence = RECURRENCE_NONE;
    if (difference->finding == FOUND_IN_FLIGHT) {
        if (seen.behind_since < self->now - self->allowance)
            *recurrence = RECURRENCE_STUCK;
    } else if (difference->finding != FOUND_DUPLICATE && !before &&
               arose_since_the_fail(self, &seen)) {
        *recurrence = RECURRENCE_NEW;
    }
    return 0;
}

static void encode_entries(struct dd_buf *hex, const struct fingerprint_list *list, dd_instant now)
{
    for (const struct fingerprint *one = list->each; one < list->each + list->count; one++) {
        const dd_instant since =
            one->behind_since == BEHIND_SINCE_THIS_AUDIT ? now : one->behind_since;
        const uint64_t words[STORED_WORDS] = {
            htobe64(one->of[DD_SOURCE]), htobe64(one->of[DD_TARGET]), htobe64((uint64_t)since)};
        dd_hex_encode(hex, words, sizeof words);
    }
}

json_t *fingerprints_close(struct fingerprints *self, bool saw_all, dd_instant now)
{
    /* An audit that stopped short may not have come to a stuck row, which must not start afresh. */
    for (size_t i = 0; !saw_all && i < self->earlier.count; i++)
        keep(self, self->earlier.each[i]);
    compact(self);

    dd_auto_buf salt = {0}, entries = {0};
    dd_hex_encode(&salt, self->salt, sizeof self->salt);
    encode_entries(&entries, &self->seen, now);
    json_t *stored = json_object();
    dd_json_set_text(stored, "salt", salt.data);
    dd_json_set_text(stored, "basis", self->seen.basis ? self->seen.basis : "");
    dd_json_set(stored, "complete", json_boolean(saw_all && self->seen.complete));
    dd_json_set_text(stored, "entries", dd_buf_text(&entries));
    return stored;
}

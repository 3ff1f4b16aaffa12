#include "ddprobe/scan/client/distinct.h"
#include "t/unit/unit.h"

static struct key_hash hash_of(uint64_t key)
{
    const uint64_t mixed = key * UINT64_C(0x9E3779B97F4A7C15);
    return (struct key_hash){.low = mixed >> 20, .high = mixed ^ mixed >> 32};
}

/* Frees the counter. Returns -1 if it fails. */
static int64_t count_all(struct distinct *distinct, struct dd_error *err)
{
    int64_t count = 0;
    for (size_t bin = 0; bin < DISTINCT_BINS && count >= 0; bin++)
        if (distinct_count_bin(distinct, bin, &count, err))
            count = -1;
    distinct_free(&distinct);
    return count;
}

/* So many rows spill to a file, and so small a table makes each bin be read several times. */
static void repeats_count_once_however_far_apart(void)
{
    struct distinct *distinct = distinct_new(500);
    for (uint64_t row = 0; row < 400000; row++)
        distinct_add(distinct, hash_of(row % 300007));
    EXPECT_INT(count_all(distinct, &(struct dd_error){0}), 300007);
}

static void hashes_that_differ_in_one_bit_are_distinct(void)
{
    struct distinct *distinct = distinct_new(1000);
    distinct_add(distinct, (struct key_hash){0});
    for (int bit = 0; bit < 64; bit++) {
        distinct_add(distinct, (struct key_hash){.low = UINT64_C(1) << bit});
        distinct_add(distinct, (struct key_hash){.high = UINT64_C(1) << bit});
    }
    EXPECT_INT(count_all(distinct, &(struct dd_error){0}), 129);
}

static void keys_that_could_not_be_kept_fail_the_count(void)
{
    struct dd_error err = {0};
    EXPECT(setenv("TMPDIR", "/dev/null", 1) == 0);
    struct distinct *distinct = distinct_new(1000);
    for (uint64_t row = 0; row < 400000; row++)
        distinct_add(distinct, hash_of(row));
    EXPECT_INT(count_all(distinct, &err), -1);
    EXPECT_CONTAINS(err.message, "temporary file");
}

int main(void)
{
    RUN(repeats_count_once_however_far_apart);
    RUN(hashes_that_differ_in_one_bit_are_distinct);
    RUN(keys_that_could_not_be_kept_fail_the_count);
    return DONE;
}

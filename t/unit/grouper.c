#include "ddprobe/scan/grouper.h"
#include "t/unit/unit.h"

struct tally {
    int64_t groups, records[DD_SIDES], notes;
    struct dd_buf keys;
};

static void count_record(void *context, enum dd_side side, struct dd_buf *kept, const char *record,
                         size_t length)
{
    (void)context, (void)side, (void)record, (void)length;
    if (!kept->length)
        dd_buf_add_bytes(kept, &(int64_t){0}, sizeof(int64_t));
    ++*(int64_t *)(void *)kept->data;
}

static int count_group(void *context, const struct group *group, struct dd_error *err)
{
    (void)err;
    struct tally *tally = context;
    if (tally->groups++ < 10)
        dd_buf_add(&tally->keys, group->key);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (group->kept[side].length)
            tally->records[side] += *(int64_t *)(void *)group->kept[side].data;
    tally->notes += group->note && strcmp(group->note, group->key) == 0;
    return 0;
}

/* Frees the grouper. */
static struct tally tally_of(struct grouper *grouper)
{
    struct dd_session idle = {.outcome = DD_DONE};
    struct connections connections = {.each[DD_SOURCE].session = &idle};
    struct tally tally = {0};
    const struct grouping grouping = {count_record, count_group, &tally, &connections,
                                      .sorted = false};
    EXPECT_INT(grouper_each(grouper, &grouping, &(struct dd_error){0}), 0);
    grouper_free(&grouper);
    return tally;
}

/* Adds the keys from 0 up to `keys`, round and round, on each side in turn. */
static int fill(struct grouper *grouper, int records, int keys, struct dd_error *err)
{
    static const char padding[200];
    for (int i = 0; i < records; i++) {
        char key[16];
        (void)snprintf(key, sizeof key, "%d", i % keys);
        if (grouper_add(grouper, key, i % DD_SIDES, padding, sizeof padding, err))
            return -1;
    }
    return 0;
}

static void expect_groups(int records, int keys)
{
    struct grouper *grouper = grouper_new();
    EXPECT_INT(fill(grouper, records, keys, &(struct dd_error){0}), 0);
    struct tally tally = tally_of(grouper);
    EXPECT_INT(tally.groups, keys);
    EXPECT_INT(tally.records[DD_SOURCE], records / 2);
    EXPECT_INT(tally.records[DD_TARGET], records / 2);
    dd_buf_free(&tally.keys);
}

static void repeats_meet_however_far_apart(void)
{
    expect_groups(60000, 40009);
}

static void a_key_too_large_for_memory_is_still_one_group(void)
{
    expect_groups(40000, 3);
}

static void only_noted_keys_are_visited_and_in_order(void)
{
    struct dd_error err = {0};
    struct grouper *grouper = grouper_new();
    const char *const noted[] = {"7", "absent", "3"};
    for (size_t i = 0; i < DD_COUNT(noted); i++)
        EXPECT_INT(grouper_note(grouper, noted[i], noted[i], strlen(noted[i]) + 1, &err), 0);
    EXPECT(grouper_wants(grouper, "3") && !grouper_wants(grouper, "4"));
    EXPECT_INT(fill(grouper, 100, 10, &err), 0);
    struct tally tally = tally_of(grouper);
    EXPECT_CONTAINS(tally.keys.data, "7absent3");
    EXPECT_INT(tally.groups, 3);
    EXPECT_INT(tally.notes, 3);
    EXPECT_INT(tally.records[DD_TARGET], 20);
    dd_buf_free(&tally.keys);
}

static void a_record_that_cannot_be_kept_is_an_error(void)
{
    struct dd_error err = {0};
    EXPECT(setenv("TMPDIR", "/dev/null", 1) == 0);
    struct grouper *grouper = grouper_new();
    EXPECT_INT(fill(grouper, 60000, 60000, &err), -1);
    EXPECT_CONTAINS(err.message, "temporary file");
    grouper_free(&grouper);
}

int main(void)
{
    RUN(repeats_meet_however_far_apart);
    RUN(a_key_too_large_for_memory_is_still_one_group);
    RUN(only_noted_keys_are_visited_and_in_order);
    RUN(a_record_that_cannot_be_kept_is_an_error);
    return DONE;
}

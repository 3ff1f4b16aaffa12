#include "ddprobe/output/merge.h"
#include "libcommon/core/json.h"
#include "libcommon/record/record.h"
#include "t/unit/unit.h"

enum {
    PARTS = 4
};

/* The part with that number, of a table whose bounds are 10, 20 and 30. */
static void add_part(struct merge *merge, int number, const char *axis, enum dd_status status)
{
    const struct dd_part part = {.axis = axis,
                                 .from = number ? number * 10 : DD_OPEN_START,
                                 .to = number < PARTS - 1 ? number * 10 + 10 : DD_OPEN_END};
    json_auto_t *result =
        json_pack("{s:s, s:o, s:[{s:s, s:s, s:s, s:s}]}", "status", dd_status_name(status), "part",
                  dd_part_json(&part), "results", "type", "row_checksum", "status",
                  dd_status_name(status), "source", "18446744073709551615", "target", "1");
    merge_add(merge, result);
}

static enum dd_status status_of(struct merge *merge)
{
    json_auto_t *result = merge_result(merge);
    merge_free(merge);
    return dd_status_of(result);
}

/* Of every sequence of up to five parts, only the four in their order pass. */
static void no_part_may_be_missing_or_repeated(void)
{
    int passes = 0;
    for (int length = 1, count = PARTS; length <= PARTS + 1; length++, count *= PARTS) {
        for (int sequence = 0; sequence < count; sequence++) {
            struct merge merge = {0};
            bool in_order = length == PARTS;
            for (int at = 0, rest = sequence; at < length; at++, rest /= PARTS) {
                add_part(&merge, rest % PARTS, "id", DD_PASS);
                in_order &= rest % PARTS == at;
            }
            EXPECT_INT(status_of(&merge), in_order ? DD_PASS : DD_ERROR);
            passes += in_order;
        }
    }
    EXPECT_INT(passes, 1);
}

static void one_foreign_or_failed_part_decides(void)
{
    for (int odd = 0; odd < PARTS; odd++) {
        for (enum dd_status status = DD_PASS; status <= DD_PENDING; status++) {
            struct merge merge = {0};
            for (int number = 0; number < PARTS; number++)
                add_part(&merge, number, number == odd && status == DD_PASS ? "other" : "id",
                         number == odd ? status : DD_PASS);
            EXPECT_INT(status_of(&merge), status == DD_PASS ? DD_ERROR : status);
        }
    }
}

static void digests_wrap_as_they_add_up(void)
{
    struct merge merge DD_CLEANUP(merge_free) = {0};
    for (int number = 0; number < PARTS; number++)
        add_part(&merge, number, "id", DD_PASS);
    json_auto_t *result = merge_result(&merge);
    EXPECT_CONTAINS(dd_json_text(json_array_get(json_object_get(result, "results"), 0), "source"),
                    "18446744073709551612");
}

int main(void)
{
    RUN(no_part_may_be_missing_or_repeated);
    RUN(one_foreign_or_failed_part_decides);
    RUN(digests_wrap_as_they_add_up);
    return DONE;
}

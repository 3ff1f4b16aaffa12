#include "libcommon/catalog/twins.h"
#include "libcommon/core/json.h"
#include "t/unit/unit.h"

static json_t *names_in(const char *list)
{
    json_t *names = json_array();
    for (size_t length = 0; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        dd_json_append(names, dd_json_bytes(list, length));
    }
    return names;
}

/* `twins` has, for each of the source's names, its twin or a dot. The target cuts at `limit`. */
static void expect_twins(const char *source, const char *target, size_t limit, const char *twins)
{
    json_auto_t *sources = names_in(source);
    json_auto_t *targets = names_in(target);
    const struct dd_names one = {.each = sources}, other = {.each = targets, .limit = limit};
    json_auto_t *found = dd_twins_find(one, other);
    json_auto_t *mirrored = dd_twins_find(other, one);
    dd_auto_buf text = {0};
    dd_json_each(sources, name) {
        const char *twin = dd_json_text(found, json_string_value(name));
        dd_buf_separate(&text, ",");
        dd_buf_add(&text, twin ? twin : ".");
        EXPECT(!twin || json_equal(json_object_get(mirrored, twin), name));
    }
    EXPECT_TEXT(text.data, twins);
    EXPECT(json_object_size(found) == json_object_size(mirrored));
}

static void the_closest_spelling_wins(void)
{
    expect_twins("id,ID", "id", 0, "id,.");
    expect_twins("Été,OrderItems,Unit Price", "order_items,ÉTÉ,unit_price", 0,
                 "ÉTÉ,order_items,unit_price");
    expect_twins("a_b,AB", "ab", 0, ".,ab");
    expect_twins("Line1", "line_1", 0, "line_1");
}

static void a_doubt_pairs_nothing(void)
{
    expect_twins("Id,ID", "id", 0, ".,.");
    expect_twins("abc", "a_bc,ab_c", 0, ".");
    expect_twins("id,orders,q1_2", "_id,orders_,q12", 0, ".,.,.");
}

static void only_a_name_at_the_limit_was_cut(void)
{
    expect_twins("abcdefgh", "abcdef", 6, "abcdef");
    expect_twins("abcde_gh", "abcde_", 6, "abcde_");
    expect_twins("AbCdEf", "ab_cd_", 6, "ab_cd_");
    expect_twins("abcdeé", "abcde", 6, "abcde");
    expect_twins("éééééééé", "éééééé", 6, "éééééé");
    expect_twins("abcdefgh", "abcde", 6, ".");
    expect_twins("abcdefgh", "abcdef", 0, ".");
    expect_twins("abcdefg,abcdefh", "abcdef", 6, ".,.");
    expect_twins("abcdefg,abcdef", "abcdef", 6, ".,abcdef");
}

int main(void)
{
    RUN(the_closest_spelling_wins);
    RUN(a_doubt_pairs_nothing);
    RUN(only_a_name_at_the_limit_was_cut);
    return DONE;
}

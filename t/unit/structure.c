/* What two servers' expressions have in common, and when one type is narrower than another. */
#include "ddprobe/structure/expression.h"
#include "ddprobe/structure/narrowing.h"
#include "libcommon/core/json.h"
#include "t/unit/unit.h"

static enum likeness likeness(const char *one, const char *other, bool one_dialect)
{
    json_auto_t *columns = json_pack("{ssssss}", "a", "a", "b", "b", "Full Name", "name");
    struct expressions left DD_CLEANUP(expressions_free) = expressions_read(one, columns);
    struct expressions right DD_CLEANUP(expressions_free) = expressions_read(other, columns);
    EXPECT(left.count == 1 && right.count == 1);
    return expression_likeness(left.each, right.each, one_dialect);
}

static void spellings_of_one_meaning_are_equivalent(void)
{
    static const char *const pairs[][2] = {
        {"a = ANY (ARRAY['x'::character varying, 'y'::character varying]::text[])",
         "(`a` in (_utf8mb4'x',_utf8mb4'y'))"},
        {"a <> ALL (ARRAY[1, 2])", "`a` not in (1,2)"},
        {"a >= '-1'::integer AND a <= 1.50", "`a` between -1 and 1.5"},
        {"\"Full Name\" !~~ 'x'::text", "(\"Full Name\" !~~ 'x')"},
        {"now()", "CURRENT_TIMESTAMP"},
        {"true", "b'1'"},
        {"'x'::old.mood", "'x'::\"New\".mood"},
        {"old.f(a)::timestamp(3) with time zone", "f(a)::timestamp(3) with time zone"},
        {"a::old.mood", "a::\"New\".mood"},
        {"ARRAY[a, b]::text[]", "ARRAY[a::text, b::text]"},
        {"(a + 1)", "a + 1"},
        {"NOT (a > 0) AND ((b > 0) AND (b < (a * 2)))", "NOT a > 0 AND b > 0 AND b < a * 2"},
    };
    for (size_t i = 0; i < DD_COUNT(pairs); i++)
        EXPECT_INT(likeness(pairs[i][0], pairs[i][1], true), EQUIVALENT);
}

static void the_nearest_other_meanings_are_not(void)
{
    static const char *const pairs[][2] = {
        {"a > 0", "a >= 0"},    {"a > 10", "a > 1"}, {"a > -1", "a > 1"},
        {"a = 'x'", "a = 'X'"}, {"'new'", "''"},     {"now()", "'2020-01-01'"},
        {"'it''s'", "'its'"},   {"1.5", "15"},
    };
    for (size_t i = 0; i < DD_COUNT(pairs); i++)
        EXPECT_INT(likeness(pairs[i][0], pairs[i][1], false), CHANGED);
    EXPECT_INT(likeness("'007'", "'7'", true), CHANGED);
    EXPECT_INT(likeness("(a OR b) AND a", "a OR b AND a", true), CHANGED);
    EXPECT_INT(likeness("(a + 1) * 2", "a + 1 * 2", true), CHANGED);
    EXPECT_INT(likeness("NOT (a > 0 AND b > 0)", "NOT a > 0 AND b > 0", true), CHANGED);
    EXPECT_INT(likeness("a / (b * 2)", "a / b * 2", true), CHANGED);
    EXPECT_INT(likeness("lower(a || b)", "lower(a) || b", true), CHANGED);
    EXPECT_INT(likeness("(a * b)::integer", "a * b::integer", true), CHANGED);
    EXPECT_INT(likeness("CURRENT_TIMESTAMP::date", "now()", true), CHANGED);
    EXPECT_INT(likeness("'abc'::character varying(2)", "'abc'::text", true), CHANGED);
    EXPECT_INT(likeness("a::text = 'x'::text", "`a` = 'x'", false), EQUIVALENT);
    EXPECT_INT(likeness("a > 0", "b > 0", false), UNRELATED);
}

static void two_engines_may_say_one_thing_in_other_words(void)
{
    static const char *const pairs[][2] = {
        {"char_length(`a`) > 1", "length(a) > 1"},
        {"'2020-01-01'", "'2020-01-01 00:00:00+00'::timestamp with time zone"},
        {"'a,b'", "'{a,b}'"},
        {"a > 0", "a >= 1"},
        {"a > b", "b < a"},
    };
    for (size_t i = 0; i < DD_COUNT(pairs); i++) {
        EXPECT_INT(likeness(pairs[i][0], pairs[i][1], false), UNKNOWABLE);
        EXPECT_INT(likeness(pairs[i][0], pairs[i][1], true), CHANGED);
    }
}

static void any_text_can_be_read(void)
{
    static const char *const pieces[] = {"(", ")",     "[",       "]",         "'",     "\"",  "`",
                                         ",", "::",    " ",       ".",         "-",     "1",   "a",
                                         "=", " any ", " array ", " between ", " and ", " or "};
    for (int trial = 0; trial < 5000; trial++) {
        dd_auto_buf sql = {0};
        for (uint64_t count = unit_random(12) + 1; count; count--)
            dd_buf_add(&sql, pieces[unit_random(DD_COUNT(pieces))]);
        json_auto_t *columns = json_pack("{ss}", "a", "a");
        struct expressions list DD_CLEANUP(expressions_free) = expressions_read(sql.data, columns);
        EXPECT(list.count > 0 && expression_likeness(list.each, list.each, true) == EQUIVALENT);
    }
}

static void a_type_is_narrower_only_if_some_value_does_not_fit(void)
{
    static const struct dd_column int32 = {.type = DD_TYPE_INTEGER, .bits = 32, .precision = 10};
    static const struct dd_column uint32 = {
        .type = DD_TYPE_INTEGER, .bits = 32, .precision = 10, .is_unsigned = true};
    static const struct dd_column int64 = {.type = DD_TYPE_INTEGER, .bits = 64, .precision = 19};
    static const struct dd_column flag = {
        .type = DD_TYPE_INTEGER, .bits = 8, .precision = 3, .flag = true};
    static const struct dd_column digits9 = {.type = DD_TYPE_DECIMAL, .precision = 9};
    static const struct dd_column digits10 = {.type = DD_TYPE_DECIMAL, .precision = 10};
    static const struct dd_column any_number = {.type = DD_TYPE_DECIMAL, .scale = -1};
    static const struct dd_column real = {.type = DD_TYPE_FLOAT, .scale = -1};
    static const struct dd_column truth = {.type = DD_TYPE_BOOLEAN};
    static const struct dd_column text = {.type = DD_TYPE_TEXT};
    static const struct dd_column long_text = {.type = DD_TYPE_TEXT, .max_length = UINT32_MAX};
    static const struct dd_column short_text = {.type = DD_TYPE_TEXT, .max_length = 36};
    static const struct dd_column uuid = {.type = DD_TYPE_UUID};
    static const struct dd_column zoned = {.type = DD_TYPE_TIMESTAMP, .zoned = true};
    static const struct dd_column clock = {.type = DD_TYPE_TIMESTAMP, .zoneless = true};
    static const struct dd_column epoch = {.type = DD_TYPE_TIMESTAMP};
    /* The first of each fits in the second, and not in the third. */
    const struct dd_column *const cases[][3] = {
        {&uint32, &int64, &int32},        {&int32, &digits10, &digits9},
        {&int32, &int64, &uint32},        {&digits9, &int32, &truth},
        {&digits10, &int64, &int32},      {&any_number, &any_number, &digits10},
        {&int64, &any_number, &real},     {&real, &any_number, &digits10},
        {&text, &long_text, &short_text}, {&long_text, &text, &uuid},
        {&short_text, &uuid, &int64},     {&zoned, &clock, &epoch},
    };
    for (size_t i = 0; i < DD_COUNT(cases); i++) {
        EXPECT_INT(narrowing(cases[i][0], cases[i][1], false) ? (int64_t)i : -1, -1);
        EXPECT_INT(narrowing(cases[i][0], cases[i][2], false) ? -1 : (int64_t)i, -1);
    }
    EXPECT(!narrowing(&flag, &truth, false));
}

int main(void)
{
    RUN(spellings_of_one_meaning_are_equivalent);
    RUN(the_nearest_other_meanings_are_not);
    RUN(two_engines_may_say_one_thing_in_other_words);
    RUN(any_text_can_be_read);
    RUN(a_type_is_narrower_only_if_some_value_does_not_fit);
    return DONE;
}

#include "ddprobe/columns/choice.h"
#include "ddprobe/columns/value.h"
#include "ddprobe/scan/where.h"
#include "t/unit/unit.h"

static void only_the_tabled_types_are_comparable(void)
{
    /* A row per source type and a column per target type, in the order of enum dd_type. */
    static const char *const comparable[] = {
        "....x......", ".xxxx..x...", ".xxxx..x...", ".xxxx......", "xxxxxxxxxxx", "....xxx....",
        "....xxx....", ".xx.x..x...", "....x...x.x", "....x....x.", "....x...x.x",
    };
    for (enum dd_type source = 0; source <= DD_TYPE_TIMESTAMP; source++) {
        char got[16] = {0};
        for (enum dd_type target = 0; target <= DD_TYPE_TIMESTAMP; target++)
            got[target] = rule_between(&(struct dd_column){.type = source},
                                       &(struct dd_column){.type = target}, false,
                                       &(struct dd_definition){0}, &(struct rule){0})
                              ? 'x'
                              : '.';
        EXPECT_TEXT(got, comparable[source]);
    }
}

static void other_types_need_one_dialect_and_one_name(void)
{
    const struct dd_column inet = {.type_name = "inet"};
    const struct dd_column cidr = {.type_name = "cidr"};
    struct rule rule;
    EXPECT(rule_between(&inet, &inet, true, &(struct dd_definition){0}, &rule));
    EXPECT(!rule.recipe[DD_SOURCE].plain);
    EXPECT(!rule_between(&inet, &cidr, true, &(struct dd_definition){0}, &rule));
}

static void numbers_sort_by_size(void)
{
    const char *const ascending[] = {"-Infinity", "-100", "-9.5", "-9", "-0.25",    "0",
                                     "0.05",      "9",    "9.5",  "10", "Infinity", "NaN"};
    for (size_t i = 0; i < DD_COUNT(ascending); i++) {
        for (size_t j = 0; j < DD_COUNT(ascending); j++) {
            int order = value_compare(DD_TYPE_DECIMAL, ascending[i], ascending[j]);
            EXPECT_INT((order > 0) - (order < 0), (i > j) - (i < j));
        }
    }
}

static void digests_wrap_and_nonsense_is_refused(void)
{
    uint64_t number = 0;
    EXPECT(value_wrapped_integer("18446744073709551617", &number) && number == 1);
    EXPECT(value_wrapped_integer("-1", &number) && number == UINT64_MAX);
    const char *const nonsense[] = {NULL, "", "-", "1.5", "1e20", "1.", "1 OR 1"};
    for (size_t i = 0; i < DD_COUNT(nonsense); i++)
        EXPECT(!value_wrapped_integer(nonsense[i], &number));
}

static void expect_display(struct rule rule, const char *wire, const char *shown)
{
    json_auto_t *value = value_display(&rule, wire, 24);
    EXPECT_TEXT(json_string_value(value), shown);
}

static void values_are_shown_as_people_write_them(void)
{
    const struct rule exact = {.form = DD_TYPE_FLOAT};
    expect_display(exact, "-4599075939470750516", "-0.30000000000000004");
    expect_display(exact, "9218868437227405312", "Infinity");
    expect_display(exact, "NaN", "NaN");
    expect_display((struct rule){.form = DD_TYPE_FLOAT, .float_digits = 3}, "-276568", "-2.68");
    expect_display((struct rule){.form = DD_TYPE_FLOAT, .float_digits = 3}, "0", "0");
    expect_display((struct rule){.form = DD_TYPE_TIMESTAMP}, "2026-03-01", "2026-03-01");
    expect_display((struct rule){.form = DD_TYPE_TIMESTAMP}, "0000-00-00 00:00:00",
                   "0000-00-00 00:00:00");
    expect_display((struct rule){.form = DD_TYPE_TEXT}, "c3a9ff", "é\xEF\xBF\xBD");
}

static void a_filter_stays_one_condition(void)
{
    const char *const good[] = {"a = 1", "(a) IN ('x;', '(')", "\"a--b\" = 'it''s'", "a = '\\\\'"};
    const char *const bad[] = {"1) OR (1", "(",     "a; b",           "a -- b",
                               "a /* b",   "'open", "a = '\\') OR ('"};
    struct dd_error err = {0};
    for (size_t i = 0; i < DD_COUNT(good); i++)
        EXPECT_INT(where_check(good[i], &err), 0);
    for (size_t i = 0; i < DD_COUNT(bad); i++)
        EXPECT_INT(where_check(bad[i], &err), -1);
}

int main(void)
{
    RUN(only_the_tabled_types_are_comparable);
    RUN(other_types_need_one_dialect_and_one_name);
    RUN(numbers_sort_by_size);
    RUN(digests_wrap_and_nonsense_is_refused);
    RUN(values_are_shown_as_people_write_them);
    RUN(a_filter_stays_one_condition);
    return DONE;
}

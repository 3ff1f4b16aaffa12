/*
 * Two source values that differ never equal one target value. Equal means the same canonical text,
 * so for each rule no two values may share one. The values are drawn close together, and spelled
 * from the same few characters, so that a rule that loses anything soon shows it.
 */
#include "ddprobe/columns/canonical.h"
#include "ddprobe/columns/choice.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/value/cell.h"
#include "t/unit/unit.h"

#define A(kind, ...) (&(const struct dd_column){.name = "", .type = DD_TYPE_##kind, __VA_ARGS__})
#define TEXT A(TEXT, .scale = 0)
#define EXACT A(DECIMAL, .scale = -1)
#define DOUBLE A(FLOAT, .scale = 0)
#define SINGLE A(FLOAT, .single = true)
#define STAMP A(TIMESTAMP, .scale = 9)
#define JSON A(JSON, .scale = 0)
#define ARRAY_OF(element) A(ARRAY, .members = (element), .member_count = 1)

/* Rewrites a value so that those which are deliberately one are spelled alike. */
typedef void forgiver(struct dd_buf *text);

static void as_it_is(struct dd_buf *text)
{
    (void)text;
}

static void without_last_zeros(struct dd_buf *text)
{
    const char *point = strrchr(dd_buf_text(text), '.');
    if (!point || !point[1] || point[1 + strspn(point + 1, "0123456789")])
        return;
    while (text->data[text->length - 1] == '0')
        dd_buf_truncate(text, text->length - 1);
    dd_buf_truncate(text, text->length - (text->data[text->length - 1] == '.'));
}

static void in_any_case(struct dd_buf *text)
{
    dd_auto_free char *lower = dd_text_change_case(dd_buf_text(text), false);
    dd_buf_truncate(text, 0);
    dd_buf_add(text, lower);
}

/* In a pattern, <a|b|c> stands for one of those, and # for a digit that is most often 0 or 9. */
static void draw(struct dd_buf *text, const char *pattern)
{
    for (const char *at = pattern; *at; at++) {
        if (*at == '#') {
            dd_buf_add_char(text, "00099912345678"[unit_random(14)]);
        } else if (*at != '<') {
            dd_buf_add_char(text, *at);
        } else {
            const char *end = strchr(at, '>');
            uint64_t choices = 1;
            for (const char *each = at; each < end; each++)
                choices += *each == '|';
            for (uint64_t skipped = unit_random(choices); skipped; skipped--)
                at = strchr(at + 1, '|');
            dd_auto_free char *choice = dd_strndup(at + 1, strcspn(at + 1, "|>"));
            draw(text, choice);
            at = end;
        }
    }
}

static char *canonical_of(const struct rule *rule, const char *value)
{
    struct workspace workspace DD_CLEANUP(workspace_free) = {0};
    struct dd_cell cell = {.type = DD_TYPE_TEXT, .bytes = value, .length = strlen(value)};
    dd_auto_buf room = {0};
    struct dd_buf wire = {0};
    dd_cell_convert(&cell, rule->side[DD_SOURCE].cell_type, &room);
    canonical_cell(rule, DD_SOURCE, &cell, &workspace);
    canonical_add_wire(&wire, rule, &cell);
    return dd_buf_detach(&wire);
}

/* How many values share their canonical text with another. */
static int collisions(struct rule_inputs inputs, const char *pattern, forgiver *forgive)
{
    struct rule rule DD_CLEANUP(rule_free);
    json_auto_t *seen = json_object();
    const char *trials = getenv("DD_TRIALS");
    int count = 0;
    EXPECT(rule_choose(&inputs, &rule));
    for (long left = 100 * (trials ? strtol(trials, NULL, 10) : 15); left > 0; left--) {
        dd_auto_buf value = {0};
        draw(&value, pattern);
        dd_auto_free char *wire = canonical_of(&rule, dd_buf_text(&value));
        forgive(&value);
        const char *earlier = dd_json_text(seen, wire);
        if (earlier && strcmp(earlier, dd_buf_text(&value)) != 0 && !count++)
            printf("# %s and %s are one\n", earlier, value.data);
        dd_json_set_text(seen, wire, dd_buf_text(&value));
    }
    EXPECT(json_object_size(seen) > 1);
    return count;
}

static void expect_apart(const struct dd_column *source, const struct dd_column *target,
                         const char *pattern, forgiver *forgive)
{
    const struct rule_inputs inputs = {.side = {{.column = source}, {.column = target}}};
    EXPECT_INT(collisions(inputs, pattern, forgive), 0);
}

static void numbers_stay_apart(void)
{
    static const char spelled[] = "<||-|+| ><|0|00|#|#0><|.|.#|.#0><|||e0|e1|E-1>";
    expect_apart(TEXT, EXACT, spelled, without_last_zeros);
    expect_apart(TEXT, A(INTEGER, .scale = 0), spelled, without_last_zeros);
    expect_apart(TEXT, DOUBLE, spelled, without_last_zeros);
    expect_apart(EXACT, A(DECIMAL, .scale = 2), "<|->1.##<|#|##>", without_last_zeros);
    expect_apart(A(INTEGER, .flag = true), A(BOOLEAN, .scale = 0), "<0|1|2|-1|127>", as_it_is);
    expect_apart(A(BITS, .scale = 0), A(BITS, .scale = 0), "<|0|00><0|1><0|1>", as_it_is);
}

static void floats_keep_numbers_apart(void)
{
    expect_apart(A(INTEGER, .scale = 0), DOUBLE, "9007199254740###", as_it_is);
    expect_apart(A(INTEGER, .scale = 0), SINGLE, "16777###", as_it_is);
    expect_apart(EXACT, DOUBLE, "0.<1|3|7>00000000000000##<|#|##>", without_last_zeros);
    expect_apart(TEXT, DOUBLE, "89014103211118##<|.#>", without_last_zeros);
    expect_apart(EXACT, SINGLE, "1234.56#<|#|##|###>", without_last_zeros);
    expect_apart(EXACT, A(FLOAT, .single = true, .rounded = true, .scale = 2), "1234567.<8|9>#",
                 without_last_zeros);
    expect_apart(DOUBLE, EXACT, "0.50000000000000#<1|4|7>", as_it_is);
    expect_apart(DOUBLE, SINGLE, "1.1000000#<|#>", without_last_zeros);
}

static void times_stay_apart(void)
{
    static const char stamp[] =
        "<1969-12-31|2026-02-28|2026-02-30> 23:59:59.<000|999>000<#|###|####>";
    expect_apart(STAMP, A(TIMESTAMP, .scale = 6), stamp, without_last_zeros);
    expect_apart(TEXT, STAMP, stamp, without_last_zeros);
    expect_apart(STAMP, A(DATE, .scale = 0), "2026-03-01 00:00:00.000000###", without_last_zeros);
    expect_apart(TEXT, A(DATE, .scale = 0), "<|->000#-03-15", as_it_is);
    expect_apart(TEXT, A(TIME, .scale = 6), "<|->00:00:01.00000###", without_last_zeros);
    expect_apart(TEXT, A(INTERVAL, .scale = 0), "<|1 day |1 mon ><00|24>:00:01.00000###",
                 without_last_zeros);
    expect_apart(A(INTEGER, .duration = 1000000000), A(INTERVAL, .scale = 0), "<|->1###", as_it_is);
    const struct rule_inputs counted = {
        .side = {{.column = EXACT}, {.column = STAMP}}, .is_timestamp = true, .unit = DD_SECOND};
    EXPECT_INT(collisions(counted, "<|->1.00000##<|#|##|###>", without_last_zeros), 0);
}

static void bytes_stay_apart(void)
{
    static const char spelled[] = "<|\\x><0a|A|AQ|AR|ff|+/><|0A|8|9|w><|=|==| >";
    for (enum spelling each = 0; each < SPELLING_COUNT; each++) {
        const struct rule_inputs inputs = {
            .side = {{.column = TEXT}, {.column = A(BINARY, .scale = 0)}}, .spelling = each};
        const bool is_hex = each == SPELLED_HEX || each == SPELLED_ESCAPED;
        EXPECT_INT(collisions(inputs, spelled, is_hex ? in_any_case : as_it_is), 0);
    }
    expect_apart(TEXT, A(UUID, .scale = 0), "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380<a|A>#<|#|## >",
                 in_any_case);
    expect_apart(TEXT, A(TEXT, .padded = true), "<a|A|\t><| |  >", as_it_is);
    expect_apart(A(BINARY, .scale = 0), A(SPATIAL, .scale = 0), "0101000000<|00000000>##",
                 as_it_is);
}

static void documents_stay_apart(void)
{
    static const struct dd_column fields[] = {
        {.name = "a", .type = DD_TYPE_TEXT},
        {.name = "b", .type = DD_TYPE_JSON},
    };
    expect_apart(JSON, TEXT, "{\"a\":<1|2|\"1\"|null><|,\"a\":1|,\"a\":2|,\"b\":[]|,\"b\":{}>}",
                 as_it_is);
    expect_apart(ARRAY_OF(A(INTEGER, .scale = 0)), JSON, "<|[0:1]=|[2:3]=>[#,<#|null>]", as_it_is);
    expect_apart(ARRAY_OF(TEXT), ARRAY_OF(EXACT), "[\"<|0|+>#\"]", as_it_is);
    expect_apart(JSON, ARRAY_OF(DOUBLE), "[9007199254740###]", as_it_is);
    expect_apart(ARRAY_OF(STAMP), JSON, "[\"2026-03-01T10:00:00.000000##1\"]", as_it_is);
    expect_apart(A(COMPOSITE, .members = fields, .member_count = 2), JSON,
                 "(<|\"\"|null|1|\"a,\">,<|null|1|\"\"\"1\"\"\"|\"\"\"null\"\"\"|[]>)", as_it_is);
}

/* The search does find what a tolerance lets through. */
static void a_tolerance_joins_values(void)
{
    struct rule_inputs inputs = {.side = {{.column = EXACT}, {.column = DOUBLE}}};
    inputs.tolerate[DD_TOLERATE_FLOAT_ROUNDING] = true;
    EXPECT(collisions(inputs, "9007199254740###", as_it_is) > 0);
}

int main(void)
{
    RUN(numbers_stay_apart);
    RUN(floats_keep_numbers_apart);
    RUN(times_stay_apart);
    RUN(bytes_stay_apart);
    RUN(documents_stay_apart);
    RUN(a_tolerance_joins_values);
    return DONE;
}

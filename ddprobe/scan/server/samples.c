#include "ddprobe/scan/server/samples.h"

#include "ddprobe/columns/choice.h"

#define A(kind, ...)                                                                               \
    {                                                                                              \
        .name = "", .type = DD_TYPE_##kind, __VA_ARGS__                                            \
    }
#define DECIMAL_4 A(DECIMAL, .scale = 4)
#define DOUBLE A(FLOAT, .scale = 0)
#define ANY_DOUBLE A(FLOAT, .scale = -1) /* an engine without NaN has no such sample */
#define TEXT A(TEXT, .scale = 0)
#define TIMESTAMP A(TIMESTAMP, .scale = 6)
#define AWKWARD "a|'\\n\\\" é€😀 "

const struct sample samples[] = {
    {"integer", "-9223372036854775807", "-9223372036854775807", .column = A(INTEGER, .scale = 0)},
    {"integer NULL", NULL, NULL, .column = A(INTEGER, .scale = 0)},
    {"decimal", "-0.25", "-0.2500", .column = DECIMAL_4},
    {"decimal at another scale", "12345678901234567890100", "12345678901234567890100", DECIMAL_4,
     .other = A(INTEGER, .scale = 0)},
    {"decimal against float", "19.99", "4626319902466574909", DECIMAL_4, .other = DOUBLE},
    {"long decimal against float", "123456789012.3456", "3132333435363738393031322e33343536",
     DECIMAL_4, .other = DOUBLE},
    {"float", "-0.30000000000000004", "-4599075939470750516", .column = DOUBLE},
    {"float under a power of two", "1023.9999999999999", "4652218415073722367", .column = DOUBLE},
    {"largest float", "1.7976931348623157e308", "9218868437227405311", .column = DOUBLE},
    {"subnormal float", "1e-320", "2024", .column = DOUBLE},
    {"float zero", "-0", "0", .column = DOUBLE},
    {"float NaN", "NaN", "NaN", .column = ANY_DOUBLE},
    {"float infinity", "-inf", "-9218868437227405312", .column = ANY_DOUBLE},
    {"float NaN to 3 digits", "NaN", "NaN", ANY_DOUBLE, .float_digits = 3},
    {"float infinity to 3 digits", "inf", "Infinity", ANY_DOUBLE, .float_digits = 3},
    {"four-byte float", "0.1", "4591870180174331904", .column = A(FLOAT, .single = true)},
    {"float to 3 digits", "-2.675", "-276568", DOUBLE, .float_digits = 3},
    {"text", AWKWARD, AWKWARD, .column = TEXT},
    {"empty text", "", "", .column = TEXT},
    {"text NULL", NULL, NULL, .column = TEXT},
    {"empty text as NULL", "", NULL, TEXT, .tolerant = true},
    {"a space as itself", " ", " ", TEXT, .tolerant = true},
    {"padded text", " a\t  ", " a\t", .column = A(TEXT, .padded = true)},
    {"text against binary", "0AfF", "0aff", TEXT, .other = A(BINARY, .scale = 0)},
    {"binary", "00ff275c", "00ff275c", .column = A(BINARY, .scale = 0)},
    {"uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
     .column = A(UUID, .scale = 0)},
    {"uuid as text", "A0EEBC999C0B4EF8BB6D6bb9bd380a11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
     TEXT, .other = A(UUID, .scale = 0)},
    {"text that is no uuid", "A0EEBC99-9C0B4EF8-BB6D-6BB9BD380A11-",
     "A0EEBC99-9C0B4EF8-BB6D-6BB9BD380A11-", TEXT, .other = A(UUID, .scale = 0)},
    {"uuid as bytes", "a0eebc999c0b4ef8bb6d6bb9bd380a11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
     A(BINARY, .scale = 0), .other = A(UUID, .scale = 0)},
    {"boolean", "true", "1", .column = A(BOOLEAN, .scale = 0)},
    {"boolean NULL", NULL, NULL, .column = A(BOOLEAN, .scale = 0)},
    {"date", "1600-01-02", "1600-01-02", .column = A(DATE, .scale = 0)},
    {"date against timestamp", "2026-02-28", "2026-02-28 00:00:00", A(DATE, .scale = 0),
     .other = TIMESTAMP},
    {"time", "23:59:50.010", "23:59:50.01", .column = A(TIME, .scale = 6)},
    {"timestamp", "1969-12-31 23:59:59.999999", "1969-12-31 23:59:59.999999", .column = TIMESTAMP},
    {"timestamp on the second", "2026-03-29 01:30:00", "2026-03-29 01:30:00", .column = TIMESTAMP},
    {"timestamp with a zone", "1970-01-01 05:44:59.5+05:45", "1969-12-31 23:59:59.5",
     .column = A(TIMESTAMP, .scale = 6, .zoned = true)},
    {"timestamp with nanoseconds", "1969-12-31 23:59:59.999990999", "1969-12-31 23:59:59.999990999",
     .column = A(TIMESTAMP, .scale = 9)},
    {"timestamp to microseconds", "1969-12-31 23:59:59.999990999", "1969-12-31 23:59:59.99999",
     A(TIMESTAMP, .scale = 9), .tolerant = true},
    {"timestamp to milliseconds", "1969-12-31 23:59:59.120999", "1969-12-31 23:59:59.12", TIMESTAMP,
     .tolerant = true},
};

const size_t sample_count = DD_COUNT(samples);
_Static_assert(DD_COUNT(samples) <= 64, "struct dd_self_test has a bit for each");

struct rule sample_rule(const struct sample *sample)
{
    const struct dd_column *other = sample->other.name ? &sample->other : &sample->column;
    const struct rule_inputs inputs = {
        .side[DD_SOURCE] = {.column = &sample->column, .reads_uuids = true},
        .side[DD_TARGET] = {.column = other},
        .tolerate[DD_TOLERATE_EMPTY_AS_NULL] = sample->tolerant,
        .tolerate[DD_TOLERATE_ZERO_DATE_AS_NULL] = sample->tolerant,
        .tolerate[DD_TOLERATE_MILLISECONDS] = sample->tolerant && sample->column.scale <= 6,
        .tolerate[DD_TOLERATE_MICROSECONDS] = sample->tolerant,
        .spelling = SPELLED_HEX,
        .float_digits = sample->float_digits,
    };
    struct rule rule;
    (void)rule_choose(&inputs, &rule); /* every sample has one */
    return rule;
}

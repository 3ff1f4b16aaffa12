#include "ddprobe/columns/value.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/time/duration.h"
#include "libcommon/value/decimal.h"
#include "libcommon/value/floats.h"
#include "libcommon/value/times.h"

enum {
    AMOUNT_PADDING_LIMIT = 400
};

bool value_is_decimal(const char *text)
{
    return decimal_is_plain(text, strlen(text));
}

bool value_wrapped_integer(const char *text, uint64_t *number)
{
    if (!text || !value_is_decimal(text) || strchr(text, '.'))
        return false;
    *number = 0;
    for (const char *digit = text + (*text == '-'); *digit; digit++)
        *number = *number * 10 + (uint64_t)(*digit - '0');
    if (*text == '-')
        *number = -*number;
    return true;
}

/* -Infinity, negative, not negative, Infinity, NaN, and what is no number. */
static int number_class(const char *text)
{
    if (value_is_decimal(text))
        return *text == '-' ? -1 : 1;
    if (*text == '-' || *text == 'I')
        return *text == '-' ? -2 : 2;
    return *text == 'N' ? 3 : 4;
}

int value_compare(enum dd_type form, const char *left, const char *right)
{
    if (form != DD_TYPE_DECIMAL && form != DD_TYPE_FLOAT)
        return strcmp(left, right);
    int class = number_class(left);
    if (class != number_class(right))
        return class - number_class(right);
    int longer = (int)strcspn(left, ".") - (int)strcspn(right, ".");
    int magnitude = longer ? longer : strcmp(left, right);
    return class < 0 ? -magnitude : magnitude;
}

dd_instant value_instant(const char *wire)
{
    struct dd_error ignored = {0};
    dd_instant instant = DD_NO_INSTANT;
    if (!wire || dd_instant_parse(wire, &instant, &ignored) == 0)
        return instant;
    return strcmp(wire, "infinity") == 0 || strspn(wire, "0123456789") > 4 ? INT64_MAX
                                                                           : DD_NO_INSTANT;
}

dd_instant rule_instant_of_timestamp(const struct rule *rule, int64_t microseconds)
{
    const struct dd_zone *zone = rule->keeps_clock ? rule->side[DD_SOURCE].zone : NULL;
    if (microseconds < DD_YEAR_1 || microseconds >= DD_YEAR_10000)
        return microseconds < 0 ? DD_NO_INSTANT : INT64_MAX;
    return zone ? dd_zone_instant(zone, microseconds) : microseconds;
}

static bool read_wire(const char *wire, struct decimal *number)
{
    return decimal_read(wire, strlen(wire), number);
}

dd_instant rule_instant(const struct rule *rule, const char *wire)
{
    if (!wire || rule->form != DD_TYPE_DECIMAL)
        return rule_instant_of_timestamp(rule, value_instant(wire));
    struct decimal number;
    int64_t microseconds = 0;
    if (!read_wire(wire, &number))
        return DD_NO_INSTANT;
    if (!decimal_floor(&number, rule_unit_digits(rule), &microseconds))
        return number.negative ? DD_NO_INSTANT : INT64_MAX;
    return rule_instant_of_timestamp(rule, microseconds);
}

/* False for a float that is no token, such as NaN. */
static bool add_float(struct dd_buf *out, const struct rule *rule, const char *wire, bool single)
{
    int64_t token = 0;
    if (rule->form != DD_TYPE_FLOAT || !dd_text_integer(wire, &token))
        return false;
    float_add(out, float_of_token(token, rule->float_digits), single);
    return true;
}

static bool has_single(const struct rule *rule)
{
    return rule->side[DD_SOURCE].single || rule->side[DD_TARGET].single;
}

/* Floats go by their shortest texts, so that 1.01 is within 0.01 of 1. */
static bool numbers_within(const struct rule *rule, const char *const wires[DD_SIDES])
{
    dd_auto_buf source = {0};
    dd_auto_buf target = {0};
    struct dd_buf *const texts[] = {&source, &target};
    struct decimal numbers[DD_SIDES];
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        if (!add_float(texts[side], rule, wires[side], has_single(rule)))
            dd_buf_add(texts[side], wires[side]);
        if (!read_wire(dd_buf_text(texts[side]), &numbers[side]))
            return false;
    }
    struct decimal amount;
    return read_wire(rule->within, &amount) &&
           decimal_within(&numbers[DD_SOURCE], &numbers[DD_TARGET], &amount);
}

static bool read_time(const struct rule *rule, const char *wire, struct span *time)
{
    if (rule->as == DD_TYPE_TIME)
        return span_read(wire, strlen(wire), time);
    struct moment moment;
    const dd_instant instant = value_instant(wire);
    if (instant == DD_NO_INSTANT || instant == INT64_MAX ||
        !moment_read(wire, strlen(wire), &moment))
        return false;
    *time = (struct span){.microseconds = instant, .finer = moment.time.finer};
    return true;
}

bool rule_equal(const struct rule *rule, const char *source, const char *target)
{
    if (!source || !target || strcmp(source, target) == 0)
        return !source == !target;
    if (!rule->within)
        return false;
    if (rule->as == DD_TYPE_DECIMAL || rule->as == DD_TYPE_FLOAT)
        return numbers_within(rule, (const char *const[]){source, target});
    struct span one, other;
    if (!read_time(rule, source, &one) || !read_time(rule, target, &other))
        return false;
    const int64_t apart = one.microseconds - other.microseconds;
    const int64_t finer = one.finer - other.finer;
    const bool is_further = (finer > 0 && apart >= 0) || (finer < 0 && apart <= 0);
    return llabs(apart) + is_further <= rule->within_microseconds;
}

static bool read_amount(const char *text, size_t length, struct decimal *amount)
{
    return decimal_read(text, length, amount) && !amount->negative &&
           decimal_padding(amount) <= AMOUNT_PADDING_LIMIT;
}

/* A number of seconds, milliseconds or microseconds, or else a duration such as 1h30m. */
static int read_span(const char *text, int64_t *microseconds, struct dd_error *err)
{
    static const struct {
        const char *suffix;
        int digits;
    } units[] = {{"", 6}, {"s", 6}, {"ms", 3}, {"us", 0}};
    const size_t length = strspn(text, "0123456789.");
    struct decimal amount;
    for (size_t i = 0; i < DD_COUNT(units); i++)
        if (dd_text_is(text + length, units[i].suffix) && read_amount(text, length, &amount) &&
            decimal_floor(&amount, units[i].digits, microseconds))
            return 0;
    if (dd_duration_parse(text, microseconds, err))
        return -1;
    *microseconds *= DD_SECOND;
    return 0;
}

int rule_set_within(struct rule *rule, const char *amount, struct dd_error *err)
{
    struct decimal number;
    rule->within = amount;
    rule->wide = true;
    if (rule->as == DD_TYPE_TIMESTAMP || rule->as == DD_TYPE_TIME)
        return read_span(amount, &rule->within_microseconds, err);
    if (rule->as != DD_TYPE_DECIMAL && rule->as != DD_TYPE_FLOAT)
        return dd_refuse(err, "it is neither a number nor a time");
    if (!read_amount(amount, strlen(amount), &number))
        return dd_refuse(err, "'%s' is not an amount such as 0.01", amount);
    return 0;
}

/* Bytes that are compared with a text are shown as that text, where they make one. */
static bool add_bytes_as_text(struct dd_buf *out, const struct rule *rule, const char *wire)
{
    dd_auto_buf bytes = {0};
    if (rule->as != DD_TYPE_BINARY || rule->side[DD_SOURCE].type == rule->side[DD_TARGET].type ||
        !dd_hex_decode(&bytes, wire, strlen(wire)))
        return false;
    spelling_add(rule->spelling, out, dd_buf_text(&bytes), bytes.length);
    if (dd_utf8_valid(dd_buf_text(out), out->length))
        return true;
    dd_buf_truncate(out, 0);
    return false;
}

/* As records write an instant, with all of its digits. */
static bool add_instant(struct dd_buf *out, const struct rule *rule, const char *wire)
{
    const dd_instant instant = rule->form == DD_TYPE_TIMESTAMP && strchr(wire, ':')
                                   ? rule_instant(rule, wire)
                                   : DD_NO_INSTANT;
    if (instant == DD_NO_INSTANT || instant == INT64_MAX)
        return false;
    const char *fraction = strchr(wire, '.');
    dd_buf_addf(out, "%.*s%sZ", (int)strlen("2026-07-29T10:00:00"), dd_instant_text(instant).text,
                fraction ? fraction : "");
    return true;
}

static void add_display(struct dd_buf *out, const struct rule *rule, const char *wire)
{
    const struct rule_side *sides = rule->side;
    const char *hex = wire + (*wire == VALUE_UNREADABLE);
    const bool single = has_single(rule) && (sides[DD_SOURCE].single != sides[DD_TARGET].single ||
                                             sides[DD_SOURCE].type != sides[DD_TARGET].type);
    struct decimal number;
    if (rule->form == DD_TYPE_TEXT || hex != wire)
        (void)dd_hex_decode(out, hex, strlen(hex)); /* what it could read is all there is */
    else if (rule->form == DD_TYPE_FLOAT && strchr(wire, 'e') && read_wire(wire, &number))
        decimal_add(out, &number, 0);
    else if (!add_instant(out, rule, wire) && !add_float(out, rule, wire, single) &&
             !add_bytes_as_text(out, rule, wire))
        dd_buf_add(out, wire);
}

json_t *value_display(const struct rule *rule, const char *wire, size_t limit)
{
    if (!wire)
        return json_null();
    dd_auto_buf text = {0};
    add_display(&text, rule, wire);
    if (text.length > limit) {
        dd_buf_truncate(&text, dd_text_prefix(text.data, limit));
        dd_buf_add(&text, "…");
    }
    return dd_json_bytes(dd_buf_text(&text), text.length);
}

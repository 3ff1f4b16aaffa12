#include "ddprobe/columns/value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

static const char decimal_digits[] = "0123456789";

bool value_is_decimal(const char *text)
{
    text += *text == '-';
    size_t whole = strspn(text, decimal_digits);
    size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, decimal_digits) : 0;
    return whole && !text[whole + fraction + (fraction > 0)];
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

/* -Infinity, negative, not negative, Infinity, NaN. */
static int number_class(const char *text)
{
    if (value_is_decimal(text))
        return *text == '-' ? -1 : 1;
    return *text == '-' ? -2 : *text == 'I' ? 2 : 3;
}

int value_compare(enum form form, const char *left, const char *right)
{
    if (form != FORM_NUMBER && form != FORM_FLOAT)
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
    return strcmp(wire, "infinity") == 0 || strspn(wire, decimal_digits) > 4 ? INT64_MAX
                                                                             : DD_NO_INSTANT;
}

int64_t value_digits_unit(int64_t digits)
{
    int64_t unit = 1;
    while (--digits > 0)
        unit *= 10;
    return unit;
}

/* Undoes DD_SQL_DOUBLE_BITS or DD_SQL_DOUBLE_DIGITS, less the sign. */
static double magnitude_of(int64_t token, int64_t digits)
{
    double magnitude = 0;
    if (!digits) {
        memcpy(&magnitude, &token, sizeof magnitude);
        return magnitude;
    }
    int64_t unit = value_digits_unit(digits);
    int64_t decade = token < unit ? 0 : (token - unit) / (9 * unit);
    dd_auto_free char *text =
        dd_format("%" PRId64 "e%" PRId64, token - decade * 9 * unit, decade - 307 - (digits - 1));
    return strtod(text, NULL);
}

static void add_float(struct dd_buf *out, int64_t token, int64_t digits)
{
    double magnitude = magnitude_of(token < 0 ? -token : token, digits);
    char text[32] = "Infinity";
    for (int precision = 15; isfinite(magnitude) && precision <= 17; precision++) {
        (void)snprintf(text, sizeof text, "%.*g", precision, magnitude);
        if (strtod(text, NULL) == magnitude)
            break;
    }
    dd_buf_addf(out, "%s%s", token < 0 ? "-" : "", text);
}

json_t *value_display(const struct rule *rule, const char *wire, size_t limit)
{
    if (!wire)
        return json_null();
    dd_auto_buf text = {0};
    int64_t token = 0;
    dd_instant instant =
        rule->form == FORM_MOMENT && strchr(wire, ':') ? value_instant(wire) : DD_NO_INSTANT;
    if (rule->form == FORM_TEXT)
        (void)dd_hex_decode(&text, wire, strlen(wire)); /* what it could read is all there is */
    else if (rule->form == FORM_FLOAT && dd_text_integer(wire, &token) && token != INT64_MIN)
        add_float(&text, token, rule->float_digits);
    else if (instant != DD_NO_INSTANT && instant != INT64_MAX)
        dd_buf_add(&text, dd_instant_text(instant).text);
    else
        dd_buf_add(&text, wire);
    if (text.length > limit) {
        dd_buf_truncate(&text, dd_text_prefix(text.data, limit));
        dd_buf_add(&text, "…");
    }
    return dd_json_bytes(dd_buf_text(&text), text.length);
}

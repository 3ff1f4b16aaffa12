#include "libcommon/value/floats.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_DECADE = -307,
    EXACT_DIGITS = 767, /* the most that a double has */
};

/* The powers of ten that a double holds exactly. */
static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                              1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                              1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

int64_t float_digits_unit(int64_t digits)
{
    return digits > 0 ? (int64_t)tens[digits - 1] : 1;
}

bool float_token(double value, int64_t digits, int64_t *token)
{
    const double size = fabs(value);
    if (isnan(value) || (digits && isinf(value)))
        return false;
    if (!digits || size == 0) {
        memcpy(token, &size, sizeof *token);
    } else {
        const int64_t unit = float_digits_unit(digits);
        const double decade = fmax(LEAST_DECADE, floor(log10(size)));
        /* Kept apart, since a fused multiply and add would round unlike the servers. */
        const volatile double scaled = size / pow(10, decade) * (double)unit;
        *token = ((int64_t)decade - LEAST_DECADE) * 9 * unit + (int64_t)floor(scaled + 0.500001);
    }
    if (value < 0)
        *token = -*token;
    return true;
}

double float_of_token(int64_t token, int64_t digits)
{
    const uint64_t magnitude = token < 0 ? -(uint64_t)token : (uint64_t)token;
    double size = 0;
    if (digits) {
        const uint64_t unit = (uint64_t)float_digits_unit(digits);
        const uint64_t decade = magnitude < unit ? 0 : (magnitude - unit) / (9 * unit);
        char text[48];
        (void)snprintf(text, sizeof text, "%" PRIu64 "e%" PRId64, magnitude - decade * 9 * unit,
                       (int64_t)decade + LEAST_DECADE - (digits - 1));
        size = strtod(text, NULL);
    } else {
        memcpy(&size, &magnitude, sizeof size);
    }
    return token < 0 ? -size : size;
}

static double to_significant_digits(double value, int digits)
{
    char text[DBL_MAX_10_EXP + 8];
    (void)snprintf(text, sizeof text, "%.*g", digits, value);
    return strtod(text, NULL);
}

/* Whether `text_value` rounds to the float without a tie. Not every printer counts on ties. */
static bool clearly_rounds_to(double text_value, float value)
{
    return (float)nextafter(text_value, INFINITY) == value &&
           (float)nextafter(text_value, -INFINITY) == value;
}

static int shortest_digits(float value)
{
    int digits = isnormal(value) ? FLT_DIG : 1;
    while (digits < FLT_DECIMAL_DIG &&
           !clearly_rounds_to(to_significant_digits(value, digits), value))
        digits++;
    return digits;
}

double float_through_text(float value)
{
    return isfinite(value) ? to_significant_digits(value, shortest_digits(value)) : value;
}

/* Without printing. No two decimals of six digits share a float, so each is its shortest text. */
static bool has_six_digits(double value)
{
    const double places = FLT_DIG - 1 - floor(log10(fabs(value)));
    const size_t known = DD_COUNT(tens);
    if (places < 0 || places >= (double)known)
        return false;
    return nearbyint(value * tens[(size_t)places]) / tens[(size_t)places] == value;
}

double float_undo_text(double value)
{
    const float single = (float)value;
    if (single == value || single == 0 || !isfinite(single))
        return value;
    if (has_six_digits(value))
        return single;
    /* A printer that does count on ties, or on the wider gap above a power of two, is shorter. */
    const int digits = shortest_digits(single);
    const bool is_shortest = value == to_significant_digits(single, digits) ||
                             (digits > 1 && value == to_significant_digits(value, digits - 1));
    return is_shortest ? single : value;
}

static double to_places(double value, int decimals)
{
    if (decimals >= (int)DD_COUNT(tens) || !(fabs(value) * tens[decimals] < 0x1p52))
        return value;
    return nearbyint(value * tens[decimals]) / tens[decimals];
}

double float_as_printed(double value, int decimals)
{
    const double printed = to_places(value, decimals);
    const double stored = floor(printed) + to_places(printed - floor(printed), decimals);
    return value == stored ? printed : value;
}

double float_undo_places(double value, int decimals)
{
    const float single = (float)value;
    return value == to_places(single, decimals) ? single : value;
}

static bool prints_as(long double value, int digits, const struct decimal *number)
{
    char text[EXACT_DIGITS + 16];
    const int length = snprintf(text, sizeof text, "%.*Le", digits - 1, value);
    struct decimal printed;
    return decimal_read(text, (size_t)length, &printed) && decimal_equal(&printed, number);
}

/* Whether the number has the fewest digits that read back as the double, and is nearest to it. */
static bool is_shortest(double value, const struct decimal *number)
{
    const int digits = (int)decimal_digits(number);
    if (digits > DBL_DECIMAL_DIG ||
        (digits > 1 && to_significant_digits(value, digits - 1) == value))
        return false;
    /* Above a power of two the gap is twice as wide, so a farther text there may still read back.
     */
    int exponent = 0;
    return prints_as(value, digits, number) ||
           (fabs(frexp(value, &exponent)) == 0.5 && to_significant_digits(value, digits) != value &&
            prints_as(value * (1 + DBL_EPSILON / 8.0L), digits, number));
}

static double nearest_double(const struct decimal *number)
{
    dd_auto_buf text = {0};
    decimal_add_scientific(&text, number);
    return strtod(text.data, NULL);
}

bool float_keeps(double value, bool single, int places, const struct decimal *number)
{
    const int64_t digits = decimal_digits(number);
    const bool prints_places = single && places >= 0;
    /* No two decimals of so few digits share a float. */
    if (!digits || (!single && digits <= DBL_DIG && isnormal(value)) ||
        (single && !prints_places && digits <= FLT_DIG && isnormal((float)value)))
        return true;
    if (!single)
        return is_shortest(value, number) || prints_as(value, EXACT_DIGITS, number);
    const double nearest = nearest_double(number);
    const double printed =
        prints_places ? to_places(value, places) : float_through_text((float)value);
    return (digits <= DBL_DIG && nearest == printed) ||
           (nearest == value && float_keeps(value, false, -1, number));
}

bool float_rounds_to(double value, const struct decimal *number)
{
    const int64_t digits = decimal_digits(number);
    if (!digits || digits > EXACT_DIGITS)
        return !digits;
    if (prints_as(value, (int)digits, number) || is_shortest(value, number))
        return true;
    /* Not every engine rounds a half to even, as printf() does. */
    char text[EXACT_DIGITS + 16];
    const int length = snprintf(text, sizeof text, "%.*e", EXACT_DIGITS - 1, value);
    const struct decimal half = {.head = "5", .head_length = 1, .point = number->point - digits};
    struct decimal exact;
    return decimal_read(text, (size_t)length, &exact) && decimal_within(&exact, number, &half);
}

void float_add(struct dd_buf *out, double value, bool single)
{
    if (!isfinite(value)) {
        dd_buf_add(out, value < 0 ? "-" : "");
        dd_buf_add(out, isnan(value) ? "NaN" : "Infinity");
        return;
    }
    if (single && (float)value == value)
        value = float_through_text((float)value);
    int digits = DBL_DIG;
    while (digits < DBL_DECIMAL_DIG && to_significant_digits(value, digits) != value)
        digits++;
    char text[32];
    (void)snprintf(text, sizeof text, "%.*g", digits, value);
    dd_buf_add(out, text);
}

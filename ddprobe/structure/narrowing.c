#include "ddprobe/structure/narrowing.h"

#include <float.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/core/memory.h"

#define TOO_LARGE "large numbers will not fit"
#define ROUNDED "numbers will be rounded"
#define TOO_LONG "long values will not fit"
#define OTHER_KIND "values that the source accepts will be refused"

enum {
    UUID_LENGTH = 36,
    LONGEST_VALUE = 1 << 30, /* no engine really holds more, whatever it declares */
};

static bool is_exact(const struct dd_column *column)
{
    return column->type == DD_TYPE_INTEGER || column->type == DD_TYPE_DECIMAL;
}

static int fraction_digits(const struct dd_column *column)
{
    if (column->type == DD_TYPE_INTEGER)
        return 0;
    return column->scale < 0 ? INT_MAX : column->scale;
}

static int whole_digits(const struct dd_column *column)
{
    return column->precision ? column->precision - fraction_digits(column) : INT_MAX;
}

static const char *of_exact_number(const struct dd_column *source, const struct dd_column *target)
{
    const bool is_unbounded =
        source->type == DD_TYPE_DECIMAL && !source->precision && source->scale < 0;
    if (source->flag || !(source->precision || source->bits || is_unbounded))
        return NULL;
    if (target->type == DD_TYPE_BOOLEAN)
        return source->bits == 1 ? NULL : TOO_LARGE;
    if (target->type == DD_TYPE_FLOAT)
        return is_unbounded || source->precision > (target->single ? FLT_DIG : DBL_DIG) ? ROUNDED
                                                                                        : NULL;
    if (target->type == DD_TYPE_TEXT)
        return target->max_length && target->max_length < source->precision ? TOO_LARGE : NULL;
    if (!is_exact(target))
        return NULL;
    if (target->is_unsigned && !source->is_unsigned)
        return "negative numbers will not fit";
    if (source->bits && target->bits)
        return target->bits + target->is_unsigned < source->bits + source->is_unsigned ? TOO_LARGE
                                                                                       : NULL;
    /* An integer holds only some of the numbers that have its greatest number of digits. */
    if (source->precision || is_unbounded) {
        const int held = whole_digits(target) - (target->bits && target->precision);
        if (held < whole_digits(source))
            return TOO_LARGE;
    }
    return fraction_digits(target) < fraction_digits(source) ? ROUNDED : NULL;
}

static const char *of_float(const struct dd_column *source, const struct dd_column *target)
{
    const int places = source->rounded ? source->scale : INT_MAX;
    if (target->type == DD_TYPE_FLOAT && target->single && !source->single)
        return ROUNDED;
    if ((is_exact(target) || target->rounded) && fraction_digits(target) < places)
        return ROUNDED;
    return NULL;
}

static bool is_shorter(const struct dd_column *source, const struct dd_column *target)
{
    return target->max_length && target->max_length < LONGEST_VALUE &&
           (!source->max_length || target->max_length < source->max_length);
}

static const char *of_text(const struct dd_column *source, const struct dd_column *target)
{
    if (target->type == DD_TYPE_UUID)
        return source->max_length && source->max_length <= UUID_LENGTH ? NULL : OTHER_KIND;
    if (target->type == DD_TYPE_JSON)
        return source->json ? NULL : OTHER_KIND;
    if (target->type != DD_TYPE_TEXT && target->type != DD_TYPE_BINARY)
        return dd_is_scalar(target->type) ? OTHER_KIND : NULL;
    if (is_shorter(source, target))
        return TOO_LONG;
    if (target->last_character &&
        (!source->last_character || target->last_character < source->last_character))
        return "its character set cannot hold some characters";
    return target->padded && !source->padded ? "spaces at the end will be lost" : NULL;
}

/* Between engines, dropping the zone is the usual mapping. A timestamp that is neither zoned nor
 * zoneless counts the seconds since 1970. */
static const char *of_time(const struct dd_column *source, const struct dd_column *target,
                           bool one_dialect)
{
    if (target->type == DD_TYPE_DATE)
        return "the time of day will be dropped";
    if (target->type != source->type)
        return NULL;
    if (target->scale >= 0 && target->scale < source->scale)
        return "fractions of a second will be lost";
    if (one_dialect && source->zoned && target->zoneless)
        return "the offset of a time will be ignored";
    if ((source->zoned || source->zoneless) && !target->zoneless && !target->zoned)
        return "times that are far from today will not fit";
    return NULL;
}

static const char *of_members(const struct dd_column *source, const struct dd_column *target,
                              bool one_dialect)
{
    const char *effect = NULL;
    if (target->type != source->type || target->member_count != source->member_count)
        return NULL;
    for (size_t i = 0; i < source->member_count && !effect; i++)
        effect = narrowing(&source->members[i], &target->members[i], one_dialect);
    return effect;
}

/* The n of a type that is declared with (n), or LONG_MAX. */
static long declared_size(const struct dd_column *column)
{
    const char *size = strchr(column->declared, '(');
    return size ? strtol(size + 1, NULL, 10) : LONG_MAX;
}

/* Whether the second type holds every value of the first, at once or by way of others. */
static bool widens_to(const char *narrow, const char *wide) /* NOLINT(misc-no-recursion) */
{
    static const char *const steps[][2] = {
        {"cidr", "inet"},
        {"inet4", "inet6"},
        {"macaddr", "macaddr8"},
        {"bit", "bit varying"},
        {"bit", "varbit"},
        {"int4range", "int8range"},
        {"int8range", "numrange"},
        {"daterange", "tsrange"},
        {"tsrange", "tstzrange"},
        {"int4range", "int4multirange"},
        {"int8range", "int8multirange"},
        {"numrange", "nummultirange"},
        {"daterange", "datemultirange"},
        {"tsrange", "tsmultirange"},
        {"tstzrange", "tstzmultirange"},
        {"int4multirange", "int8multirange"},
        {"int8multirange", "nummultirange"},
        {"datemultirange", "tsmultirange"},
        {"tsmultirange", "tstzmultirange"},
        {"point", "geometry"},
        {"linestring", "geometry"},
        {"polygon", "geometry"},
        {"multipoint", "geomcollection"},
        {"multilinestring", "geomcollection"},
        {"multipolygon", "geomcollection"},
        {"geomcollection", "geometrycollection"},
        {"geometrycollection", "geometry"},
    };
    for (size_t i = 0; i < DD_COUNT(steps); i++)
        if (strcmp(steps[i][0], narrow) == 0 && widens_to(steps[i][1], wide))
            return true;
    return strcmp(narrow, wide) == 0;
}

/* Of any other type only the declaration is known, which means something within one dialect. */
static const char *of_declaration(const struct dd_column *source, const struct dd_column *target)
{
    if (target->type != source->type)
        return NULL;
    if (!widens_to(source->type_name, target->type_name))
        return "values that the source accepts may be refused";
    const bool needs_another_length = target->length && target->length != source->length;
    return needs_another_length || declared_size(target) < declared_size(source)
               ? "values will be cut short, or refused"
               : NULL;
}

const char *narrowing(const struct dd_column *source, const struct dd_column *target,
                      bool one_dialect)
{
    if (target->untyped)
        return NULL;
    switch (source->type) {
    case DD_TYPE_INTEGER:
    case DD_TYPE_DECIMAL:
        return of_exact_number(source, target);
    case DD_TYPE_FLOAT:
        return of_float(source, target);
    case DD_TYPE_TEXT:
        return of_text(source, target);
    case DD_TYPE_BINARY:
        return target->type == DD_TYPE_BINARY && is_shorter(source, target) ? TOO_LONG : NULL;
    case DD_TYPE_UUID:
        return target->type == DD_TYPE_TEXT && target->max_length && target->max_length < 32
                   ? TOO_LONG
                   : NULL;
    case DD_TYPE_TIMESTAMP:
    case DD_TYPE_TIME:
        return of_time(source, target, one_dialect);
    case DD_TYPE_ARRAY:
    case DD_TYPE_COMPOSITE:
        return of_members(source, target, one_dialect);
    default:
        return one_dialect ? of_declaration(source, target) : NULL;
    }
}

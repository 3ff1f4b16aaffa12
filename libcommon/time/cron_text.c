/* Reading and writing schedules. cron.c says when they fire. */
#include "libcommon/time/cron.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

enum {
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY,
    FIELD_COUNT,
    SECOND_SUNDAY = 7,
};

static const struct field {
    const char *title;
    int least, most;
    const char *names; /* three letters for each value */
} fields[FIELD_COUNT] = {
    {"minute", 0, 59, ""},
    {"hour", 0, 23, ""},
    {"day of the month", 1, 31, ""},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"day of the week", 0, 6, "sunmontuewedthufrisat"},
};

static uint64_t values_from(int first, int last, int step)
{
    uint64_t values = 0;
    for (int value = first; value <= last; value += step)
        values |= UINT64_C(1) << value;
    return values;
}

static uint64_t all_values(const struct field *field)
{
    return values_from(field->least, field->most, 1);
}

static bool read_number(const char **at, int least, int most, int *value)
{
    char *end = NULL;
    long number = strtol(*at, &end, 10);
    if (!isdigit((unsigned char)**at) || number < least || number > most)
        return false;
    *value = (int)number;
    *at = end;
    return true;
}

static int highest_spelling(const struct field *field)
{
    return field == &fields[WEEKDAY] ? SECOND_SUNDAY : field->most;
}

static bool read_value(const char **at, const struct field *field, int *value)
{
    for (size_t i = 0; field->names[3 * i]; i++)
        if (strncasecmp(*at, field->names + 3 * i, 3) == 0) {
            *value = field->least + (int)i;
            *at += 3;
            return true;
        }
    return read_number(at, field->least, highest_spelling(field), value);
}

static bool skip(const char **at, char wanted)
{
    bool found = **at == wanted;
    *at += found;
    return found;
}

/* Names what other crons would have made of the character at which reading stopped. */
static int refuse_item(const char *at, const struct field *field, struct dd_error *err)
{
    static const char *const extensions[] = {
        "L (the last day)",     "W (the nearest weekday)", "# (the nth weekday of a month)",
        "? (any day; write *)", "H (a hashed value)",      "R (a random value)",
        "~ (a random value)",
    };
    bool is_word = *at && isalpha((unsigned char)at[1]) && toupper((unsigned char)at[1]) != 'W';
    for (size_t i = 0; i < DD_COUNT(extensions) && !is_word; i++)
        if (toupper((unsigned char)*at) == *extensions[i])
            return dd_refuse(err, "%s is not supported", extensions[i]);
    return dd_refuse(err, "the %s takes *, or values from %d to %d%s, in lists, ranges and steps",
                     field->title, field->least, highest_spelling(field),
                     *field->names ? " or three-letter names" : "");
}

/* One of *, VALUE and VALUE-VALUE, with an optional /STEP. */
static int read_item(const char **at, const struct field *field, uint64_t *values,
                     struct dd_error *err)
{
    int first = field->least, last = field->most, step = 1;
    if (!skip(at, '*')) {
        if (!read_value(at, field, &first))
            return refuse_item(*at, field, err);
        if (**at != '/' || first > last)
            last = first;
        if (skip(at, '-') && !read_value(at, field, &last))
            return refuse_item(*at, field, err);
    }
    if (field == &fields[WEEKDAY] && first > 0 && last == 0)
        last = SECOND_SUNDAY;
    if (first > last)
        return dd_refuse(err, "a range that wraps around is not supported; write two ranges");
    int span = field->most - field->least + 1;
    if (skip(at, '/') && !read_number(at, 1, span, &step))
        return dd_refuse(err, "a step in the %s must be from 1 to %d", field->title, span);
    *values |= values_from(first, last, step);
    return 0;
}

static int read_field(const char **at, const struct field *field, uint64_t *values,
                      struct dd_error *err)
{
    do {
        if (read_item(at, field, values, err))
            return -1;
    } while (skip(at, ','));
    if (**at && !strchr(BLANKS, **at))
        return refuse_item(*at, field, err);
    if (field == &fields[WEEKDAY])
        *values = (*values | *values >> SECOND_SUNDAY) & all_values(field);
    return 0;
}

static int check_field_count(const char *at, struct dd_error *err)
{
    int count = 0;
    for (; *(at += strspn(at, BLANKS)); at += strcspn(at, BLANKS))
        count++;
    if (count > FIELD_COUNT)
        return dd_refuse(
            err, "it has %d fields, and seconds, years and time zones are not supported", count);
    if (count < FIELD_COUNT)
        return dd_refuse(err, "it needs five fields: minute, hour, day, month and weekday");
    return 0;
}

static bool ever_fires(const struct dd_cron *cron)
{
    static const int longest[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    for (int month = 1; month <= 12; month++)
        if (cron->months >> month & 1 && cron->days & values_from(1, longest[month - 1], 1))
            return true;
    return cron->either_day;
}

static int read_fields(const char *at, struct dd_cron *cron, struct dd_error *err)
{
    uint64_t values[FIELD_COUNT] = {0};
    bool restricted[FIELD_COUNT], full[FIELD_COUNT];
    if (check_field_count(at, err))
        return -1;
    for (int i = 0; i < FIELD_COUNT; i++) {
        const char *start = at += strspn(at, BLANKS);
        if (read_field(&at, &fields[i], &values[i], err))
            return -1;
        full[i] = values[i] == all_values(&fields[i]);
        restricted[i] = *start != '*' || !full[i];
    }
    bool either_day = restricted[DAY] && restricted[WEEKDAY];
    if (either_day && (full[DAY] || full[WEEKDAY])) { /* 1-31 or Monday is every day */
        values[DAY] = all_values(&fields[DAY]);
        values[WEEKDAY] = all_values(&fields[WEEKDAY]);
        either_day = false;
    }
    *cron = (struct dd_cron){values[MINUTE], values[HOUR],    values[DAY],
                             values[MONTH],  values[WEEKDAY], either_day};
    return ever_fires(cron) ? 0 : dd_refuse(err, "it never fires: no such month has such a day");
}

static int read_nickname(const char *at, struct dd_cron *cron, struct dd_error *err)
{
    static const char *const nicknames[][2] = {
        {"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
        {"@weekly", "0 0 * * 0"},   {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
        {"@annually", "0 0 1 1 *"},
    };
    for (size_t i = 0; i < DD_COUNT(nicknames); i++) {
        size_t length = strlen(nicknames[i][0]);
        if (strncasecmp(at, nicknames[i][0], length) == 0 &&
            !at[length + strspn(at + length, BLANKS)])
            return read_fields(nicknames[i][1], cron, err);
    }
    return dd_refuse(err, "only @hourly, @daily, @weekly, @monthly and @yearly are supported");
}

int dd_cron_parse(const char *text, struct dd_cron *cron, struct dd_error *err)
{
    const char *at = text + strspn(text, BLANKS);
    if (*at == '@' ? read_nickname(at, cron, err) : read_fields(at, cron, err))
        return dd_wrap(err, "cron schedule '%.200s'", text);
    return 0;
}

static void format_ranges(struct dd_buf *out, uint64_t values)
{
    for (const char *comma = ""; values; comma = ",") {
        int first = __builtin_ctzll(values);
        int last = first + __builtin_ctzll(~(values >> first)) - 1;
        dd_buf_addf(out, "%s%d", comma, first);
        if (last > first)
            dd_buf_addf(out, "-%d", last);
        values &= ~values_from(first, last, 1);
    }
}

static void format_field(struct dd_buf *out, const struct field *field, uint64_t values)
{
    uint64_t later = values & (values - 1);
    int step = later ? __builtin_ctzll(later) - field->least : 0;
    bool goes_round = step && (field->most - field->least + 1) % step == 0;
    if (step == 1 && values == all_values(field))
        dd_buf_add(out, "*");
    else if (goes_round && values == values_from(field->least, field->most, step))
        dd_buf_addf(out, "*/%d", step);
    else
        format_ranges(out, values);
}

void dd_cron_format(struct dd_buf *out, const struct dd_cron *cron)
{
    const uint64_t values[] = {cron->minutes, cron->hours, cron->days, cron->months,
                               cron->weekdays};
    for (int i = 0; i < FIELD_COUNT; i++) {
        dd_buf_add(out, i ? " " : "");
        format_field(out, &fields[i], values[i]);
    }
}

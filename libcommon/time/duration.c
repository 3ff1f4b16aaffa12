#include "libcommon/time/duration.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct unit {
    const char *name;
    int64_t seconds;
} units[] = {{"w", 604800}, {"d", 86400}, {"h", 3600}, {"min", 60}, {"m", 60}, {"s", 1}};

static const struct unit *find_unit(const char *name, size_t length)
{
    for (size_t i = 0; i < DD_COUNT(units); i++)
        if (strlen(units[i].name) == length && strncmp(units[i].name, name, length) == 0)
            return &units[i];
    return NULL;
}

int dd_duration_parse(const char *text, int64_t *seconds, struct dd_error *err)
{
    int64_t total = 0;
    const char *at = text + strspn(text, " ");
    for (int parts = 0; strcmp(text, "0") != 0 && (*at || !parts); parts++) {
        char *name = NULL;
        long long amount = strtoll(at, &name, 10);
        name += strspn(name, " ");
        size_t length = strcspn(name, "0123456789 ");
        const struct unit *unit = isdigit((unsigned char)*at) ? find_unit(name, length) : NULL;
        if (!unit)
            return dd_refuse(err, "'%s' is not a duration such as 90s, 20min or 1d6h", text);
        if (amount > (DD_DURATION_LIMIT - total) / unit->seconds)
            return dd_refuse(err, "'%s' is over the limit of 100 years", text);
        total += amount * unit->seconds;
        at = name + length + strspn(name + length, " ");
    }
    *seconds = total;
    return 0;
}

void dd_duration_format(struct dd_buf *out, int64_t seconds)
{
    if (seconds <= 0)
        dd_buf_add(out, "0s");
    for (size_t i = 1; i < DD_COUNT(units); i++) { /* days read better than weeks */
        if (seconds >= units[i].seconds)
            dd_buf_addf(out, "%" PRId64 "%s", seconds / units[i].seconds, units[i].name);
        seconds %= units[i].seconds;
    }
}

void dd_duration_format_rough(struct dd_buf *out, int64_t seconds)
{
    if (seconds >= 86400)
        seconds -= seconds % 3600;
    else if (seconds >= 60)
        seconds -= seconds % 60;
    dd_duration_format(out, seconds);
}

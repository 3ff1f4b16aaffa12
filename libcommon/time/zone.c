/*
 * The C library knows one zone at a time, for the whole process, and is slow to ask. So it is asked
 * once for every change of a zone's offset, and those are kept in a table. Zones follow yearly
 * rules from well before 2100, and the calendar repeats every 400 years, so the table ends in 2500.
 */
#include "libcommon/time/zone.h"

#include <ctype.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DAY INT64_C(86400)
#define YEAR_1840 INT64_C(-4102444800) /* before any zone's first change */
#define YEAR_2100 INT64_C(4102444800)
#define CYCLE (146097 * DAY)
#define STEP (3 * DAY) /* no offset has come and gone in less */
#define FARTHEST (INT64_MAX - 2 * DAY * DD_SECOND)

/* In seconds: from `start` until the next period's, clocks are `offset` ahead of UTC. */
struct period {
    int64_t start, offset;
};

struct dd_zone {
    struct dd_zone *next;
    char *name;
    struct period *periods;
    size_t count;
};

static void add_period(struct dd_zone *zone, int64_t start, int64_t offset)
{
    zone->periods = dd_resize(zone->periods, zone->count + 1, sizeof *zone->periods);
    zone->periods[zone->count++] = (struct period){.start = start, .offset = offset};
}

static bool read_pair(const char **at, int most, int *value)
{
    if (!isdigit((unsigned char)(*at)[0]) || !isdigit((unsigned char)(*at)[1]))
        return false;
    *value = ((*at)[0] - '0') * 10 + (*at)[1] - '0';
    *at += 2;
    return *value <= most;
}

static bool read_offset(const char *name, int64_t *offset)
{
    const char *at = name + 1;
    int hours = 0;
    int minutes = 0;
    *offset = 0;
    if (strcmp(name, "UTC") == 0 || strcmp(name, "Z") == 0)
        return true;
    if ((*name != '+' && *name != '-') || !read_pair(&at, 23, &hours))
        return false;
    if (*at) {
        at += *at == ':';
        if (!read_pair(&at, 59, &minutes) || *at)
            return false;
    }
    *offset = (*name == '-' ? -60 : 60) * (hours * 60 + minutes);
    return true;
}

/* The C library takes any name that it does not know for UTC, so look for the file first. */
static bool is_installed(const char *name)
{
    if (!isalpha((unsigned char)*name) || strstr(name, ".."))
        return false;
    const char *folder = getenv("TZDIR");
    dd_auto_free char *path =
        dd_format("%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char magic[4];
    const bool is_zone = fread(magic, sizeof magic, 1, file) && !memcmp(magic, "TZif", 4);
    (void)fclose(file); /* it was only read */
    return is_zone;
}

static int64_t system_offset(time_t second)
{
    struct tm parts = {0};
    (void)localtime_r(&second, &parts); /* cannot fail within the table's years */
    return parts.tm_gmtoff;
}

static void set_system_zone(const char *setting)
{
    if (setting ? setenv("TZ", setting, 1) : unsetenv("TZ"))
        dd_out_of_memory();
    tzset();
}

/* The first second after `low`, and no later than `high`, that has another offset. */
static int64_t find_change(int64_t low, int64_t high)
{
    const int64_t offset = system_offset(low);
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        if (system_offset(middle) == offset)
            low = middle;
        else
            high = middle;
    }
    return high;
}

static void read_periods(struct dd_zone *zone)
{
    const char *setting = getenv("TZ");
    dd_auto_free char *saved = setting ? dd_strdup(setting) : NULL;
    dd_auto_free char *wanted = dd_format(":%s", zone->name);
    set_system_zone(wanted);
    add_period(zone, INT64_MIN, system_offset(YEAR_1840));
    for (int64_t at = YEAR_1840; at < YEAR_2100 + CYCLE;) {
        if (system_offset(at + STEP) == zone->periods[zone->count - 1].offset) {
            at += STEP;
        } else {
            at = find_change(at, at + STEP);
            add_period(zone, at, system_offset(at));
        }
    }
    set_system_zone(saved);
}

static struct dd_zone *load(const char *name)
{
    int64_t offset = 0;
    const bool is_fixed = read_offset(name, &offset);
    if (!is_fixed && !is_installed(name))
        return NULL;
    struct dd_zone *zone = dd_alloc(1, sizeof *zone);
    zone->name = dd_strdup(name);
    if (is_fixed)
        add_period(zone, INT64_MIN, offset);
    else
        read_periods(zone);
    return zone;
}

const struct dd_zone *dd_zone_find(const char *name, struct dd_error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct dd_zone *loaded;
    (void)pthread_mutex_lock(&lock);
    struct dd_zone *zone = loaded;
    while (zone && strcmp(zone->name, name) != 0)
        zone = zone->next;
    if (!zone && (zone = load(name))) {
        zone->next = loaded;
        loaded = zone;
    }
    (void)pthread_mutex_unlock(&lock);
    if (!zone) {
        dd_hint(err, "names come from the tzdata package; 'timedatectl list-timezones' lists them");
        (void)dd_refuse(err, "'%s' is not a time zone such as Europe/Berlin or +05:30", name);
    }
    return zone;
}

/* The offset of the last period that has begun by `time`: an instant, or else a wall's reading. */
static int64_t offset_at(const struct dd_zone *zone, dd_instant time, bool is_wall)
{
    if (time > FARTHEST || time < -FARTHEST)
        return 0;
    int64_t second = time / DD_SECOND - (time % DD_SECOND < 0);
    if (second > YEAR_2100)
        second = YEAR_2100 + (second - YEAR_2100) % CYCLE;
    size_t low = 0;
    for (size_t high = zone->count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        const struct period *period = &zone->periods[middle];
        if (period->start + (is_wall ? period->offset : 0) <= second)
            low = middle;
        else
            high = middle;
    }
    return zone->periods[low].offset * DD_SECOND;
}

dd_instant dd_zone_instant(const struct dd_zone *zone, dd_instant wall)
{
    return wall - offset_at(zone, wall, true);
}

dd_instant dd_zone_wall(const struct dd_zone *zone, dd_instant instant)
{
    return instant + offset_at(zone, instant, false);
}

dd_instant dd_zone_latest(const struct dd_zone *zone, dd_instant instant)
{
    if (instant > FARTHEST - DAY * DD_SECOND || instant < DAY * DD_SECOND - FARTHEST)
        return instant;
    return dd_zone_instant(zone, dd_zone_wall(zone, instant));
}

/* While the clocks run through readings that they will repeat, the border waits at the first. */
dd_instant dd_zone_border(const struct dd_zone *zone, dd_instant instant)
{
    dd_instant high = dd_zone_latest(zone, instant);
    for (dd_instant low = instant; high - low > 1;) {
        const dd_instant middle = low + (high - low) / 2;
        if (dd_zone_latest(zone, middle) == middle)
            high = middle;
        else
            low = middle;
    }
    return dd_zone_wall(zone, high);
}

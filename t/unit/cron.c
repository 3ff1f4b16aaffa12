#include <time.h>

#include "libcommon/time/cron.h"
#include "t/unit/unit.h"

#define MINUTE (60 * DD_SECOND)

static struct dd_error err;

static struct dd_cron schedule(const char *text)
{
    struct dd_cron cron = {0};
    if (dd_cron_parse(text, &cron, &err)) {
        printf("Bail out! %s\n", err.message);
        exit(1);
    }
    return cron;
}

static void expect_next(const char *text, const char *after, const char *want)
{
    const struct dd_cron cron = schedule(text);
    dd_instant instant = 0;
    EXPECT_INT(dd_instant_parse(after, &instant, &err), 0);
    EXPECT_TEXT(dd_instant_text(dd_cron_next(&cron, instant)).text, want);
}

static void known_fires(void)
{
    expect_next("0 */6 * * *", "2026-07-29T06:00:00Z", "2026-07-29T12:00:00Z");
    expect_next("0 */6 * * *", "2026-07-29T05:59:59.9Z", "2026-07-29T06:00:00Z");
    expect_next("0 0 29 2 *", "2096-03-01", "2104-02-29T00:00:00Z");
    expect_next("0 0 30 2 mon", "2026-01-01", "2026-02-02T00:00:00Z");
    expect_next("0 0 */2 * mon", "2026-07-05", "2026-07-06T00:00:00Z");
    expect_next("0 0 */1 * mon", "2026-07-01", "2026-07-06T00:00:00Z");
    expect_next("* * * * *", "1969-12-31T23:58:30Z", "1969-12-31T23:59:00Z");
}

static void spellings_share_one_form(void)
{
    const char *const forms[][2] = {
        {"@daily", "0 0 * * *"},
        {" @Weekly\n", "0 0 * * 0"},
        {"0  0,6,12,18\t* * *", "0 */6 * * *"},
        {"5/20 09 * JAN-mar Mon-fri", "5,25,45 9 * 1-3 1-5"},
        {"0 0 * * 7", "0 0 * * 0"},
        {"0 0 * * fri-sun", "0 0 * * 0,5-6"},
        {"0 0 1-31 * 1", "0 0 * * *"},
        {"*/60 0-23 * * 0-7", "0 * * * *"},
    };
    for (size_t i = 0; i < DD_COUNT(forms); i++) {
        const struct dd_cron cron = schedule(forms[i][0]);
        dd_auto_buf text = {0};
        dd_cron_format(&text, &cron);
        EXPECT_TEXT(text.data, forms[i][1]);
    }
}

static void other_syntax_is_refused_by_name(void)
{
    const char *const refusals[][2] = {
        {"0 0 L * *", "L (the last day)"},
        {"0 0 * * 5L", "L (the last day)"},
        {"0 0 LW * *", "L (the last day)"},
        {"0 0 15W * *", "W (the nearest weekday)"},
        {"0 0 * * 5#2", "# (the nth"},
        {"0 0 ? * 1", "? (any day"},
        {"H * * * *", "H (a hashed"},
        {"0~9 * * * *", "~ (a random"},
        {"0 0 * * * 30", "seconds, years"},
        {"0 0 * *", "five fields"},
        {"", "five fields"},
        {"@reboot", "only @hourly"},
        {"@daily 5", "only @hourly"},
        {"0 22-2 * * *", "wraps around"},
        {"0 0 30 2 *", "never fires"},
        {"0 0 31 4,jun *", "never fires"},
        {"60 * * * *", "from 0 to 59"},
        {"0 0 0 * *", "from 1 to 31"},
        {"0 0 * * 8", "from 0 to 7"},
        {"0 0 * * monday", "three-letter"},
        {"*/0 * * * *", "step"},
        {"*/90 * * * *", "step in the minute"},
        {"1, * * * *", "the minute takes"},
        {"1- * * * *", "the minute takes"},
        {"1-2-3 * * * *", "the minute takes"},
    };
    for (size_t i = 0; i < DD_COUNT(refusals); i++) {
        EXPECT_INT(dd_cron_parse(refusals[i][0], &(struct dd_cron){0}, &err), -1);
        EXPECT_INT(err.exit, DD_EXIT_USAGE);
        EXPECT_CONTAINS(err.message, refusals[i][1]);
    }
}

static void longest_gaps(void)
{
    const struct {
        const char *text;
        int64_t minutes;
    } gaps[] = {
        {"* * * * *", 1},          {"*/7 * * * *", 7},
        {"0 1,23 * * *", 22 * 60}, {"0 9-17 * * 1-5", 64 * 60},
        {"@monthly", 31 * 1440},   {"0 0 31 * *", 61 * 1440},
        {"0 0 13 * 5", 7 * 1440},  {"0 0 29 2 *", 1461 * 1440},
    };
    for (size_t i = 0; i < DD_COUNT(gaps); i++) {
        const struct dd_cron cron = schedule(gaps[i].text);
        EXPECT_INT(dd_cron_longest_gap(&cron), gaps[i].minutes * 60);
    }
}

/* A schedule as plain tables, drawn together with its text so as to share nothing with the parser.
 */
struct model {
    bool matches[5][60];
    bool any[5];
};

static int between(int least, int most)
{
    return least + (int)unit_random((uint64_t)most - (uint64_t)least + 1);
}

static void draw_field(struct dd_buf *text, struct model *model, int field, int least, int most)
{
    model->any[field] = unit_random(3) == 0;
    dd_buf_add(text, model->any[field] ? " *" : " ");
    for (int items = model->any[field] ? 0 : between(1, 3); items--;) {
        int first = between(least, most), last = between(first, most), step = between(2, 6);
        switch (unit_random(items ? 3 : 4)) {
        case 0:
            dd_buf_addf(text, "%d", last = first);
            break;
        case 1:
            dd_buf_addf(text, "%d-%d", first, last);
            step = 1;
            break;
        case 2:
            dd_buf_addf(text, "%d-%d/%d", first, last, step);
            break;
        default:
            dd_buf_addf(text, "*/%d", step);
            first = least, last = most;
        }
        for (int value = first; value <= last; value += step)
            model->matches[field][field == 4 ? value % 7 : value] = true;
        dd_buf_add(text, items ? "," : "");
    }
}

static bool model_fires(const struct model *model, dd_instant instant)
{
    time_t seconds = instant / DD_SECOND;
    struct tm at = {0};
    gmtime_r(&seconds, &at);
    const int values[] = {at.tm_min, at.tm_hour, at.tm_mday, at.tm_mon + 1, at.tm_wday};
    bool hit[5];
    for (int i = 0; i < 5; i++)
        hit[i] = model->any[i] || model->matches[i][values[i]];
    bool day = model->any[2] || model->any[4] ? hit[2] && hit[4] : hit[2] || hit[4];
    return hit[0] && hit[1] && hit[3] && day;
}

static dd_instant scan(const struct model *model, dd_instant from, dd_instant step)
{
    while (!model_fires(model, from))
        from += step;
    return from;
}

static void agree_once(void)
{
    const int bounds[5][2] = {{0, 59}, {0, 23}, {1, 31}, {1, 12}, {0, 7}};
    struct model model = {0};
    dd_auto_buf text = {0};
    for (int i = 0; i < 5; i++)
        draw_field(&text, &model, i, bounds[i][0], bounds[i][1]);
    struct dd_cron cron = {0};
    if (dd_cron_parse(text.data, &cron, &err)) {
        EXPECT_CONTAINS(err.message, "never fires");
        return;
    }
    dd_instant minute = between(20000000, 70000000) * MINUTE;
    dd_instant now = minute + (unit_random(2) ? between(0, 59999999) : 0);
    dd_instant next = scan(&model, minute + MINUTE, MINUTE), last = scan(&model, minute, -MINUTE);
    EXPECT_INT(dd_cron_next(&cron, now), next);
    EXPECT_INT(dd_cron_previous(&cron, now), last);
    EXPECT_INT(dd_cron_previous(&cron, next), next);
    EXPECT(dd_cron_longest_gap(&cron) * DD_SECOND >= next - last);
    if (unit.failing)
        printf("# schedule%s at %s\n", text.data, dd_instant_text(now).text);
}

static void fires_agree_with_a_scan_of_every_minute(void)
{
    const char *wanted = getenv("DD_ROUNDS");
    for (long rounds = wanted ? strtol(wanted, NULL, 10) : 200; rounds-- && !unit.failing;)
        agree_once();
}

int main(void)
{
    RUN(known_fires);
    RUN(spellings_share_one_form);
    RUN(other_syntax_is_refused_by_name);
    RUN(longest_gaps);
    RUN(fires_agree_with_a_scan_of_every_minute);
    return DONE;
}

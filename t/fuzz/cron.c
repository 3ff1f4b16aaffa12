#include "libcommon/time/cron.h"
#include "t/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    dd_auto_free char *text = fuzz_text(data, size);
    struct dd_error err = {0};
    struct dd_cron cron = {0}, again = {0};
    if (dd_cron_parse(text, &cron, &err))
        return 0;
    dd_auto_buf written = {0};
    dd_cron_format(&written, &cron);
    REQUIRE(dd_cron_parse(written.data, &again, &err) == 0);
    REQUIRE(again.minutes == cron.minutes && again.hours == cron.hours && again.days == cron.days &&
            again.months == cron.months && again.weekdays == cron.weekdays &&
            again.either_day == cron.either_day);

    dd_instant now = (1800000000 + (int64_t)(size % 1000) * 999983) * DD_SECOND;
    dd_instant last = dd_cron_previous(&cron, now), next = dd_cron_next(&cron, now);
    REQUIRE(last <= now && now < next && dd_cron_next(&cron, last) == next);
    REQUIRE(next - last <= dd_cron_longest_gap(&cron) * DD_SECOND);
    return 0;
}

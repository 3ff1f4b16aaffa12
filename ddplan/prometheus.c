#include "ddplan/prometheus.h"

#include <inttypes.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"
#include "libcommon/record/output.h"

/* Each of these gives a metric's value for one check, or false when it has none. */

static bool read_ok(const json_t *record, int64_t *value)
{
    *value = dd_json_flag(record, "ok");
    return true;
}

static bool read_blocked(const json_t *record, int64_t *value)
{
    *value = dd_text_is(dd_json_text(record, "coverage_status"), "BLOCKED");
    return true;
}

static bool read_age(const json_t *record, int64_t *value)
{
    *value = dd_json_integer(record, "age_seconds", 0);
    return dd_json_text(record, "verified_at") != NULL;
}

static bool read_watermark(const json_t *record, int64_t *value)
{
    struct dd_error ignored = {0};
    dd_instant instant = 0;
    if (!dd_json_text(record, "verified_at") ||
        dd_record_instant(record, "verified_through", &instant, &ignored))
        return false;
    *value = instant / DD_SECOND;
    return true;
}

static const struct metric {
    const char *name, *help;
    bool (*read)(const json_t *record, int64_t *value);
} metrics[] = {
    {"ddtools_coverage_ok", "1 unless the check is blocked, stale or has never passed.", read_ok},
    {"ddtools_coverage_blocked", "1 when a failed window or a gap holds the watermark back.",
     read_blocked},
    {"ddtools_verified_through_timestamp_seconds", "The watermark, as Unix time.", read_watermark},
    {"ddtools_coverage_age_seconds", "How far the watermark is behind the clock.", read_age},
};

static void add_label(struct dd_buf *out, const char *opening, const char *value)
{
    dd_buf_addf(out, "%s=\"", opening);
    for (; *value; value++) {
        if (*value == '\\' || *value == '"' || *value == '\n')
            dd_buf_add_char(out, '\\');
        dd_buf_add_bytes(out, *value == '\n' ? "n" : value, 1);
    }
    dd_buf_add_char(out, '"');
}

static void add_sample(struct dd_buf *out, const struct metric *metric, const json_t *record)
{
    int64_t value = 0;
    if (!metric->read(record, &value))
        return;
    dd_buf_add(out, metric->name);
    add_label(out, "{check", dd_json_text(record, "check"));
    add_label(out, ",target", dd_json_text(record, "target_id"));
    add_label(out, ",tap", dd_json_text(record, "tap_id"));
    dd_buf_addf(out, "} %" PRId64 "\n", value);
}

void print_prometheus(const json_t *records)
{
    dd_auto_buf out = {0};
    for (const struct metric *metric = metrics; metric < metrics + DD_COUNT(metrics); metric++) {
        dd_buf_addf(&out, "# HELP %s %s\n# TYPE %s gauge\n", metric->name, metric->help,
                    metric->name);
        dd_json_each(records, record)
            add_sample(&out, metric, record);
    }
    dd_write(out.data, out.length);
}

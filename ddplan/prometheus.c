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

static bool read_time(const json_t *record, const char *key, int64_t *value)
{
    struct dd_error ignored = {0};
    dd_instant instant = DD_NO_INSTANT;
    if (dd_record_instant(record, key, &instant, &ignored) || instant == DD_NO_INSTANT)
        return false;
    *value = instant / DD_SECOND;
    return true;
}

static bool read_watermark(const json_t *record, int64_t *value)
{
    return dd_json_text(record, "verified_at") && read_time(record, "verified_through", value);
}

static bool read_unresolved(const json_t *record, int64_t *value)
{
    *value = dd_json_integer(record, "unresolved", 0);
    return true;
}

static bool read_accepted(const json_t *record, int64_t *value)
{
    *value = dd_json_integer(record, "accepted", 0);
    return true;
}

static bool read_audit_ok(const json_t *record, int64_t *value)
{
    *value = dd_text_is(dd_json_text(record, "audit_status"), "PASS");
    return dd_json_text(record, "audit_status") != NULL;
}

static bool read_audited_at(const json_t *record, int64_t *value)
{
    return read_time(record, "audited_at", value);
}

static bool read_audit_age(const json_t *record, int64_t *value)
{
    *value = dd_json_integer(record, "audit_age_seconds", 0);
    return dd_json_text(record, "audited_at") != NULL;
}

static const struct metric {
    const char *name, *help;
    bool (*read)(const json_t *record, int64_t *value);
} metrics[] = {
    {.name = "ddtools_coverage_ok",
     .help = "1 unless the check is blocked, stale or has never passed.",
     .read = read_ok},
    {.name = "ddtools_coverage_blocked",
     .help = "1 when a failure or a gap closes the gate.",
     .read = read_blocked},
    {.name = "ddtools_verified_through_timestamp_seconds",
     .help = "The watermark, as Unix time.",
     .read = read_watermark},
    {.name = "ddtools_coverage_age_seconds",
     .help = "How far the watermark is behind the clock.",
     .read = read_age},
    {.name = "ddtools_unresolved_windows",
     .help = "Windows that have failed, and are neither healed nor accepted.",
     .read = read_unresolved},
    {.name = "ddtools_accepted_failures",
     .help = "FAILs that were ever accepted.",
     .read = read_accepted},
    {.name = "ddtools_audit_ok", .help = "1 when the latest audit passed.", .read = read_audit_ok},
    {.name = "ddtools_audited_at_timestamp_seconds",
     .help = "When the latest audit began, as Unix time.",
     .read = read_audited_at},
    {.name = "ddtools_audit_age_seconds",
     .help = "How long ago the latest audit began.",
     .read = read_audit_age},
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

#include "ddrecord/prune.h"

#include <inttypes.h>

#include "ddrecord/migrate.h"
#include "libcommon/backend/backend.h"
#include "libcommon/core/json.h"
#include "libcommon/core/signals.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"
#include "libcommon/time/instant.h"

/* Each batch is a transaction of its own, so that a check's runs never wait long for its lock. */
static int prune_revision(struct dd_backend *owner, const json_t *request, int64_t *total,
                          struct dd_error *err)
{
    for (int64_t removed = 1; removed; *total += removed) {
        if (dd_stop_signal())
            return dd_fail(err, "stopped by %s", dd_stop_signal_name());
        json_auto_t *rows = dd_backend_call(owner, DD_BULK, "SELECT dd_prune($1)", request, err);
        if (!rows) {
            dd_hint(err, "prune runs as ddl_user, who must own the database");
            return -1;
        }
        removed = json_integer_value(json_array_get(rows, 0));
    }
    return 0;
}

static void report(int64_t total, dd_instant before)
{
    if (dd_output_is_text()) {
        dd_auto_buf line = {0};
        dd_buf_addf(&line, "%" PRId64 " run%s removed\n", total, total == 1 ? "" : "s");
        dd_write(line.data, line.length);
        return;
    }
    json_auto_t *record = dd_record_new("prune");
    dd_json_set_text(record, "before", dd_instant_text(before).text);
    dd_json_set(record, "removed", json_integer(total));
    dd_emit(record);
}

int prune_backend(const char *config, const char *before, struct dd_error *err)
{
    dd_instant limit = DD_NO_INSTANT;
    if (dd_instant_parse_relative(before, dd_now(), &limit, err))
        return dd_wrap(err, "--before");
    json_auto_t *settings = dd_backend_settings(config, err);
    json_auto_t *as_owner = settings ? owner_settings(settings) : NULL;
    dd_auto_backend owner = as_owner ? dd_backend_new(as_owner, err) : NULL;
    if (!owner)
        return -1;
    json_auto_t *requests = dd_backend_call(
        owner, DD_READ, "SELECT json_build_object('check_id', check_id) FROM dd_checks", NULL, err);
    if (!requests)
        return -1;
    int64_t total = 0;
    dd_json_each(requests, request) {
        dd_json_set_text(request, "before", dd_instant_text(limit).text);
        if (prune_revision(owner, request, &total, err))
            return -1;
    }
    report(total, limit);
    return 0;
}

#include "libcommon/backend/backlog.h"

#include <stdlib.h>

#include "libcommon/backend/attempt.h"
#include "libcommon/backend/backend.h"
#include "libcommon/core/json.h"

/* A URL's password is left out, so that changing it strands no result. */
char *dd_backlog_locate(const char *config)
{
    static const char *const keys[] = {"host", "port", "dbname"};
    dd_auto_buf owner = {0};
    dd_buf_add(&owner, "results for ");
    if (dd_backend_url()) {
        json_auto_t *settings = dd_backend_settings(config, &(struct dd_error){0});
        for (size_t i = 0; i < DD_COUNT(keys); i++)
            if (json_object_get(settings, keys[i]))
                dd_json_dump(&owner, json_object_get(settings, keys[i]), JSON_ENCODE_ANY);
    } else {
        const char *folder = config ? config : getenv("DD_CONFIG");
        dd_auto_free char *absolute = folder ? realpath(folder, NULL) : NULL;
        dd_buf_add(&owner, absolute ? absolute : "");
    }
    return dd_spool_locate("results", owner.data);
}

int dd_backlog_keep(const char *config, const json_t *result, struct dd_error *err)
{
    dd_auto_free char *folder = dd_backlog_locate(config);
    json_auto_t *kept = dd_result_without_keys(result);
    dd_auto_spool_file file = {.fd = -1};
    dd_json_set(kept, "late", json_true());
    dd_spool_create(&file, folder);
    (void)dd_spool_append(&file, kept);
    dd_spool_sync(&file);
    if (!file.failure.exit)
        return 0;
    *err = file.failure;
    dd_hint(err, "set DD_ALERT_SPOOL to a folder that this user can write");
    return dd_wrap(err, "cannot keep a result for later");
}

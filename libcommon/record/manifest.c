#include "libcommon/record/manifest.h"

#include "libcommon/core/json.h"
#include "libcommon/record/record.h"

int dd_refuse_empty_manifest(const json_t *record, struct dd_error *err)
{
    if (!dd_record_is(record, "manifest") || dd_json_integer(record, "definitions", -1) != 0)
        return 0;
    dd_hint(err, "give a table a data_diff block; see ddconf(1)");
    return dd_refuse(err, "the config selects no check");
}

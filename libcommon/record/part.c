#include "libcommon/record/part.h"

#include <inttypes.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

static bool is_given(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

static bool read_bound(const json_t *object, const char *key, int64_t *bound)
{
    return !is_given(object, key) || (dd_text_integer(dd_json_text(object, key), bound) &&
                                      *bound != DD_OPEN_START && *bound != DD_OPEN_END);
}

int dd_part_read(const json_t *record, struct dd_part *part, struct dd_error *err)
{
    const json_t *object = json_object_get(record, "part");
    *part = DD_WHOLE_TABLE;
    if (!is_given(record, "part"))
        return 0;
    if (!json_is_object(object))
        return dd_refuse(err, "part: must be an object");
    if (!read_bound(object, "from", &part->from) || !read_bound(object, "to", &part->to))
        return dd_refuse(err, "part: from and to must be null, or whole numbers written as text");
    if (part->from >= part->to)
        return dd_refuse(err, "part: it must start before it ends");
    part->axis = dd_json_text(object, "axis");
    if (!part->axis && (is_given(object, "axis") || !dd_part_is_whole(part)))
        return dd_refuse(err, "part: axis must be the text that an earlier part gave");
    part->rows = is_given(object, "rows") ? dd_json_integer(object, "rows", -1) : 0;
    return part->rows < 0 ? dd_refuse(err, "part: rows must be a count") : 0;
}

json_t *dd_part_bound_json(int64_t bound)
{
    if (bound == DD_OPEN_START || bound == DD_OPEN_END)
        return json_null();
    dd_auto_free char *text = dd_format("%" PRId64, bound);
    return dd_json_string(text);
}

json_t *dd_part_json(const struct dd_part *part)
{
    json_t *object = json_object();
    dd_json_set_text(object, "axis", part->axis);
    dd_json_set(object, "from", dd_part_bound_json(part->from));
    dd_json_set(object, "to", dd_part_bound_json(part->to));
    dd_json_set(object, "rows", json_integer(part->rows));
    return object;
}

bool dd_part_is_whole(const struct dd_part *part)
{
    return part->from == DD_OPEN_START && part->to == DD_OPEN_END;
}

bool dd_parts_overlap(const struct dd_part *one, const struct dd_part *other)
{
    return !dd_text_is(one->axis, other->axis) || (one->from < other->to && other->from < one->to);
}

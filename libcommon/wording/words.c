#include "libcommon/wording/words.h"

#include <inttypes.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    NAME_BYTES = 300,
    MEMBERS_NAMED = 12,
    /* Offsets into "2026-07-29 10:00:00". */
    DATE_END = 11,
    MINUTE_END = 16,
    SECOND_END = 19,
};

void dd_words_number(struct dd_buf *out, int64_t number)
{
    if (number < 1000) {
        dd_buf_addf(out, "%" PRId64, number);
        return;
    }
    dd_words_number(out, number / 1000);
    dd_buf_addf(out, ",%03" PRId64, number % 1000);
}

void dd_words_count(struct dd_buf *out, int64_t count, const char *noun)
{
    dd_words_number(out, count);
    dd_buf_addf(out, " %s%s", noun, count == 1 ? "" : "s");
}

void dd_words_tally(struct dd_buf *list, int64_t count, const char *what)
{
    if (!count)
        return;
    dd_buf_separate(list, ", ");
    dd_words_number(list, count);
    dd_buf_addf(list, " %s", what);
}

void dd_words_list(struct dd_buf *out, const json_t *strings, size_t most)
{
    const size_t count = json_array_size(strings);
    for (size_t i = 0; i < count && i < most; i++) {
        const char *text = json_string_value(json_array_get(strings, i));
        dd_buf_add(out, i ? ", " : "");
        dd_words_clip(out, text ? text : "?", NAME_BYTES);
    }
    if (count > most) {
        dd_buf_add(out, " and ");
        dd_words_number(out, (int64_t)(count - most));
        dd_buf_add(out, " more");
    }
}

void dd_words_group(json_t *groups, const char *sentence, const char *name)
{
    if (!json_object_get(groups, sentence))
        dd_json_set(groups, sentence, json_array());
    dd_json_append(json_object_get(groups, sentence), dd_json_string(name));
}

void dd_words_members(struct dd_buf *out, const json_t *names, size_t all, const char *noun)
{
    if (json_array_size(names) > 1 && json_array_size(names) == all)
        dd_buf_addf(out, "Every %s", noun);
    else
        dd_words_list(out, names, MEMBERS_NAMED);
}

void dd_words_clip(struct dd_buf *out, const char *text, size_t limit)
{
    const size_t length = dd_text_prefix(text, limit);
    dd_buf_add_bytes(out, text, length);
    dd_buf_add(out, text[length] ? "…" : "");
}

/* 2026-07-29 10:00, or with `skip` the time of day alone. */
static void add_clock(struct dd_buf *out, dd_instant instant, int skip)
{
    const struct dd_time_text sql = dd_instant_sql(instant);
    const bool has_seconds = strncmp(sql.text + MINUTE_END, ":00", 3) != 0;
    dd_buf_addf(out, "%.*s", (has_seconds ? SECOND_END : MINUTE_END) - skip, sql.text + skip);
}

void dd_words_time(struct dd_buf *out, dd_instant instant)
{
    add_clock(out, instant, 0);
    dd_buf_add(out, " UTC");
}

void dd_words_span(struct dd_buf *out, dd_instant from, dd_instant to)
{
    if (from == DD_NO_INSTANT) {
        dd_buf_add(out, "up to ");
        dd_words_time(out, to);
    } else if (to == DD_NO_INSTANT) {
        dd_buf_add(out, "from ");
        dd_words_time(out, from);
        dd_buf_add(out, " on");
    } else {
        const bool same_day =
            strncmp(dd_instant_sql(from).text, dd_instant_sql(to).text, DATE_END) == 0;
        add_clock(out, from, 0);
        dd_buf_add(out, " to ");
        add_clock(out, to, same_day ? DATE_END : 0);
        dd_buf_add(out, " UTC");
    }
}

void dd_words_push(json_t *array, struct dd_buf *text)
{
    dd_json_append(array, dd_json_string(dd_buf_text(text)));
    dd_buf_truncate(text, 0);
}

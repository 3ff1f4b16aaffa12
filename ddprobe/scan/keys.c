/*
 * The condition has a list of values for each of the key's first few parts:
 *
 *     ("tenant" IN (1, 2)) AND ("id" IN (7, 8))
 *
 * That finds the keys (1, 7) and (2, 8), and some others. Where an index can use it, each key is
 * also spelled out. A part that cannot be put in SQL, or whose list would be too long, is left out.
 */
#include "ddprobe/scan/keys.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "ddprobe/columns/value.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"

enum {
    PARTS_LIMIT = 4,         /* of a whole-row key, so many narrow the search enough */
    LIST_LIMIT = 10000,      /* some engines refuse a longer IN list */
    PLAIN_LIST_LIMIT = 1000, /* what any engine behind ODBC can be counted on to take */
    PLAIN_CONSTANTS = 2000,
    SQL_BYTES = 800000, /* Snowflake cannot retry a statement of more than 1 MB */
    KEPT_BYTES = 4 * 1024 * 1024,
    SHORTEST_CUT = 2048,
};

size_t wire_display_limit(size_t count)
{
    return 2 * (VALUE_DISPLAY_BYTES / count + 4); /* Text is in hex. */
}

void key_join(struct dd_buf *key, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *part = parts[i] ? parts[i] : "~";
        const size_t length = strlen(part);
        const size_t limit = length > SHORTEST_CUT ? wire_display_limit(count) : length;
        const size_t kept = MIN(length, MAX(limit, SHORTEST_CUT));
        dd_buf_add_bytes(key, part, kept);
        if (kept < length) {
            const XXH128_hash_t hash = XXH3_128bits(part, length);
            dd_buf_addf(key, "~%" PRIx64 "-%" PRIx64, hash.high64, hash.low64);
        }
        dd_buf_add_char(key, '|');
    }
}

/* Takes the next part off `rest`, in place, and says whether it is whole. */
static bool take_part(char **rest, const char **part)
{
    char *text = strsep(rest, "|");
    char *mark = text ? strchr(text, '~') : NULL;
    *part = mark == text ? NULL : text;
    if (!mark || mark == text)
        return true;
    *mark = '\0';
    return false;
}

static char *copy_into(struct dd_buf *storage, const char *key)
{
    dd_buf_truncate(storage, 0);
    dd_buf_add(storage, key);
    return storage->data;
}

bool key_split(const char *key, struct dd_buf *storage, const char **parts, size_t count)
{
    char *rest = copy_into(storage, key);
    bool whole = true;
    for (size_t i = 0; i < count; i++)
        whole &= take_part(&rest, &parts[i]);
    return whole;
}

static void widen_range(struct key_list *list, const char *key)
{
    dd_auto_free char *first = dd_strndup(key, strcspn(key, "|"));
    int64_t number = 0;
    list->unranged = !dd_text_integer(first, &number);
    list->low = list->count ? MIN(list->low, number) : number;
    list->high = list->count ? MAX(list->high, number) : number;
}

/* Only the parts that a condition can use are kept, and of one that was cut, only that fact. */
void key_list_add(struct key_list *list, const char *key)
{
    if (!list->unranged)
        widen_range(list, key);
    list->count++;
    list->overflowed |= list->keys.length > KEPT_BYTES;
    if (list->overflowed)
        return;
    for (size_t part = 0; part < PARTS_LIMIT && *key; part++) {
        const size_t size = strcspn(key, "|") + 1;
        if (*key != '~' && memchr(key, '~', size))
            dd_buf_add(&list->keys, "cut~|");
        else
            dd_buf_add_bytes(&list->keys, key, size);
        key += size;
    }
    dd_buf_add_char(&list->keys, '\0');
}

void key_list_free(struct key_list *list)
{
    dd_buf_free(&list->keys);
    *list = (struct key_list){.indexed = list->indexed};
}

/* "x IN (1, 2) OR x IN (3", without its last bracket. */
struct in_list {
    struct dd_buf sql;
    size_t count;
};

/* The values that one part of the key may have. */
struct choices {
    struct in_list constants, wires;
    bool null, unusable;
};

static void choices_free(struct choices *choices)
{
    dd_buf_free(&choices->constants.sql);
    dd_buf_free(&choices->wires.sql);
}

static bool is_plain(const struct wording *wording)
{
    return wording->session->traits & DD_PLAIN_SQL;
}

static void in_list_add(struct in_list *list, const struct wording *wording, const char *expression,
                        const char *constant)
{
    if (list->count % (is_plain(wording) ? PLAIN_LIST_LIMIT : LIST_LIMIT) == 0)
        dd_buf_addf(&list->sql, "%s%s IN (", list->count ? ") OR " : "", expression);
    else
        dd_buf_add(&list->sql, ", ");
    dd_buf_add(&list->sql, constant);
    list->count++;
}

static void add_choice(struct choices *choices, const struct wording *wording, size_t part,
                       const char *wire)
{
    const struct field *field = &wording->scope->fields[part];
    const struct reading *reading = &field->side[wording->side];
    if (!wire) {
        choices->null = true;
        choices->unusable |= !field_nullness(field, wording->side);
        return;
    }
    dd_auto_free char *constant = field_constant(field, wording->side, wording->session, wire);
    dd_auto_free char *text = constant ? NULL : dd_sql_text(wording->session, wire);
    if (constant)
        in_list_add(&choices->constants, wording, reading->raw, constant);
    else if (reading->wire)
        in_list_add(&choices->wires, wording, reading->wire, text);
    else
        choices->unusable = true;
    choices->unusable |= choices->constants.sql.length + choices->wires.sql.length > SQL_BYTES;
}

/* Adds the part's test to a conjunction, if there is one and it fits. */
static void add_test(struct dd_buf *sql, const struct choices *choices,
                     const struct wording *wording, size_t part)
{
    dd_auto_buf test = {0};
    if (choices->constants.count)
        dd_buf_addf(&test, "%s)", choices->constants.sql.data);
    if (choices->wires.count) {
        dd_buf_separate(&test, " OR ");
        dd_buf_addf(&test, "%s)", choices->wires.sql.data);
    }
    if (choices->null && !choices->unusable) {
        dd_buf_separate(&test, " OR ");
        dd_buf_addf(&test, "%s IS NULL",
                    field_nullness(&wording->scope->fields[part], wording->side));
    }
    if (!choices->unusable && sql->length + test.length <= SQL_BYTES) {
        dd_buf_separate(sql, " AND ");
        dd_buf_addf(sql, "(%s)", dd_buf_text(&test));
    }
}

/* Reads one part of a key. Returns false if it was cut short. */
static bool part_of(const char *key, size_t part, struct dd_buf *storage, const char **wire)
{
    char *rest = copy_into(storage, key);
    while (part-- > 0)
        (void)take_part(&rest, wire);
    return take_part(&rest, wire);
}

static void add_list(struct dd_buf *sql, const struct wording *wording, const struct key_list *list,
                     size_t part)
{
    struct choices choices DD_CLEANUP(choices_free) = {
        .unusable = is_plain(wording) && list->count * (part + 1) > PLAIN_CONSTANTS};
    dd_auto_buf storage = {0};
    const char *key = list->keys.data;
    for (size_t i = 0; i < list->count && !choices.unusable; i++, key += strlen(key) + 1) {
        const char *wire = NULL;
        if (part_of(key, part, &storage, &wire))
            add_choice(&choices, wording, part, wire);
        else
            choices.unusable = true;
    }
    add_test(sql, &choices, wording, part);
}

static bool is_searchable(const struct wording *wording, size_t part)
{
    return field_is_searchable(&wording->scope->fields[part], wording->side);
}

/* Such as: ("tenant" IN (1)) AND ("id" IN (7)) OR ("tenant" IN (2)) AND ("id" IN (8)) */
static void add_each_key(struct dd_buf *sql, const struct wording *wording,
                         const struct key_list *list, size_t parts)
{
    dd_auto_buf all = {0};
    dd_auto_buf storage = {0};
    const char *key = list->keys.data;
    for (size_t i = 0; i < list->count; i++, key += strlen(key) + 1) {
        dd_auto_buf one = {0};
        for (size_t part = 0; part < parts; part++) {
            struct choices only DD_CLEANUP(choices_free) = {0};
            const char *wire = NULL;
            if (!is_searchable(wording, part) || !part_of(key, part, &storage, &wire))
                continue;
            add_choice(&only, wording, part, wire);
            add_test(&one, &only, wording, part);
        }
        if (!one.length)
            return;
        dd_buf_separate(&all, " OR ");
        dd_buf_add(&all, one.data);
    }
    dd_buf_separate(sql, " AND ");
    dd_buf_addf(sql, "(%s)", dd_buf_text(&all));
}

char *keys_condition(const struct wording *wording, const struct key_list *list)
{
    const struct field *first = wording->scope->fields;
    const size_t parts = MIN(wording->scope->pairing->key_count, PARTS_LIMIT);
    struct dd_buf sql = {0};
    /* A warehouse skips the files that lie outside the range, however many keys there are. */
    if (!list->indexed && !list->unranged && first->rule.whole && is_searchable(wording, 0))
        dd_buf_addf(&sql, "%s BETWEEN %" PRId64 " AND %" PRId64, first->side[wording->side].raw,
                    list->low, list->high);
    if (list->overflowed)
        return sql.data;
    const bool spells_out = list->indexed && parts > 1;
    for (size_t part = 0; part < parts; part++)
        if (!spells_out || part == 0 || !is_searchable(wording, part))
            add_list(&sql, wording, list, part);
    if (spells_out)
        add_each_key(&sql, wording, list, parts);
    return sql.data;
}

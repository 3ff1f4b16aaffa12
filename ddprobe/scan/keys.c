#include "ddprobe/scan/keys.h"

#include <string.h>

#include "ddprobe/scan/selection.h"
#include "libcommon/connector/sql.h"

/* A whole-row key would make a huge condition; its first parts narrow the search enough. */
enum {
    PARTS_LIMIT = 4
};

void key_join(struct dd_buf *key, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        dd_buf_add(key, parts[i] ? parts[i] : "~");
        dd_buf_add_char(key, '|');
    }
}

void key_split(const char *key, struct dd_buf *storage, const char **parts, size_t count)
{
    dd_buf_truncate(storage, 0);
    dd_buf_add(storage, key);
    char *rest = storage->data;
    for (size_t i = 0; i < count; i++) {
        const char *part = strsep(&rest, "|");
        parts[i] = part && *part != '~' ? part : NULL;
    }
}

void key_list_add(struct key_list *list, const char *key)
{
    dd_buf_add_bytes(&list->keys, key, strlen(key) + 1);
    list->count++;
}

void key_list_free(struct key_list *list)
{
    dd_buf_free(&list->keys);
}

/* Lists of what one column is compared with. */
struct choices {
    struct dd_buf constants; /* for the column itself */
    struct dd_buf wires;     /* for its wire text, which always works but uses no index */
    bool null, by_wire;
};

static void choices_free(struct choices *choices)
{
    dd_buf_free(&choices->constants);
    dd_buf_free(&choices->wires);
}

static void add_choice(struct choices *choices, const struct scope *scope, enum dd_side side,
                       size_t part, const char *wire)
{
    const struct dd_session *session = scope->side[side].session;
    if (!wire) {
        choices->null = true;
        return;
    }
    dd_auto_free char *constant =
        choices->by_wire ? NULL : field_constant(&scope->fields[part], side, session, wire);
    struct dd_buf *list = constant ? &choices->constants : &choices->wires;
    if (!constant)
        constant = dd_sql_text(session, wire);
    dd_buf_separate(list, ", ");
    dd_buf_add(list, constant);
}

static void add_test(struct dd_buf *sql, const struct choices *choices, const struct field *field,
                     enum dd_side side)
{
    dd_auto_buf test = {0};
    if (choices->constants.length)
        dd_buf_addf(&test, "%s IN (%s)", field->side[side].raw, choices->constants.data);
    if (choices->wires.length) {
        dd_buf_separate(&test, " OR ");
        dd_buf_addf(&test, "%s IN (%s)", field->side[side].wire, choices->wires.data);
    }
    if (choices->null) {
        dd_buf_separate(&test, " OR ");
        dd_buf_addf(&test, "%s IS NULL", field_nullness(field, side));
    }
    dd_buf_addf(sql, "(%s)", test.data);
}

static void add_one_key(struct dd_buf *sql, const struct scope *scope, enum dd_side side,
                        const char *const *parts, size_t count, bool by_wire)
{
    const char *separator = sql->length ? " OR " : "";
    for (size_t part = 0; part < count; part++) {
        if (!field_is_searchable(&scope->fields[part], side))
            continue;
        struct choices only DD_CLEANUP(choices_free) = {.by_wire = by_wire};
        add_choice(&only, scope, side, part, parts[part]);
        dd_buf_add(sql, separator);
        add_test(sql, &only, &scope->fields[part], side);
        separator = " AND ";
    }
}

/*
 * The first part has a list: without an index, it spares most rows the long disjunction. So has
 * any part without constants, whose wire text would be slow to plan if repeated for every key.
 */
static bool is_listed(const struct scope *scope, enum dd_side side, size_t part)
{
    return part == 0 || !field_is_searchable(&scope->fields[part], side);
}

char *keys_condition(const struct wording *wording, const struct key_list *list)
{
    const struct scope *scope = wording->scope;
    const enum dd_side side = wording->side;
    const bool by_wire = list->by_wire;
    const char *key = list->keys.data;
    const size_t count =
        scope->pairing->key_count < PARTS_LIMIT ? scope->pairing->key_count : PARTS_LIMIT;
    struct choices lists[PARTS_LIMIT] = {0};
    dd_auto_buf each_key = {0};
    dd_auto_buf storage = {0};
    for (size_t i = 0; i < list->count; i++, key += strlen(key) + 1) {
        const char *parts[PARTS_LIMIT] = {0};
        key_split(key, &storage, parts, count);
        for (size_t part = 0; part < count; part++) {
            lists[part].by_wire = by_wire;
            if (is_listed(scope, side, part))
                add_choice(&lists[part], scope, side, part, parts[part]);
        }
        if (count > 1)
            add_one_key(&each_key, scope, side, parts, count, by_wire);
    }
    struct dd_buf sql = {0};
    for (size_t part = 0; part < count; part++) {
        if (is_listed(scope, side, part)) {
            dd_buf_separate(&sql, " AND ");
            add_test(&sql, &lists[part], &scope->fields[part], side);
        }
        choices_free(&lists[part]);
    }
    if (each_key.length)
        dd_buf_addf(&sql, " AND (%s)", each_key.data);
    return sql.data;
}

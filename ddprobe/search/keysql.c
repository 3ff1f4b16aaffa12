#include "ddprobe/search/keysql.h"

#include "libcommon/connector/sql.h"

/* A whole-row key would make a huge condition; its first parts narrow the search enough. */
enum {
    PARTS_LIMIT = 4
};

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

static void add_choice(struct choices *choices, const struct comparison *comparison,
                       enum dd_side side, size_t part, const char *wire)
{
    const struct dd_session *session = comparison->side[side].session;
    if (!wire) {
        choices->null = true;
        return;
    }
    dd_auto_free char *constant =
        choices->by_wire ? NULL : field_constant(&comparison->fields[part], side, session, wire);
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

static void add_one_key(struct dd_buf *sql, const struct comparison *comparison, enum dd_side side,
                        const char *const *parts, size_t count, bool by_wire)
{
    dd_buf_separate(sql, " OR ");
    for (size_t part = 0; part < count; part++) {
        struct choices only DD_CLEANUP(choices_free) = {.by_wire = by_wire};
        add_choice(&only, comparison, side, part, parts[part]);
        dd_buf_add(sql, part ? " AND " : "");
        add_test(sql, &only, &comparison->fields[part], side);
    }
}

char *keysql_condition(const struct comparison *comparison, enum dd_side side,
                       const struct keyring *keys, bool by_wire)
{
    const size_t count = comparison->key_count < PARTS_LIMIT ? comparison->key_count : PARTS_LIMIT;
    struct choices firsts DD_CLEANUP(choices_free) = {.by_wire = by_wire};
    dd_auto_buf each_key = {0};
    dd_auto_buf storage = {0};
    for (size_t i = 0; i < keys->count; i++) {
        const char *parts[PARTS_LIMIT] = {0};
        key_split(keyring_key(keys, &keys->entries[i]), &storage, parts, count);
        add_choice(&firsts, comparison, side, 0, parts[0]);
        if (count > 1)
            add_one_key(&each_key, comparison, side, parts, count, by_wire);
    }
    /* The list comes first: without an index, it spares most rows the long disjunction. */
    struct dd_buf sql = {0};
    add_test(&sql, &firsts, comparison->fields, side);
    if (count > 1)
        dd_buf_addf(&sql, " AND (%s)", each_key.data);
    return sql.data;
}

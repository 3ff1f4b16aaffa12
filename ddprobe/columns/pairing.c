#include "ddprobe/columns/pairing.h"

#include <stdlib.h>

#include "ddprobe/columns/choice.h"
#include "ddprobe/columns/names.h"
#include "ddprobe/columns/value.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

/* A pairing in the making. Its names are the key's, then the timestamp, then the rest. */
struct draft {
    struct pairing *pairing;
    struct catalogs in;
    struct dd_session *const *sessions;
    pair_vet *vet; /* NULL unless every column must be hashed in SQL */
    const struct dd_zone *zones[DD_SIDES];
    const char *timestamp;
    size_t key_names, hashed_names;
};

const char *pairing_type_name(const struct column_pair *pair, enum dd_side side)
{
    return pair->column[side]->declared;
}

static int describe_expression(const struct draft *draft, struct column_pair *pair,
                               enum dd_side side, struct dd_table *result, struct dd_error *err)
{
    struct dd_session *session = draft->sessions[side];
    dd_auto_free char *list = dd_format("(%s) AS dd_expression", pair->expression[side]);
    if (dd_table_describe_expressions(result, session, &draft->in.tables[side], list, err))
        return dd_wrap(err, "the %s's expression for %s", dd_side_names[side], pair->name);
    if (result->column_count != 1) {
        dd_hint(err, "compare a view that has the expression as a column");
        return dd_fail(err, "%s: its connector cannot tell the type of the expression for %s",
                       session->label, pair->name);
    }
    result->columns->not_null = false;
    pair->column[side] = result->columns;
    return 0;
}

/* Leaves the column NULL on a side that has neither it nor an expression for it. */
static int find_columns(const struct draft *draft, struct column_pair *pair, size_t index,
                        struct dd_error *err)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        struct dd_table *result = &draft->pairing->results[index * DD_SIDES + side];
        pair->expression[side] = names_expression(&draft->in, side, pair->name);
        pair->column[side] = names_column(&draft->in, side, pair->name);
        if (pair->expression[side] && describe_expression(draft, pair, side, result, err))
            return -1;
        draft->pairing->faults.found[side] += pair->column[side] != NULL;
    }
    return 0;
}

static int64_t microseconds_in(const char *unit)
{
    if (!unit)
        return 0;
    if (dd_text_is(unit, "s"))
        return DD_SECOND;
    return dd_text_is(unit, "ms") ? DD_SECOND / 1000 : 1;
}

static struct operand operand_of(const struct draft *draft, const struct column_pair *pair,
                                 enum dd_side side)
{
    const struct dd_session *session = draft->sessions[side];
    const struct dd_column *column = pair->column[side];
    return (struct operand){
        .column = column,
        .zone = draft->zones[side],
        .loads_through_text = dd_sql_has(session->dialect, DD_SQL_LOADED_DOUBLE, column),
        .reads_uuids = dd_sql_has(session->dialect, DD_SQL_UUID_TEXT, column),
    };
}

static bool is_readable(const struct dd_session *session, const struct column_pair *pair,
                        enum dd_side side)
{
    dd_auto_free char *cell = dd_sql(session->dialect, DD_SQL_CELL, pair->column[side], "x");
    return cell != NULL;
}

static bool choose_rule(const struct draft *draft, struct column_pair *pair)
{
    const struct dd_definition *definition = draft->in.definition;
    const json_t *tolerated = json_object_get(names_rule(&draft->in, pair->name), "tolerate");
    struct rule_inputs inputs = {
        .same_engine =
            draft->sessions[DD_SOURCE]->connector == draft->sessions[DD_TARGET]->connector,
        .float_digits = definition->float_digits,
        .is_timestamp = dd_text_is(pair->name, draft->timestamp),
        .spelling = SPELLED_HEX,
    };
    inputs.unit = inputs.is_timestamp ? microseconds_in(definition->timestamp_unit) : 0;
    for (enum dd_tolerance each = 0; each < DD_TOLERANCE_COUNT; each++)
        inputs.tolerate[each] =
            definition->tolerate[each] || dd_json_contains(tolerated, dd_tolerance_names[each]);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        inputs.side[side] = operand_of(draft, pair, side);
        if (!is_readable(draft->sessions[side], pair, side))
            return false;
    }
    pair->inputs = inputs;
    return rule_choose(&inputs, &pair->rule);
}

void pairing_respell(struct column_pair *pair, enum spelling spelling)
{
    pair->inputs.spelling = spelling;
    (void)rule_choose(&pair->inputs, &pair->rule); /* the table has this pair */
}

/* Rows are paired by their keys, so those must be equal outright. */
static int allow_amount(const struct draft *draft, struct column_pair *pair, size_t index,
                        struct dd_error *err)
{
    const char *amount = dd_json_text(names_rule(&draft->in, pair->name), "within");
    if (amount && index < draft->key_names) {
        if (draft->pairing->key_is_row)
            dd_hint(err, "the table has no key, so name one with --key");
        return dd_refuse(err, "--within %s: it is part of the key", pair->name);
    }
    if (amount && rule_set_within(&pair->rule, amount, err))
        return dd_wrap(err, "--within %s", pair->name);
    return 0;
}

/* Starts the column's entry in one of the lists of faults. */
static struct dd_buf *add_fault(struct pairing *pairing, struct dd_buf *list, const char *name,
                                const char *why)
{
    dd_json_set_text(pairing->skipped, name, why);
    dd_buf_separate(list, ", ");
    return list;
}

static void note_absent(const struct draft *draft, const struct column_pair *pair)
{
    struct pairing *pairing = draft->pairing;
    const enum dd_side side = pair->column[DD_SOURCE] ? DD_TARGET : DD_SOURCE;
    struct dd_buf *words = add_fault(pairing, &pairing->faults.absent, pair->name, "absent");
    dd_buf_addf(words, "column %s is absent from the %s", pair->name, dd_side_names[side]);
    names_suggest(words, &draft->in, side, pair->name);
}

static void note_incomparable(struct pairing *pairing, const struct column_pair *pair)
{
    dd_buf_addf(add_fault(pairing, &pairing->faults.incompatible, pair->name, "incomparable"),
                "column %s cannot be compared (%s against %s)", pair->name,
                pairing_type_name(pair, DD_SOURCE), pairing_type_name(pair, DD_TARGET));
}

/* Returns 0 for a pair that can be compared, 1 after noting why it cannot, or -1. */
static int complete_pair(const struct draft *draft, struct column_pair *pair, size_t index,
                         struct dd_error *err)
{
    struct pairing *pairing = draft->pairing;
    if (find_columns(draft, pair, index, err))
        return -1;
    if (!pair->column[DD_SOURCE] || !pair->column[DD_TARGET]) {
        note_absent(draft, pair);
        return 1;
    }
    if (!choose_rule(draft, pair)) {
        note_incomparable(pairing, pair);
        return 1;
    }
    if (pair->rule.is_blind) {
        dd_buf_addf(add_fault(pairing, &pairing->faults.incompatible, pair->name, "incomparable"),
                    "column %s has nanoseconds that its connector cannot read (--tolerate "
                    "microseconds compares the rest)",
                    pair->name);
        return 1;
    }
    dd_auto_buf why = {0};
    int outcome = allow_amount(draft, pair, index, err);
    for (enum dd_side side = 0; side < DD_SIDES && !outcome; side++)
        if (draft->vet && index < draft->hashed_names)
            outcome = draft->vet(pair, side, draft->sessions[side], &why, err);
    if (outcome > 0)
        dd_buf_add(add_fault(pairing, &pairing->faults.unhashable, pair->name, "unhashable"),
                   why.data);
    return outcome;
}

static int add_pair(const struct draft *draft, size_t index, struct dd_error *err)
{
    struct pairing *pairing = draft->pairing;
    struct schema_faults *faults = &pairing->faults;
    struct column_pair *pair = &pairing->pairs[pairing->count];
    *pair = (struct column_pair){.name = json_string_value(json_array_get(pairing->names, index))};
    const bool is_timestamp = dd_text_is(pair->name, draft->timestamp);
    const int outcome = complete_pair(draft, pair, index, err);
    faults->selected++;
    if (outcome) {
        rule_free(&pair->rule);
        faults->in_timestamp |= is_timestamp;
        faults->in_key |= index < draft->key_names && !pairing->key_is_row;
        faults->in_values = true;
        return outcome < 0 ? -1 : 0;
    }
    pairing->count++;
    pairing->key_count += index < draft->key_names;
    pairing->compared_count += index < draft->hashed_names;
    if (is_timestamp)
        pairing->timestamp = pair;
    return 0;
}

static void list_names(struct draft *draft)
{
    struct pairing *pairing = draft->pairing;
    json_auto_t *compared = names_compared(&draft->in);
    json_t *names = pairing->names = names_of_key(&draft->in);
    pairing->key_is_row = !json_array_size(names);
    if (pairing->key_is_row) {
        if (json_array_extend(names, compared))
            dd_out_of_memory();
        names_add(names, draft->timestamp);
    }
    draft->key_names = json_array_size(names);
    names_add(names, draft->timestamp);
    draft->hashed_names = json_array_size(names);
    dd_json_each(compared, name)
        names_add(names, json_string_value(name));
    if (draft->in.definition->checks[DD_CHECK_CHECKSUM])
        draft->hashed_names = json_array_size(names);
}

static bool key_is_unique(const struct pairing *pairing, const struct dd_table *table,
                          enum dd_side side)
{
    json_auto_t *names = json_array();
    for (size_t i = 0; i < pairing->key_count; i++)
        if (pairing->pairs[i].rule.recipe[side].plain && !pairing->pairs[i].expression[side])
            dd_json_append(names, dd_json_string(pairing->pairs[i].column[side]->name));
    return dd_table_is_unique_on(table, names);
}

/*
 * Two keys that the source tells apart can be equal to the rule, as 1.5 and 1.50 are as text. Only
 * for such a text is a primary key believed that the engine may not enforce.
 */
static bool keys_may_collapse(const struct pairing *pairing, const struct dd_table *source)
{
    json_auto_t *names = json_array();
    bool reads_text_as_value = false;
    for (size_t i = 0; i < pairing->key_count; i++) {
        const struct column_pair *pair = &pairing->pairs[i];
        if (!pair->expression[DD_SOURCE])
            dd_json_append(names, dd_json_string(pair->column[DD_SOURCE]->name));
        reads_text_as_value |=
            pair->column[DD_SOURCE]->type == DD_TYPE_TEXT && pair->rule.as != DD_TYPE_TEXT;
    }
    if (pairing->key_is_unique[DD_SOURCE] || pairing->key_is_unique[DD_TARGET])
        return false;
    return dd_table_is_unique_on(source, names) ||
           (reads_text_as_value && json_equal(dd_table_primary_key(source), names));
}

static void conclude(const struct draft *draft)
{
    struct pairing *pairing = draft->pairing;
    struct schema_faults *faults = &pairing->faults;
    faults->in_key |= !pairing->key_count;
    if (faults->in_key)
        pairing->key_count = 0;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        pairing->key_is_unique[side] = key_is_unique(pairing, &draft->in.tables[side], side);
    pairing->keys_may_collapse = draft->in.definition->checks[DD_CHECK_CHECKSUM] &&
                                 keys_may_collapse(pairing, &draft->in.tables[DD_SOURCE]);
    if (faults->incompatible.length)
        dd_buf_add(&faults->incompatible, "; use --exclude, or convert it with --source-expr");
    if (faults->unhashable.length)
        dd_buf_add(&faults->unhashable, "; use --hash auto");
    names_explain_skipped(&draft->in, pairing->names, pairing->skipped);
    names_warn_unused(&draft->in, pairing->names, pairing->warnings);
}

int pairing_make(struct pairing *pairing, const struct dd_definition *definition,
                 const struct dd_table tables[DD_SIDES],
                 struct dd_session *const sessions[DD_SIDES], pair_vet *vet, struct dd_error *err)
{
    *pairing =
        (struct pairing){.skipped = json_object(), .notes = json_array(), .warnings = json_array()};
    json_auto_t *twins = names_pair(tables, sessions);
    struct draft draft = {
        .pairing = pairing,
        .in = {.definition = definition, .tables = tables, .twins = twins},
        .sessions = sessions,
        .vet = definition->hash == DD_HASH_SERVER ? vet : NULL,
    };
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (definition->zone[side] &&
            !(draft.zones[side] = dd_zone_find(definition->zone[side], err)))
            return dd_wrap(err, "--%s-zone", dd_side_names[side]);
    if (definition->timestamp_column)
        draft.timestamp = names_resolve(&draft.in, definition->timestamp_column);
    list_names(&draft);

    const size_t count = json_array_size(pairing->names);
    pairing->pairs = dd_alloc(count, sizeof *pairing->pairs);
    pairing->results = dd_alloc(count * DD_SIDES, sizeof *pairing->results);
    for (size_t i = 0; i < count; i++)
        if (add_pair(&draft, i, err))
            return -1;
    conclude(&draft);
    return 0;
}

void pairing_free(struct pairing *pairing)
{
    for (size_t i = 0; pairing->results && i < json_array_size(pairing->names) * DD_SIDES; i++)
        dd_table_free(&pairing->results[i]);
    for (size_t i = 0; i < pairing->count; i++)
        rule_free(&pairing->pairs[i].rule);
    free(pairing->results);
    free(pairing->pairs);
    dd_buf_free(&pairing->faults.absent);
    dd_buf_free(&pairing->faults.incompatible);
    dd_buf_free(&pairing->faults.unhashable);
    json_decref(pairing->names);
    json_decref(pairing->skipped);
    json_decref(pairing->notes);
    json_decref(pairing->warnings);
}

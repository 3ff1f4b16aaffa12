/*
 * The two columns may differ in type, so there are several ways to write the source's value: as
 * the source prints it, as its rule does, on the target's clock, and so on. They are tried in turn.
 * One is taken only if the column can store it without rounding, and the rule then finds it equal
 * to the source's. So nothing here needs to know which way suits which pair of types, and a wrong
 * guess is a refusal and never a wrong value.
 *
 * Tolerances are the last resort: a value is cut to milliseconds, or a zero date becomes NULL, only
 * where the target cannot hold the original.
 */
#include "ddprobe/repair/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ddprobe/columns/canonical.h"
#include "ddprobe/columns/choice.h"
#include "ddprobe/columns/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/value/calendar.h"
#include "libcommon/value/cell.h"
#include "libcommon/value/decimal.h"
#include "libcommon/value/floats.h"

enum {
    DIGITS_LIMIT = 1000 /* of a number that is written out */
};

char *wire_of_cell(const struct rule *rule, enum dd_side side, struct dd_cell cell)
{
    struct workspace workspace DD_CLEANUP(workspace_free) = {0};
    canonical_cell(rule, side, &cell, &workspace);
    if (cell.type == DD_TYPE_NULL)
        return NULL;
    struct dd_buf wire = {0};
    canonical_add_wire(&wire, rule, &cell);
    return dd_buf_detach(&wire);
}

/* Each of these appends one way to write the cell, or says false if it has none. */
typedef bool speller(struct dd_buf *out, const struct column_pair *pair,
                     const struct dd_cell *cell);

static bool as_printed(struct dd_buf *out, const struct column_pair *pair,
                       const struct dd_cell *cell)
{
    if (cell->type == DD_TYPE_FLOAT)
        float_add(out, cell->real, pair->column[DD_SOURCE]->single);
    else
        dd_cell_print(out, cell);
    return true;
}

static bool as_hex(struct dd_buf *out, const struct column_pair *pair, const struct dd_cell *cell)
{
    if (!dd_cell_has_bytes(cell) || pair->rule.side[DD_TARGET].cell_type != DD_TYPE_BINARY)
        return false;
    dd_hex_encode(out, cell->bytes, cell->length);
    return true;
}

static bool as_text(struct dd_buf *out, const struct column_pair *pair, const struct dd_cell *cell)
{
    (void)pair;
    if (cell->type != DD_TYPE_BINARY || !dd_utf8_valid(cell->bytes, cell->length))
        return false;
    dd_buf_add_bytes(out, cell->bytes, cell->length);
    return true;
}

static bool as_spelled(struct dd_buf *out, const struct column_pair *pair,
                       const struct dd_cell *cell)
{
    if (cell->type != DD_TYPE_BINARY || pair->rule.spelling <= SPELLED_HEX)
        return false;
    spelling_add(pair->rule.spelling, out, cell->bytes, cell->length);
    return true;
}

static bool as_bits(struct dd_buf *out, const struct column_pair *pair, const struct dd_cell *cell)
{
    if (!pair->rule.side[DD_TARGET].is_bits)
        return false;
    dd_auto_buf digits = {0};
    dd_cell_print(&digits, cell);
    errno = 0;
    const uint64_t number = strtoull(dd_buf_text(&digits), NULL, 10);
    const int length = pair->column[DD_TARGET]->length;
    for (int bit = (length ? length : 64 - __builtin_clzll(number | 1)) - 1; bit >= 0; bit--)
        dd_buf_add_char(out, bit < 64 && number >> bit & 1 ? '1' : '0');
    return errno == 0;
}

static bool as_members(struct dd_buf *out, const struct column_pair *pair,
                       const struct dd_cell *cell)
{
    if (!pair->column[DD_TARGET]->set || cell->type != DD_TYPE_TEXT)
        return false;
    json_auto_t *members = json_loadb(cell->bytes, cell->length, 0, NULL);
    dd_json_each(members, member)
        dd_buf_addf(out, "%s%s", member_at ? "," : "",
                    json_is_string(member) ? json_string_value(member) : "");
    return json_is_array(members);
}

/* An instant as the target keeps it: on its own clock, as a date, or as a count of units. */
static bool as_target_time(struct dd_buf *out, const struct column_pair *pair,
                           const struct dd_cell *cell)
{
    const struct rule_side *target = &pair->rule.side[DD_TARGET];
    if (cell->type != DD_TYPE_TIMESTAMP || cell->integer == INT64_MAX || cell->integer == INT64_MIN)
        return false;
    const dd_instant wall =
        target->zone ? dd_zone_wall(target->zone, cell->integer) : cell->integer;
    if (target->type == DD_TYPE_DATE)
        dd_calendar_print(out, DD_TYPE_DATE, wall / DD_DAY_MICROSECONDS);
    else if (pair->rule.unit &&
             (target->type == DD_TYPE_INTEGER || target->type == DD_TYPE_DECIMAL))
        dd_buf_addf(out, "%" PRId64 "e-%d", cell->integer, rule_unit_digits(&pair->rule));
    else
        dd_calendar_print(out, DD_TYPE_TIMESTAMP, wall);
    return true;
}

/* Rewrites a number without its exponent, and says whether it has at most `scale` places. */
static bool write_out(struct dd_buf *text, int scale)
{
    struct decimal number;
    if (!decimal_read(text->data, text->length, &number))
        return true;
    if (decimal_padding(&number) > DIGITS_LIMIT && strpbrk(text->data, "eE"))
        return false;
    const int64_t places = (int64_t)(number.head_length + number.tail_length) - number.point;
    if (scale >= 0 || strpbrk(text->data, "eE")) {
        struct dd_buf plain = {0};
        decimal_add(&plain, &number, scale > 0 ? scale : 0);
        dd_buf_free(text);
        *text = plain;
    }
    return scale < 0 || places <= scale;
}

static void drop_padding(struct dd_buf *text)
{
    while (text->length && text->data[text->length - 1] == ' ')
        dd_buf_truncate(text, text->length - 1);
}

static bool is_document(const struct dd_cell *cell)
{
    struct document_writer *writer = document_writer_new();
    dd_auto_buf canonical = {0};
    const struct document_options json = {.notation = NOTATION_JSON};
    const bool parses = document_add(writer, &canonical, cell->bytes, cell->length, &json);
    document_writer_free(writer);
    return parses;
}

/* The digits after the point in a time that is held as text, zeros at the end aside. */
static int fraction_digits(const struct dd_cell *cell)
{
    const char *point = memchr(cell->bytes, '.', cell->length);
    int digits = 0;
    for (int at = 1;
         point && point + at < cell->bytes + cell->length && isdigit((unsigned char)point[at]);
         at++)
        if (point[at] != '0')
            digits = at;
    return digits;
}

static bool has_bounds(const struct dd_cell *cell)
{
    return document_bounds_length(cell->bytes, cell->length) > 0;
}

/* Whether the column would keep the cell as it is. A server refuses most other things by itself. */
static bool fits(const struct column_pair *pair, const struct dd_cell *cell, bool same_engine)
{
    const struct dd_column *column = pair->column[DD_TARGET];
    const struct dd_column *source = pair->column[DD_SOURCE];
    const enum dd_type wanted = pair->rule.side[DD_TARGET].cell_type;
    if (cell->type == DD_TYPE_TIME || cell->type == DD_TYPE_TIMESTAMP) {
        int64_t step = 1;
        for (int places = column->scale; places >= 0 && places < 6; places++)
            step *= 10;
        return cell->integer % step == 0 || cell->integer == INT64_MAX ||
               cell->integer == INT64_MIN;
    }
    if (cell->type != DD_TYPE_TEXT)
        return true;
    if (source->unassigned &&
        memmem(cell->bytes, cell->length, DD_UNASSIGNED, strlen(DD_UNASSIGNED)))
        return false;
    const int places = fraction_digits(cell);
    if ((wanted == DD_TYPE_TIME || wanted == DD_TYPE_TIMESTAMP) && places > 6)
        return places <= column->scale;
    if (wanted != DD_TYPE_TEXT)
        return same_engine && column->type == source->type;
    if (column->type == DD_TYPE_INTERVAL && places > 6)
        return false;
    if (column->type == DD_TYPE_COMPOSITE)
        return cell->length && *cell->bytes == '(';
    if (column->type == DD_TYPE_ARRAY && has_bounds(cell))
        return same_engine && source->type == DD_TYPE_ARRAY;
    if (pair->rule.side[DD_TARGET].is_bits)
        return !column->length || cell->length == (size_t)column->length;
    if (column->json || column->type == DD_TYPE_JSON || column->type == DD_TYPE_ARRAY ||
        column->type == DD_TYPE_MAP)
        return is_document(cell) ||
               (same_engine && column->type == source->type && column->json == source->json);
    return same_engine ||
           (dd_utf8_valid(cell->bytes, cell->length) && !memchr(cell->bytes, '\0', cell->length));
}

/* One search for a target's cell. */
struct search {
    const struct column_pair *pair;
    bool same_engine;
    char *wanted; /* the source's wire text */
    struct dd_cell *found;
    struct dd_buf *room;
};

static bool is_wanted(const struct search *search)
{
    dd_auto_free char *wire = wire_of_cell(&search->pair->rule, DD_TARGET, *search->found);
    return wire ? dd_text_is(wire, search->wanted) : !search->wanted;
}

static bool try_null(const struct search *search)
{
    *search->found = (struct dd_cell){.type = DD_TYPE_NULL};
    return !search->pair->column[DD_TARGET]->not_null && is_wanted(search);
}

static bool try_spelling(const struct search *search, speller *spell, const struct dd_cell *cell)
{
    const struct column_pair *pair = search->pair;
    const struct dd_column *column = pair->column[DD_TARGET];
    const bool has_scale = column->type == DD_TYPE_INTEGER || column->type == DD_TYPE_DECIMAL ||
                           pair->column[DD_TARGET]->rounded;
    dd_auto_buf text = {0};
    dd_auto_buf decoded = {0};
    dd_buf_add(&text, "");
    if (!spell(&text, pair, cell) || (has_scale && !write_out(&text, column->scale)))
        return false;
    if (column->type == DD_TYPE_TEXT && (column->padded || pair->column[DD_SOURCE]->padded))
        drop_padding(&text);
    struct dd_cell *found = search->found;
    *found =
        (struct dd_cell){.type = DD_TYPE_TEXT, .bytes = dd_buf_text(&text), .length = text.length};
    dd_cell_convert(found, pair->rule.side[DD_TARGET].cell_type, &decoded);
    if (found->type == DD_TYPE_FLOAT && column->single)
        found->real = (float)found->real;
    if (dd_cell_has_bytes(found)) {
        dd_buf_truncate(search->room, 0);
        dd_buf_add_bytes(search->room, found->bytes, found->length);
        found->bytes = dd_buf_text(search->room);
    }
    return fits(pair, found, search->same_engine) && is_wanted(search);
}

static bool try_cell(const struct search *search, const struct dd_cell *cell)
{
    static speller *const spellers[] = {as_printed, as_target_time, as_bits,   as_members,
                                        as_hex,     as_text,        as_spelled};
    if (cell->type == DD_TYPE_NULL)
        return try_null(search);
    for (size_t i = 0; i < DD_COUNT(spellers); i++)
        if (try_spelling(search, spellers[i], cell))
            return true;
    return false;
}

/* A float's canonical cell is a token, which is no way to write it. */
static bool try_canonical(const struct search *search, const struct rule *rule, struct dd_cell cell)
{
    struct workspace workspace DD_CLEANUP(workspace_free) = {0};
    canonical_cell(rule, DD_SOURCE, &cell, &workspace);
    return rule->as != DD_TYPE_FLOAT && try_cell(search, &cell);
}

static struct rule without_tolerances(const struct column_pair *pair)
{
    struct rule_inputs inputs = pair->inputs;
    struct rule rule;
    inputs.float_digits = 0;
    memset(inputs.tolerate, 0, sizeof inputs.tolerate);
    (void)rule_choose(&inputs, &rule); /* tolerances have no say in that */
    return rule;
}

/* A text may spell these in ways that the target would refuse, as [39.0] or P7M. */
static bool needs_respelling(const struct column_pair *pair)
{
    const enum dd_type type = pair->column[DD_TARGET]->type;
    return (type == DD_TYPE_ARRAY || type == DD_TYPE_INTERVAL) &&
           type != pair->column[DD_SOURCE]->type;
}

bool translate_cell(const struct column_pair *pair, const struct dd_cell *source, bool same_engine,
                    struct dd_cell *target, struct dd_buf *room)
{
    struct rule exact DD_CLEANUP(rule_free) = without_tolerances(pair);
    dd_auto_free char *wanted = wire_of_cell(&pair->rule, DD_SOURCE, *source);
    const struct search search = {
        .pair = pair,
        .same_engine = same_engine,
        .wanted = wanted,
        .found = target,
        .room = room,
    };
    static const struct dd_cell empty = {.type = DD_TYPE_TEXT, .bytes = ""};
    return (!needs_respelling(pair) && try_cell(&search, source)) ||
           try_canonical(&search, &exact, *source) ||
           try_canonical(&search, &pair->rule, *source) || (!wanted && try_cell(&search, &empty));
}

/*
 * The script reads, from top to bottom: what is not repaired; the start of the transaction, and
 * what is held off for it; the deletes and updates that no constraint binds; the plan; the inserts
 * that no constraint binds; the counters, and the commit.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ddprobe/repair/orders.h"
#include "ddprobe/repair/script.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"

enum {
    WRITE_BYTES = 65536
};

struct printing {
    struct script *script;
    struct dd_buf pending;
    int64_t keys, rows;    /* that are repaired */
    json_t *held, *locked; /* as keys: the rows for DD_SQL_HOLD_KEYS, and their tables */
    bool *unchecked;       /* for each knot, whether it needs those keys held off */
};

static void printing_free(struct printing *printing)
{
    dd_buf_free(&printing->pending);
    json_decref(printing->held);
    json_decref(printing->locked);
    free(printing->unchecked);
}

/* Values hold no control characters, but a table's or a column's name may. */
static void write_for_terminal(char *text)
{
    dd_auto_buf out = {0};
    for (char *rest = text; rest;) {
        dd_text_printable(&out, strsep(&rest, "\n"));
        dd_buf_add(&out, rest ? "\n" : "");
    }
    dd_write(dd_buf_text(&out), out.length);
}

/* A script that is cut short has no commit, and so does nothing. */
static int flush(struct printing *printing, size_t limit, struct dd_error *err)
{
    struct dd_buf *pending = &printing->pending;
    if (pending->length <= limit)
        return 0;
    if (dd_stop_signal() || dd_output_broken())
        return dd_fail(err, "interrupted before the end of the script");
    if (isatty(STDOUT_FILENO))
        write_for_terminal(pending->data);
    else
        dd_write(pending->data, pending->length);
    dd_buf_truncate(pending, 0);
    return 0;
}

static char *block_at(const struct script *script, const struct dd_buf *blocks, size_t number,
                      struct dd_error *err)
{
    struct spool_block block;
    memcpy(&block, blocks->data + number * sizeof block, sizeof block);
    return spool_get(script->file, block, err);
}

static int print_section(struct printing *printing, const struct section *section,
                         struct dd_error *err)
{
    for (size_t i = 0; i < section->blocks.length / sizeof(struct spool_block); i++) {
        dd_auto_free char *text = block_at(printing->script, &section->blocks, i, err);
        if (!text)
            return -1;
        dd_buf_add(&printing->pending, text);
        if (flush(printing, WRITE_BYTES, err))
            return -1;
    }
    dd_buf_add(&printing->pending, dd_buf_text(&section->recent));
    return 0;
}

/* The caller releases the pieces, which are NULL on failure. */
static json_t *load_order(const struct script *script, uint32_t change, struct order *order,
                          struct dd_error *err)
{
    dd_auto_free char *text = block_at(script, &script->pieces, change, err);
    json_t *pieces = text ? json_loads(text, 0, NULL) : NULL;
    if (text && !pieces)
        dd_fail(err, "a temporary file was damaged");
    const struct planned *planned = &script->plan.changes[change];
    *order = (struct order){script->dialect, pieces,
                            planned->tie_count ? &script->plan.ties[planned->first_tie] : NULL};
    return pieces;
}

static struct chapter *chapter_of(const struct planned *planned)
{
    return (struct chapter *)planned->table;
}

static char *word_refusal(const struct planned *planned, const char *label)
{
    if (planned->refusal == REFUSED_WITHHELD)
        return dd_format("%s: it may be an older version of a row that cannot be inserted", label);
    const struct constraint *blamed = &chapter_of(planned)->constraints.each[planned->blamed];
    switch (planned->refusal) {
    case REFUSED_TAKEN:
        return dd_format("%s: another row keeps its value in the unique index %s", label,
                         blamed->name);
    case REFUSED_CONFLICT:
        return dd_format("%s: it conflicts with a row that stays, under %s", label, blamed->name);
    case REFUSED_ORPHAN:
        return dd_format("%s: %s would have no parent for it (%s)", label, blamed->searched,
                         blamed->name);
    case REFUSED_PARENT:
        return dd_format("%s: rows of %s would still refer to it (%s)", label, blamed->owner,
                         blamed->name);
    default:
        return dd_format("%s: it is part of a cycle, and the target cannot hold off %s", label,
                         blamed->name);
    }
}

static void hold(struct printing *printing, const struct planned *planned,
                 const struct constraint *key)
{
    if (key->flag)
        return;
    printing->unchecked[planned->knot] = true;
    dd_json_set(printing->held, key->held, json_true());
    dd_json_set(printing->locked, key->searched, json_true());
    dd_json_set(printing->locked, chapter_of(planned)->title, json_true());
}

/* Notes what one change of the plan asks of the head of the script, or why it was refused. */
static int take_stock(struct printing *printing, uint32_t change, struct dd_error *err)
{
    const struct planned *planned = &printing->script->plan.changes[change];
    struct chapter *chapter = chapter_of(planned);
    const struct constraints *constraints = &chapter->constraints;
    if (planned->refusal == REFUSED_SILENTLY)
        return 0;
    struct order order;
    json_auto_t *pieces = load_order(printing->script, change, &order, err);
    if (!pieces)
        return -1;
    if (planned->refusal) {
        dd_auto_free char *why = word_refusal(planned, dd_json_text(pieces, "label"));
        return script_refuse(printing->script, chapter, why, 1, err);
    }
    printing->keys++;
    for (uint32_t i = 0; i < planned->tie_count; i++)
        if (order.ties[i].holds)
            hold(printing, planned, &constraints->each[order.ties[i].constraint]);
    dd_json_each(json_object_get(pieces, "edits"), edit) {
        printing->rows += dd_json_integer(edit, "rows", 0);
        if (!order_displaces(&order, edit_at)) {
            chapter->verbs |= 1U << dd_json_integer(edit, "kind", 0);
            continue;
        }
        chapter->verbs |= 1U << EDIT_DELETE | 1U << EDIT_INSERT;
        for (size_t i = 0; i < constraints->count; i++)
            if (constraints->each[i].kind == CONSTRAINT_CHILDREN)
                hold(printing, planned, &constraints->each[i]);
    }
    return 0;
}

static bool is_printed(const struct chapter *chapter, enum edit_kind kind)
{
    return !chapter->table.dropped && !(kind == EDIT_DELETE && chapter->table.withholds_deletes);
}

static int print_refusals(struct printing *printing, struct chapter *chapter, struct dd_error *err)
{
    struct script *script = printing->script;
    const int64_t withheld =
        chapter->table.withholds_deletes ? chapter->untied[EDIT_DELETE].keys : 0;
    if (withheld && script_refuse(script, chapter,
                                  "the extra rows, which may be older versions of those that "
                                  "cannot be inserted",
                                  withheld, err))
        return -1;
    if (chapter->left_out && script_refuse(script, chapter,
                                           "more rows than can be put in order at once; apply "
                                           "this script and write another",
                                           chapter->left_out, err))
        return -1;
    if (!chapter->refusals.keys)
        return 0;
    dd_auto_free char *heading = dd_format("In %s:", chapter->title);
    script_add_comment(&printing->pending, script->dialect, heading);
    return print_section(printing, &chapter->refusals, err);
}

static void join_keys(struct dd_buf *out, json_t *object, const char *separator)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        dd_buf_separate(out, separator);
        dd_buf_add(out, json_object_iter_key(at));
    }
}

static void add_written(struct dd_buf *list, const struct chapter *chapter)
{
    dd_auto_buf verbs = {0};
    for (enum edit_kind kind = 0; kind < EDIT_KINDS; kind++)
        if (chapter->verbs >> kind & 1)
            dd_buf_add_char(&verbs, edit_letters[kind]);
    size_t known = 0;
    for (size_t i = 0; i < chapter->constraints.count; i++)
        known += chapter->constraints.each[i].kind == CONSTRAINT_CHILDREN;
    dd_buf_separate(list, "\n    UNION ALL ");
    dd_buf_addf(list, "%s, '%s' AS events, %zu AS known, %d AS hidden", chapter->listed, verbs.data,
                known, chapter->constraints.hides_triggers);
}

static void print_head(struct printing *printing)
{
    const struct script *script = printing->script;
    struct dd_buf *out = &printing->pending;
    dd_auto_free char *where = dd_format(
        "Run this on %s. It is one transaction, and skips any row that is no longer as it was seen.",
        script->label);
    script_add_comment(out, script->dialect, where);
    dd_auto_buf written = {0};
    dd_auto_buf triggered = {0};
    for (const struct chapter *chapter = script->chapters; chapter; chapter = chapter->next) {
        if (chapter->table.dropped || !chapter->verbs)
            continue;
        add_written(&written, chapter);
        if (chapter->verbs & chapter->constraints.triggered)
            add_written(&triggered, chapter);
        if (!chapter->unwritten)
            continue;
        dd_auto_free char *unwritten = dd_format(
            "These columns of %s are left out, so an inserted row gets their defaults: %s",
            chapter->title, chapter->unwritten);
        script_add_comment(out, script->dialect, unwritten);
    }
    dd_auto_buf held = {0};
    dd_auto_buf locked = {0};
    join_keys(&held, printing->held, "\n    UNION ALL ");
    join_keys(&locked, printing->locked, ", ");
    order_add_phrase(out, script->dialect, DD_SQL_BEGIN, NULL, NULL);
    order_add_phrase(out, script->dialect, DD_SQL_HOLD_KEYS, held.data, locked.data);
    order_add_phrase(out, script->dialect, DD_SQL_HOLD_TRIGGERS, triggered.data, NULL);
    order_add_phrase(out, script->dialect, DD_SQL_VERIFY, written.data, NULL);
    dd_buf_add_char(out, '\n');
}

static int print_untied(struct printing *printing, enum edit_kind kind, struct dd_error *err)
{
    for (const struct chapter *each = printing->script->chapters; each; each = each->next)
        if (is_printed(each, kind) && print_section(printing, &each->untied[kind], err))
            return -1;
    return 0;
}

static int print_knot(struct printing *printing, const uint32_t *members, uint32_t count,
                      struct dd_error *err)
{
    const struct script *script = printing->script;
    struct dd_buf *out = &printing->pending;
    const bool unchecked = printing->unchecked[script->plan.changes[*members].knot];
    if (count > 1)
        dd_buf_addf(out, "-- The rows of these %" PRIu32 " keys need each other.\n", count);
    if (unchecked)
        order_add_phrase(out, script->dialect, DD_SQL_UNCHECKED, NULL, NULL);
    for (enum stage stage = 0; stage < (count > 1 ? STAGES : 1); stage++) {
        for (uint32_t i = 0; i < count; i++) {
            struct order order;
            json_auto_t *pieces = load_order(script, members[i], &order, err);
            if (!pieces)
                return -1;
            if (count > 1)
                order_add_stage(out, &order, stage, i == 0);
            else
                order_add_alone(out, &order);
            if (flush(printing, WRITE_BYTES, err))
                return -1;
        }
    }
    if (unchecked)
        order_add_phrase(out, script->dialect, DD_SQL_CHECKED, NULL, NULL);
    return 0;
}

static int print_plan(struct printing *printing, struct dd_error *err)
{
    const struct plan *plan = &printing->script->plan;
    for (uint32_t first = 0, end = 0; first < plan->order_count; first = end) {
        const uint32_t knot = plan->changes[plan->order[first]].knot;
        while (end < plan->order_count && plan->changes[plan->order[end]].knot == knot)
            end++;
        if (print_knot(printing, plan->order + first, end - first, err))
            return -1;
    }
    return 0;
}

static void print_foot(struct printing *printing)
{
    const struct script *script = printing->script;
    dd_auto_buf advances = {0};
    const char *name = NULL;
    json_t *counter = NULL;
    json_object_foreach(script->counters, name, counter) {
        dd_auto_free char *past = dd_format("%" PRId64, dd_json_integer(counter, "past", 0));
        dd_auto_free char *sql = dd_sql(script->dialect, DD_SQL_ADVANCE, NULL, name,
                                        dd_json_text(counter, "literal"), past);
        dd_buf_addf(&advances, "%s\n", sql);
    }
    dd_auto_free char *rows = dd_format("%" PRId64, printing->rows);
    dd_buf_add_char(&printing->pending, '\n');
    order_add_phrase(&printing->pending, script->dialect, DD_SQL_COMMIT, rows,
                     dd_buf_text(&advances));
}

int script_print(struct script *script, int64_t *repaired, int64_t *refused, struct dd_error *err)
{
    struct printing printing DD_CLEANUP(printing_free) = {
        .script = script,
        .held = json_object(),
        .locked = json_object(),
        .unchecked = dd_alloc(script->plan.change_count + 1, sizeof(bool)),
    };
    plan_make(&script->plan);
    for (uint32_t i = 0; i < script->plan.change_count; i++)
        if (take_stock(&printing, i, err))
            return -1;
    for (struct chapter *chapter = script->chapters; chapter; chapter = chapter->next) {
        if (print_refusals(&printing, chapter, err))
            return -1;
        *refused += chapter->refusals.keys;
        for (enum edit_kind kind = 0; kind < EDIT_KINDS; kind++) {
            printing.keys += is_printed(chapter, kind) ? chapter->untied[kind].keys : 0;
            printing.rows += is_printed(chapter, kind) ? chapter->untied[kind].rows : 0;
        }
    }
    *repaired = printing.keys;
    if (!printing.keys && !script->counters)
        return flush(&printing, 0, err);

    print_head(&printing);
    if (print_untied(&printing, EDIT_DELETE, err) || print_untied(&printing, EDIT_UPDATE, err) ||
        print_plan(&printing, err) || print_untied(&printing, EDIT_INSERT, err))
        return -1;
    print_foot(&printing);
    return flush(&printing, 0, err);
}

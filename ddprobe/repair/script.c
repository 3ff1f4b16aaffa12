/*
 * Everything waits in a file until the last table is done, so that a run which fails half way
 * prints no statement. A change that no constraint binds is worded at once, and takes no memory.
 * Any other leaves its pieces in the file, and its ties in the plan.
 */
#include "ddprobe/repair/script.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "ddprobe/repair/orders.h"
#include "ddprobe/repair/statements.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    SECTION_BYTES = 65536
};

static struct script *lock(struct script *script)
{
    (void)pthread_mutex_lock(&script->lock);
    return script;
}

static void unlock(struct script **script)
{
    (void)pthread_mutex_unlock(&(*script)->lock);
}

#define LOCKED(script)                                                                             \
    struct script *locked DD_CLEANUP(unlock) __attribute__((unused)) = lock(script)

struct chapter *script_new_chapter(struct script *script, const struct dd_table *table)
{
    struct chapter *chapter = dd_alloc(1, sizeof *chapter);
    chapter->title = dd_strdup(table->sql);
    chapter->schema = table->found_in ? dd_strdup(table->found_in) : NULL;
    chapter->name = dd_strdup(table->name);
    LOCKED(script);
    if (script->last)
        script->last->next = chapter;
    else
        script->chapters = chapter;
    return script->last = chapter;
}

bool script_takes_target(struct script *script, const struct dd_session *session)
{
    LOCKED(script);
    if (!script->dialect) {
        script->dialect = session->dialect;
        script->settings = json_deep_copy(session->settings);
        script->label = dd_strdup(session->label);
    }
    return json_equal(script->settings, session->settings);
}

static int put(struct script *script, const struct dd_buf *bytes, struct dd_buf *blocks,
               struct dd_error *err)
{
    struct spool_block block;
    if (!script->file)
        script->file = spool_new(1);
    if (spool_put(script->file, bytes->data, bytes->length, &block, err))
        return -1;
    dd_buf_add_bytes(blocks, &block, sizeof block);
    return 0;
}

/* Moves the section's text to the file, if there is more of it than `limit`. */
static int spill(struct script *script, struct section *section, size_t limit, struct dd_error *err)
{
    if (section->recent.length <= limit)
        return 0;
    LOCKED(script);
    const int failed = put(script, &section->recent, &section->blocks, err);
    dd_buf_free(&section->recent);
    return failed;
}

void script_add_comment(struct dd_buf *out, const struct dd_dialect *dialect, const char *text)
{
    dd_auto_buf printable = {0};
    dd_text_printable(&printable, text);
    dd_buf_add(out, "-- ");
    for (const char *at = dd_buf_text(&printable); *at; at++) {
        if (dialect && client_reads_mark(dialect, at))
            dd_buf_addf(out, "\\x%02x", (unsigned)*at);
        else
            dd_buf_add_char(out, *at);
    }
    dd_buf_add_char(out, '\n');
}

int script_refuse(struct script *script, struct chapter *chapter, const char *why, int64_t keys,
                  struct dd_error *err)
{
    dd_auto_free char *text = dd_format("NOT REPAIRED: %s", why);
    script_add_comment(&chapter->refusals.recent, script->dialect, text);
    chapter->refusals.keys += keys;
    return spill(script, &chapter->refusals, SECTION_BYTES, err);
}

static bool is_beyond(int64_t value, const json_t *mark, bool descends)
{
    return !mark ||
           (descends ? value < json_integer_value(mark) : value > json_integer_value(mark));
}

void script_advance(struct script *script, const struct dd_session *session, const char *counter,
                    int64_t past, bool descends)
{
    if (!dd_sql_has(session->dialect, DD_SQL_ADVANCE, NULL))
        return;
    dd_auto_free char *literal = dd_sql_text(session, counter);
    LOCKED(script);
    if (!script->counters)
        script->counters = json_object();
    if (is_beyond(past, json_object_get(json_object_get(script->counters, counter), "past"),
                  descends))
        dd_json_set(
            script->counters, counter,
            json_pack("{s:o,s:I}", "literal", dd_json_string(literal), "past", (json_int_t)past));
}

/* The whole part of the number in a constant, which may be quoted or cast. */
static bool read_number(const char *constant, int64_t *value)
{
    const char *number = constant + strcspn(constant, "-0123456789");
    dd_auto_free char *whole = dd_strndup(number, strspn(number, "-0123456789"));
    return dd_text_integer(whole, value);
}

/* A counter that is known to be ahead is left alone, since moving it takes a privilege. */
static void advance_counters(struct script *script, const struct change *change)
{
    dd_json_each(change->subject->constraints->counters, counter) {
        const char *column = dd_json_text(counter, "column");
        const bool descends = dd_json_flag(counter, "descends");
        for (const struct edit *edit = change->edits; edit < change->edits + change->edit_count;
             edit++) {
            const char *written = dd_json_text(edit->values[AFTER], column);
            int64_t value = 0;
            if (written && !dd_text_is(written, dd_json_text(edit->values[BEFORE], column)) &&
                read_number(written, &value) &&
                is_beyond(value, json_object_get(counter, "last"), descends))
                script_advance(script, change->subject->target, dd_json_text(counter, "name"),
                               value, descends);
        }
    }
}

/* An update may be displaced if it makes room for another, and must be if it has no head. */
static void allow_displacing(struct script *script, struct change *change)
{
    struct tie *ties = (struct tie *)(void *)change->ties.data;
    const size_t tie_count = change->ties.length / sizeof *ties;
    for (size_t i = 0; i < change->edit_count; i++) {
        struct edit *edit = &change->edits[i];
        const bool must = !dd_json_text(edit->sql, "head");
        bool may = false;
        for (size_t t = 0; t < tie_count && edit->kind == EDIT_UPDATE; t++)
            may |= ties[t].edit == i && ties[t].role == ROLE_GIVES &&
                   (ties[t].kind == TIE_UNIQUE || ties[t].kind == TIE_EXCLUSION);
        if (!may && !must)
            continue;
        dd_auto_free char *prefix =
            dd_format("dd_%" PRIu64, __atomic_add_fetch(&script->serial, 1, __ATOMIC_RELAXED));
        const bool can = edit_allow_displacing(edit, change->subject, prefix);
        if (must && !can)
            change_refuse(change, "an identity column cannot be updated");
        for (size_t t = 0; t < tie_count; t++)
            ties[t].can_displace |= can && ties[t].edit == i;
    }
}

static int add_to_plan(struct script *script, struct chapter *chapter, const struct change *change,
                       const json_t *pieces, struct dd_error *err)
{
    dd_auto_buf text = {0};
    dd_json_dump(&text, pieces, 0);
    const json_t *first = change->edits->sql;
    dd_auto_free char *what = dd_format("%s%s", dd_json_text_or(first, "head", chapter->title),
                                        dd_json_text_or(first, "match", ""));
    const struct planned planned = {
        .table = &chapter->table,
        .digest = XXH3_64bits(what, strlen(what)),
        .kind = change->edits[change->edit_count - 1].kind,
        .has_several = change->edit_count > 1,
    };
    LOCKED(script);
    if (plan_is_full(&script->plan)) {
        chapter->left_out++;
        chapter->table.withholds_deletes |= chapter->table.keyless;
        return 0;
    }
    if (put(script, &text, &script->pieces, err))
        return -1;
    plan_add(&script->plan, planned, (const struct tie *)(const void *)change->ties.data,
             change->ties.length / sizeof(struct tie));
    return 0;
}

int script_add(struct script *script, struct chapter *chapter, struct change *change,
               struct dd_error *err)
{
    if (!change->refusal)
        allow_displacing(script, change);
    if (change->refusal) {
        dd_auto_free char *why = dd_format("%s: %s", change->label, change->refusal);
        chapter->table.withholds_deletes |= chapter->table.keyless && change->is_missing;
        return script_refuse(script, chapter, why, 1, err);
    }
    advance_counters(script, change);
    json_auto_t *pieces = json_pack("{s:o,s:[],s:O*}", "label", dd_json_string(change->label),
                                    "edits", "guards", change->guards);
    const struct order order = {script->dialect, pieces, NULL};
    bool is_tied = change->ties.length > 0;
    for (size_t i = 0; i < change->edit_count; i++) {
        dd_json_append(json_object_get(pieces, "edits"), json_incref(change->edits[i].sql));
        is_tied = is_tied || order_displaces(&order, i);
    }
    if (is_tied)
        return add_to_plan(script, chapter, change, pieces, err);

    struct section *section = &chapter->untied[change->edits[change->edit_count - 1].kind];
    order_add_alone(&section->recent, &order);
    section->keys++;
    for (size_t i = 0; i < change->edit_count; i++) {
        section->rows += change->edits[i].rows;
        chapter->verbs |= 1U << change->edits[i].kind;
    }
    return spill(script, section, SECTION_BYTES, err);
}

int script_end_chapter(struct script *script, struct chapter *chapter, struct dd_error *err)
{
    for (enum edit_kind kind = 0; kind < EDIT_KINDS; kind++)
        if (spill(script, &chapter->untied[kind], 0, err))
            return -1;
    return spill(script, &chapter->refusals, 0, err);
}

static void section_free(struct section *section)
{
    dd_buf_free(&section->recent);
    dd_buf_free(&section->blocks);
}

void script_free(struct script *script)
{
    while (script->chapters) {
        struct chapter *chapter = script->chapters;
        script->chapters = chapter->next;
        free(chapter->title);
        free(chapter->schema);
        free(chapter->name);
        free(chapter->listed);
        free(chapter->unwritten);
        constraints_free(&chapter->constraints);
        for (enum edit_kind kind = 0; kind < EDIT_KINDS; kind++)
            section_free(&chapter->untied[kind]);
        section_free(&chapter->refusals);
        free(chapter);
    }
    spool_free(&script->file);
    json_decref(script->settings);
    free(script->label);
    plan_free(&script->plan);
    dd_buf_free(&script->pieces);
    json_decref(script->counters);
}

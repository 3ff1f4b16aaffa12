/*
 * The search names the keys that are drift. Its values are canonical, and so may have lost digits,
 * padding or a zone; therefore those keys' rows are read once more, as they are stored. A key whose
 * rows are by then no longer what the search judged is left alone, since it may now be mere lag.
 * For each other key, steps.c decides what to do and statements.c words it. The changes are then
 * put to the target's constraints, a batch at a time.
 */
#include "ddprobe/repair/drift.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "ddprobe/columns/value.h"
#include "ddprobe/repair/partners.h"
#include "ddprobe/repair/steps.h"
#include "ddprobe/repair/survey.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    KEY_DISPLAY_BYTES = 200
};

/* What the search last saw of a key. */
struct judged {
    enum finding finding;
    int64_t rows[DD_SIDES];
    uint64_t digest[DD_SIDES]; /* of one of those rows, or 0 */
};

static uint64_t digest_of(const char *const *wires, size_t count)
{
    dd_auto_buf joined = {0};
    key_join(&joined, wires, count);
    return XXH3_64bits(joined.data, joined.length) | 1;
}

static int hear(void *context, const struct difference *difference, struct dd_error *err)
{
    struct drift *drift = context;
    if (!finding_is_drift(difference->finding))
        return 0;
    struct judged judged;
    memset(&judged, 0, sizeof judged); /* the padding is spooled too */
    judged.finding = difference->finding;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        judged.rows[side] = difference->version[side].rows;
        if (difference->values[side])
            judged.digest[side] =
                digest_of(difference->values[side], difference->pairing->compared_count);
    }
    drift->has_missing |= judged.finding == FOUND_MISSING;
    drift->has_extra |= judged.finding == FOUND_EXTRA;
    drift->digest += digest_of(&difference->key, 1) * (judged.finding + 1);
    return noted_keys_add(&drift->keys, difference->key, &judged, sizeof judged, err);
}

struct listener drift_listener(struct drift *drift)
{
    return (struct listener){.hear = hear, .context = drift, .values = true, .whole_values = true};
}

void drift_free(struct drift *drift)
{
    noted_keys_free(&drift->keys);
    *drift = (struct drift){0};
}

static bool is_as_judged(const struct key_rows *rows, const struct judged *judged,
                         enum dd_side side, size_t compared_count)
{
    int64_t visible = 0;
    bool found = !judged->digest[side];
    for (size_t i = 0; i < rows->count[side]; i++) {
        const struct stored_row *row = &rows->rows[side][i];
        if (row->hidden)
            continue;
        visible += row->copies;
        found = found ||
                digest_of((const char *const *)row->wires, compared_count) == judged->digest[side];
    }
    return found && visible == judged->rows[side];
}

struct writing {
    struct script *script;
    struct chapter *chapter;
    struct subject subject;
    struct partners *partners; /* may be NULL */

    struct change batch[SURVEY_ROWS];
    size_t batch_count, batch_bytes;
};

static void writing_free(struct writing *writing)
{
    while (writing->batch_count)
        change_free(&writing->batch[--writing->batch_count]);
    partners_free(&writing->partners);
    subject_free(&writing->subject);
}

static int finish_batch(struct writing *writing, struct dd_error *err)
{
    if (writing->batch_count && survey_changes(writing->batch, writing->batch_count, err))
        return -1;
    for (size_t i = 0; i < writing->batch_count; i++)
        if (script_add(writing->script, writing->chapter, &writing->batch[i], err))
            return -1;
    while (writing->batch_count)
        change_free(&writing->batch[--writing->batch_count]);
    writing->batch_bytes = 0;
    return 0;
}

static struct change *start_change(struct writing *writing, const char *key, enum finding finding)
{
    const struct pairing *pairing = writing->subject.scope->pairing;
    dd_auto_free const char **parts = (const char **)dd_alloc(pairing->key_count, sizeof *parts);
    dd_auto_buf storage = {0};
    struct dd_buf label = {0};
    (void)key_split(key, &storage, parts, pairing->key_count);
    dd_buf_addf(&label, "%s ", finding_names[finding]);
    for (size_t i = 0; i < pairing->key_count; i++) {
        json_auto_t *part = value_display(&pairing->pairs[i].rule, parts[i], KEY_DISPLAY_BYTES);
        dd_buf_add(&label, i ? ", " : "");
        dd_json_dump(&label, part, 0);
    }
    struct change *change = &writing->batch[writing->batch_count++];
    *change = (struct change){
        .subject = &writing->subject,
        .label = dd_buf_detach(&label),
        .is_missing = finding == FOUND_MISSING,
    };
    return change;
}

static int end_change(struct writing *writing, struct change *change, struct dd_error *err)
{
    if (!change->edit_count)
        change_refuse(change, "its rows now agree");
    for (size_t i = 0; i < change->edit_count; i++) {
        const struct edit *edit = &change->edits[i];
        if (writing->chapter->constraints.barred[edit->kind])
            change_refuse(change, "%s", writing->chapter->constraints.barred[edit->kind]);
        writing->batch_bytes += strlen(dd_json_text_or(edit->sql, "head", "")) +
                                strlen(dd_json_text_or(edit->sql, "match", ""));
    }
    const bool is_full = writing->batch_count == SURVEY_ROWS || writing->batch_bytes > SURVEY_BYTES;
    return is_full ? finish_batch(writing, err) : 0;
}

/* Takes a row that has found its partner, or that has none. */
static int write_loner(void *context, const struct key_rows *rows, struct dd_error *err)
{
    struct writing *writing = context;
    const struct stored_row *source = rows->rows[DD_SOURCE];
    const struct stored_row *target = rows->rows[DD_TARGET];
    struct change *change = NULL;
    if (source && target) {
        change = start_change(writing, rows->key, FOUND_CHANGED);
        (void)change_update(change, target, source, target->copies);
    } else {
        change = start_change(writing, rows->key, source ? FOUND_MISSING : FOUND_EXTRA);
        (void)steps_write(change, rows);
    }
    return end_change(writing, change, err);
}

static int write_key(void *context, const struct key_rows *rows, struct dd_error *err)
{
    struct writing *writing = context;
    struct judged judged;
    memcpy(&judged, rows->note, sizeof judged);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        if (!is_as_judged(rows, &judged, side, writing->subject.scope->pairing->compared_count)) {
            struct change *change = start_change(writing, rows->key, judged.finding);
            change_refuse(change, "the %s's row changed while it was being read",
                          dd_side_names[side]);
            return end_change(writing, change, err);
        }
    }
    const int kept = writing->partners ? partners_add(writing->partners, rows, err) : 0;
    if (kept)
        return kept < 0 ? -1 : 0;
    struct change *change = start_change(writing, rows->key, judged.finding);
    (void)steps_write(change, rows);
    return end_change(writing, change, err);
}

static void describe_table(struct chapter *chapter, const struct subject *subject)
{
    const struct dd_table *table = &subject->tables[DD_TARGET];
    dd_auto_free char *quoted = dd_sql_text(subject->target, table->sql);
    dd_auto_free char *schema =
        table->schema ? dd_sql_text(subject->target, table->schema) : dd_strdup("NULL");
    dd_auto_free char *name = dd_sql_text(subject->target, table->name);
    chapter->listed =
        dd_format("SELECT %s AS quoted, %s AS place, %s AS name", quoted, schema, name);
    chapter->unwritten = subject->unwritten.length ? dd_strdup(subject->unwritten.data) : NULL;
    chapter->table.keyless = subject->scope->pairing->key_is_row;
}

int drift_write(struct script *script, struct chapter *chapter, const struct reader *reader,
                const struct drift *drift, const json_t *excluded, struct dd_error *err)
{
    struct writing writing DD_CLEANUP(writing_free) = {.script = script, .chapter = chapter};
    if (subject_make(&writing.subject, reader, &chapter->constraints, excluded, err))
        return -1;
    if (writing.subject.refusal)
        return script_refuse(script, chapter, writing.subject.refusal, drift->keys.count, err);
    if (!script_takes_target(script, writing.subject.target))
        return script_refuse(script, chapter,
                             "this table is in another target, which needs a run of its own",
                             drift->keys.count, err);
    describe_table(chapter, &writing.subject);
    if (drift->has_missing && drift->has_extra)
        writing.partners = partners_new(&writing.subject, reader->connections);

    if (reread_keys(&writing.subject, reader, &drift->keys, write_key, &writing, err) ||
        (writing.partners && partners_each(writing.partners, write_loner, &writing, err)))
        return -1;
    return finish_batch(&writing, err);
}

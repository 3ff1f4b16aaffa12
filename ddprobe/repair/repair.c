/*
 * The search names the keys that are drift. Its values are canonical, and so may have lost digits,
 * padding or a zone; therefore those keys' rows are read once more, as they are stored. A key whose
 * rows are by then no longer what the search judged is left alone, since it may now be mere lag.
 * For each other key, steps.c decides what to do and statements.c words it. A key gets all of its
 * statements or none.
 *
 * The script waits in a spool until the result is printed, so that a run which fails half way
 * prints no statement.
 */
#include "ddprobe/repair/repair.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "ddprobe/columns/value.h"
#include "ddprobe/output/result.h"
#include "ddprobe/repair/steps.h"
#include "ddprobe/scan/spool.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"

/* The script's bins, after one for each kind of statement. */
enum {
    BIN_HEAD = STATEMENT_KINDS,
    BIN_REFUSALS,
    BIN_COUNT,
};

enum {
    KEY_DISPLAY_BYTES = 200,
    WRITE_BYTES = 65536,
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
    struct repair *repair = context;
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
    return noted_keys_add(&repair->keys, difference->key, &judged, sizeof judged, err);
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

static int add_comment(struct repair *repair, size_t bin, const char *text, struct dd_error *err)
{
    dd_auto_buf line = {0};
    dd_buf_add(&line, "-- ");
    dd_text_printable(&line, text);
    dd_buf_add_char(&line, '\n');
    return spool_add(repair->script, bin, line.data, line.length, err);
}

struct writing {
    struct repair *repair;
    const struct subject *subject;
    int64_t deleted; /* keys */
};

static int list_refusal(const struct writing *writing, const char *key, enum finding finding,
                        const char *why, struct dd_error *err)
{
    const struct pairing *pairing = writing->subject->scope->pairing;
    dd_auto_free const char **parts = (const char **)dd_alloc(pairing->key_count, sizeof *parts);
    dd_auto_buf storage = {0};
    dd_auto_buf text = {0};
    (void)key_split(key, &storage, parts, pairing->key_count);
    dd_buf_addf(&text, "NOT REPAIRED: %s ", finding_names[finding]);
    for (size_t i = 0; i < pairing->key_count; i++) {
        json_auto_t *part = value_display(&pairing->pairs[i].rule, parts[i], KEY_DISPLAY_BYTES);
        dd_buf_add(&text, i ? ", " : "");
        dd_json_dump(&text, part, 0);
    }
    dd_buf_addf(&text, ": %s", why);
    writing->repair->refused++;
    /* Without a key, an extra row may be the old version of the missing one, and all that is left.
     */
    writing->repair->withholds_deletes |= pairing->key_is_row && finding == FOUND_MISSING;
    return add_comment(writing->repair, BIN_REFUSALS, text.data, err);
}

static int repair_key(void *context, const struct key_rows *rows, struct dd_error *err)
{
    struct writing *writing = context;
    struct script script DD_CLEANUP(script_free) = {.subject = writing->subject};
    struct judged judged;
    memcpy(&judged, rows->note, sizeof judged);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (!is_as_judged(rows, &judged, side, writing->subject->scope->pairing->compared_count))
            script_refuse(&script, "the %s's row changed while it was being read",
                          dd_side_names[side]);
    if (script.refusal || steps_write(&script, rows))
        return list_refusal(writing, rows->key, judged.finding, script.refusal, err);

    writing->repair->repaired++;
    writing->deleted += script.sql[STATEMENT_DELETE].length > 0;
    for (size_t kind = 0; kind < STATEMENT_KINDS; kind++)
        if (script.sql[kind].length &&
            spool_add(writing->repair->script, kind, script.sql[kind].data, script.sql[kind].length,
                      err))
            return -1;
    return 0;
}

static int write_head(struct repair *repair, const struct subject *subject, struct dd_error *err)
{
    dd_auto_free char *where =
        dd_format("Run this on %s. Each statement acts only on a row that is still as it was seen.",
                  subject->target->label);
    dd_auto_free char *unwritten =
        dd_format("These columns are left out, so an inserted row gets their defaults: %s",
                  dd_buf_text(&subject->unwritten));
    dd_auto_free char *preamble = dd_sql(subject->target->dialect, DD_SQL_PREAMBLE, NULL, NULL);
    dd_auto_free char *line = dd_format("%s\n", preamble ? preamble : "");
    if (add_comment(repair, BIN_HEAD, where, err) ||
        (subject->unwritten.length && add_comment(repair, BIN_HEAD, unwritten, err)))
        return -1;
    return spool_add(repair->script, BIN_HEAD, line, strlen(line), err);
}

static int write_script(struct repair *repair, const struct subject *subject,
                        const struct reader *reader, struct dd_error *err)
{
    if (subject->refusal) {
        dd_auto_free char *text = dd_format("NOT REPAIRED: %s", subject->refusal);
        repair->refused = repair->keys.count;
        return add_comment(repair, BIN_REFUSALS, text, err);
    }
    struct writing writing = {.repair = repair, .subject = subject};
    if (write_head(repair, subject, err) ||
        reread_keys(subject, reader, &repair->keys, repair_key, &writing, err))
        return -1;
    if (!repair->withholds_deletes || !writing.deleted)
        return 0;
    repair->repaired -= writing.deleted;
    repair->refused += writing.deleted;
    return add_comment(
        repair, BIN_REFUSALS,
        "NOT REPAIRED: the extra rows, which may be older versions of those that cannot be inserted",
        err);
}

static int finish(void *context, const struct reader *reader, struct dd_error *err)
{
    struct repair *repair = context;
    if (!repair->keys.count)
        return 0;
    struct subject subject DD_CLEANUP(subject_free) = {0};
    repair->script = spool_new(BIN_COUNT);
    if (subject_make(&subject, reader, repair->excluded, err) == 0 &&
        write_script(repair, &subject, reader, err) == 0)
        return 0;
    spool_free(&repair->script);
    repair->repaired = repair->refused = 0;
    return -1;
}

struct listener repair_listener(struct repair *repair)
{
    return (struct listener){
        .hear = hear, .finish = finish, .context = repair, .values = true, .whole_values = true};
}

/* Values hold no control characters, but a table's or a column's name may. */
static void add_for_terminal(struct dd_buf *out, const char *text, size_t length)
{
    dd_auto_free char *lines = dd_strndup(text, length);
    char *rest = lines;
    while (rest) {
        dd_text_printable(out, strsep(&rest, "\n"));
        dd_buf_add(out, rest ? "\n" : "");
    }
}

static int write_some(void *context, const char *text, size_t length, struct dd_error *err)
{
    (void)err;
    struct dd_buf *pending = context;
    if (isatty(STDOUT_FILENO))
        add_for_terminal(pending, text, length);
    else
        dd_buf_add_bytes(pending, text, length);
    if (pending->length >= WRITE_BYTES) {
        dd_write(pending->data, pending->length);
        dd_buf_truncate(pending, 0);
    }
    return 0;
}

static int print_script(const struct repair *repair, struct dd_error *err)
{
    static const size_t order[] = {BIN_REFUSALS, BIN_HEAD, STATEMENT_DELETE, STATEMENT_UPDATE,
                                   STATEMENT_INSERT};
    dd_auto_buf pending = {0};
    for (size_t i = 0; repair->script && i < DD_COUNT(order); i++) {
        const size_t bin = order[i];
        if ((bin != BIN_REFUSALS && !repair->repaired) ||
            (bin == STATEMENT_DELETE && repair->withholds_deletes))
            continue;
        if (spool_each(repair->script, bin, write_some, &pending, err))
            return -1;
    }
    dd_write(dd_buf_text(&pending), pending.length);
    return 0;
}

/* The script may go straight into a client, so what it leaves undone is said on the terminal too.
 */
static void say_undone(const json_t *result, const char *what)
{
    dd_auto_buf line = {0};
    dd_buf_add(&line, "-- ");
    dd_text_printable(&line, what);
    dd_buf_add_char(&line, '\n');
    dd_write(line.data, line.length);
    if (!isatty(STDOUT_FILENO))
        dd_say("%s: %s", dd_json_text(result, "check"), what);
}

int repair_print(const struct repair *repair, const json_t *result, struct dd_error *err)
{
    if (print_script(repair, err))
        return -1;
    if (dd_json_flag(json_object_get(result, "rows"), "truncated"))
        say_undone(result,
                   "--limit cut this repair short; apply it and run again, or use --limit 0");
    if (!repair->refused && (dd_status_of(result) == DD_PASS || result_is_all_rows(result)))
        return 0;
    dd_exit_raise(DD_EXIT_ERROR);
    dd_auto_free char *what =
        repair->refused ? dd_format("%" PRId64 " of %" PRId64
                                    " differences cannot be repaired; see NOT REPAIRED in the SQL",
                                    repair->refused, repair->refused + repair->repaired)
                        : dd_format("the SQL does not repair this: %s",
                                    dd_json_text_or(result, "reason", "it was not compared"));
    say_undone(result, what);
    return 0;
}

void repair_free(struct repair *repair)
{
    noted_keys_free(&repair->keys);
    spool_free(&repair->script);
}

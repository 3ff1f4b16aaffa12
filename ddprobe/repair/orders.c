/*
 * A lone statement carries its own tests. Statements that stand or fall together cannot, since the
 * first would change what the second tests. Their tests all come first and set the variable dd_go,
 * on which each of them then depends. So it is too where the target does not tell a script how many
 * rows a statement changed.
 */
#include "ddprobe/repair/orders.h"

#include <inttypes.h>

#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"

static const char and[] = "\n  AND ";

void order_add_phrase(struct dd_buf *out, const struct dd_dialect *dialect, enum dd_phrase phrase,
                      const char *first, const char *second)
{
    dd_auto_free char *sql = dd_sql(dialect, phrase, NULL, first, second);
    if (!sql)
        return;
    dd_buf_add(out, sql);
    if (out->data[out->length - 1] != '\n')
        dd_buf_add_char(out, '\n');
}

static void add_test(struct dd_buf *tests, const char *rows, int64_t expected)
{
    if (expected == EXPECTS_NOTHING)
        return;
    dd_buf_separate(tests, and);
    if (expected > 0)
        dd_buf_addf(tests, "(SELECT count(*) FROM %s) = %" PRId64, rows, expected);
    else
        dd_buf_addf(tests, "%sEXISTS (SELECT 1 FROM %s)", expected ? "" : "NOT ", rows);
}

static void add_tests(struct dd_buf *tests, const struct order *order, size_t implied)
{
    /* Such a client goes on after an error, even on a new connection and outside the transaction.
     */
    dd_auto_free char *done = dd_sql(order->dialect, DD_SQL_GET, NULL, "dd_done");
    if (dd_sql_has(order->dialect, DD_SQL_NOTICE, NULL)) {
        dd_buf_separate(tests, " AND ");
        dd_buf_addf(tests, "%s IS NOT NULL", done);
    }
    dd_json_each(json_object_get(order->pieces, "edits"), edit)
        dd_json_each(json_object_get(edit, "tests"), test)
            if (test_at >= implied)
                add_test(tests, json_string_value(json_array_get(test, 0)),
                         json_integer_value(json_array_get(test, 1)));
    dd_json_each(json_object_get(order->pieces, "guards"), guard)
        add_test(tests, json_string_value(guard), order->ties[guard_at].stock);
}

bool order_displaces(const struct order *order, size_t edit)
{
    dd_json_each(json_object_get(order->pieces, "guards"), guard)
        if (order->ties[guard_at].edit == edit && order->ties[guard_at].displaces)
            return true;
    return !dd_json_text(json_array_get(json_object_get(order->pieces, "edits"), edit), "head");
}

static void add_statement(struct dd_buf *out, const struct dd_dialect *dialect, const char *head,
                          const char *match, const char *tail)
{
    dd_auto_free char *go = dd_sql(dialect, DD_SQL_GET, NULL, "dd_go");
    dd_buf_add(out, head);
    if (match)
        dd_buf_addf(out, "%s AND ", match);
    dd_buf_addf(out, "%s%s;\n", go, tail);
}

static void add_tally(struct dd_buf *out, const struct dd_dialect *dialect, const json_t *edit)
{
    if (dd_sql_has(dialect, DD_SQL_TALLY, NULL)) {
        order_add_phrase(out, dialect, DD_SQL_TALLY, NULL, NULL);
        return;
    }
    dd_auto_free char *go = dd_sql(dialect, DD_SQL_GET, NULL, "dd_go");
    dd_auto_free char *done = dd_sql(dialect, DD_SQL_GET, NULL, "dd_done");
    dd_auto_free char *sum = dd_format("%s + CASE WHEN %s THEN %" PRId64 " WHEN NOT %s THEN 0 END",
                                       done, go, dd_json_integer(edit, "rows", 0), go);
    order_add_phrase(out, dialect, DD_SQL_SET, "dd_done", sum);
}

void order_add_stage(struct dd_buf *out, const struct order *order, enum stage stage, bool is_first)
{
    const struct dd_dialect *dialect = order->dialect;
    if (stage == STAGE_TEST) {
        dd_auto_buf tests = {0};
        dd_auto_free char *go = dd_sql(dialect, DD_SQL_GET, NULL, "dd_go");
        if (!is_first)
            dd_buf_add(&tests, go);
        add_tests(&tests, order, 0);
        order_add_phrase(out, dialect, DD_SQL_SET, "dd_go", tests.data);
        return;
    }
    dd_json_each(json_object_get(order->pieces, "edits"), edit) {
        const char *match = dd_json_text(edit, "match");
        if (!order_displaces(order, edit_at)) {
            if (stage != STAGE_DELETE + dd_json_integer(edit, "kind", 0))
                continue;
            add_statement(out, dialect, dd_json_text(edit, "head"), match,
                          dd_json_text_or(edit, "tail", ""));
            add_tally(out, dialect, edit);
        } else if (stage == STAGE_KEEP) {
            dd_buf_add(out, dd_json_text(edit, "keep"));
        } else if (stage == STAGE_DELETE) {
            add_statement(out, dialect, dd_json_text(edit, "remove"), match, "");
            /* It counts for nothing, but the script must notice if it fails. */
            order_add_phrase(out, dialect, DD_SQL_NOTICE, NULL, NULL);
        } else if (stage == STAGE_INSERT) {
            add_statement(out, dialect, dd_json_text(edit, "restore"), NULL, "");
            add_tally(out, dialect, edit);
        }
    }
}

void order_add_alone(struct dd_buf *out, const struct order *order)
{
    const json_t *edits = json_object_get(order->pieces, "edits");
    const json_t *edit = json_array_get(edits, 0);
    if (json_array_size(edits) > 1 || order_displaces(order, 0) ||
        !dd_sql_has(order->dialect, DD_SQL_TALLY, NULL)) {
        for (enum stage stage = 0; stage < STAGES; stage++)
            order_add_stage(out, order, stage, true);
        return;
    }
    dd_auto_buf conditions = {0};
    dd_buf_add(&conditions, dd_json_text_or(edit, "match", ""));
    add_tests(&conditions, order, (size_t)dd_json_integer(edit, "implied", 0));
    dd_buf_addf(out, "%s%s%s;\n", dd_json_text(edit, "head"), conditions.data,
                dd_json_text_or(edit, "tail", ""));
    add_tally(out, order->dialect, edit);
}

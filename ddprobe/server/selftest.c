#include "ddprobe/server/selftest.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ddprobe/server/encoding.h"
#include "ddprobe/server/samples.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

static const char no_native_hash[] = "none";

/* A quiz is an array of {rule, sql, answer}; `sql` is null where the dialect lacks a phrase. */
static void add_question(json_t *quiz, const char *rule, char *sql, const char *answer)
{
    dd_json_append(quiz, json_pack("{ssss?ss?}", "rule", rule, "sql", sql, "answer", answer));
    free(sql);
}

/* NULL when the engine has no such type. */
static char *typed_value(const struct dd_session *session, const struct dd_column *column,
                         const char *input)
{
    dd_auto_free char *literal = input ? dd_sql_text(session, input) : dd_strdup("NULL");
    return dd_sql(session->dialect, DD_SQL_SAMPLE, column, literal);
}

static int add_sample(json_t *quiz, const struct dd_session *session, const struct sample *sample,
                      struct dd_error *err)
{
    struct dd_column column = sample->column;
    const struct dd_column *other = sample->other.name ? &sample->other : &sample->column;
    const struct dd_definition options = {
        .float_digits = sample->float_digits,
        .tolerate = {sample->tolerant, sample->tolerant, sample->tolerant},
    };
    struct field field DD_CLEANUP(field_free) = {.side = {{.column = &column}, {.column = other}}};
    dd_auto_free char *value = typed_value(session, &column, sample->input);
    if (!value || !rule_between(&column, other, true, &options, &field.rule))
        return 0;
    column.padded = false; /* the rule is chosen; the constant itself is plain text */

    uint64_t reference = 0;
    if (encoding_reference_hash(field.rule.form, sample->canonical, &reference, err))
        return -1;
    dd_auto_free char *answer = dd_format("%" PRIu64, reference);
    dd_auto_free char *hash = field_bind(&field, DD_SOURCE, session->dialect, value)
                                  ? encoding_hash(&field, 1, DD_SOURCE, false)
                                  : NULL;
    add_question(quiz, sample->rule, dd_sql(session->dialect, DD_SQL_SUM, NULL, hash), answer);
    return 0;
}

/* What buckets, windows and keys are made with. */
static void add_arithmetic(json_t *quiz, const struct dd_session *session)
{
    static const struct dd_column timestamp = {.name = "", .type = DD_TYPE_TIMESTAMP, .scale = 6};
    const struct dd_dialect *dialect = session->dialect;
    dd_auto_free char *time = dd_sql_text(session, "2026-03-29 01:30:00.999999");
    dd_auto_free char *moment = dd_sql(dialect, DD_SQL_MOMENT, &timestamp, time);
    dd_auto_free char *text = dd_sql_text(session, "Z|z");
    dd_auto_free char *hex = dd_sql(dialect, DD_SQL_HEX, NULL, text);
    add_question(quiz, "epoch", dd_sql(dialect, DD_SQL_EPOCH, &timestamp, moment), "1774747800");
    add_question(quiz, "division",
                 dd_sql(dialect, DD_SQL_QUOTIENT, NULL, "(-9007199254740993)", "9007199254740994"),
                 "0");
    add_question(quiz, "hex", dd_sql(dialect, DD_SQL_BYTE_ORDER, NULL, hex), "5a7c7a");
}

/* Its answer is whatever the server says: all that matters is that two servers agree. */
static void add_native_hash(json_t *quiz, const struct dd_session *session)
{
    dd_auto_free char *text = dd_sql_text(session, "a text longer than one block: é€😀");
    char *hash = dd_sql(session->dialect, DD_SQL_CHAIN_TEXT, NULL, text, "0", "0");
    for (size_t i = 0; hash && i < sample_count; i++) {
        const struct dd_column *column = &samples[i].column;
        dd_auto_free char *value = typed_value(session, column, samples[i].input);
        char *longer = dd_sql(session->dialect, DD_SQL_CHAIN_VALUE, column, value, hash);
        if (longer) {
            free(hash);
            hash = longer;
        }
    }
    if (hash)
        add_question(quiz, "native hash", hash, NULL);
}

static int ask(struct dd_session *session, const json_t *quiz, size_t first, size_t count,
               char **answers, struct dd_error *err)
{
    dd_auto_buf sql = {0};
    for (size_t i = first; i < first + count; i++) {
        const char *question = dd_json_text(json_array_get(quiz, i), "sql");
        if (!question)
            return dd_fail(err, "%s: its connector lacks a phrase", session->label);
        dd_buf_addf(&sql, "%s%s", sql.length ? ", " : "SELECT ", question);
    }
    return dd_session_row(session, sql.data, answers + first, count, err);
}

static int take_quiz(struct dd_session *session, const json_t *quiz, char **answers,
                     struct dd_error *err)
{
    bool refused = ask(session, quiz, 0, json_array_size(quiz), answers, err) != 0;
    if (refused && !session->worker)
        return -1;
    dd_json_each(quiz, question) {
        const char *rule = dd_json_text(question, "rule");
        const char *wanted = dd_json_text(question, "answer");
        if (refused && !answers[question_at] && ask(session, quiz, question_at, 1, answers, err))
            return dd_wrap(err, "the known-answer test for %s failed", rule);
        if (!answers[question_at] || (wanted && !dd_text_is(answers[question_at], wanted)))
            return dd_fail(err, "the known-answer test for %s failed: %s computes it differently",
                           rule, session->label);
        (void)snprintf(session->voucher, sizeof session->voucher, "%s",
                       wanted ? no_native_hash : answers[question_at]);
    }
    return 0;
}

int self_test(struct dd_session *session, struct dd_error *err)
{
    if (session->voucher[0])
        return 0;
    json_auto_t *quiz = json_array();
    for (size_t i = 0; i < sample_count; i++)
        if (add_sample(quiz, session, &samples[i], err))
            return -1;
    add_arithmetic(quiz, session);
    add_native_hash(quiz, session);

    dd_auto_free char **answers = dd_alloc(json_array_size(quiz), sizeof *answers);
    int failed = take_quiz(session, quiz, answers, err);
    for (size_t i = 0; i < json_array_size(quiz); i++)
        free(answers[i]);
    if (failed)
        session->voucher[0] = '\0';
    return failed;
}

bool self_test_hashes_alike(const struct dd_session *one, const struct dd_session *other)
{
    return one->dialect == other->dialect && dd_text_is(one->voucher, other->voucher) &&
           !dd_text_is(one->voucher, no_native_hash);
}

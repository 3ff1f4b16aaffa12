#include "ddprobe/scan/server/selftest.h"

#include <stdio.h>
#include <stdlib.h>

#include "ddprobe/scan/server/quiz.h"
#include "ddprobe/scan/server/samples.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

static int ask(struct dd_session *session, const struct question *questions, size_t count,
               char **answers, struct dd_error *err)
{
    dd_auto_buf sql = {0};
    for (size_t i = 0; i < count; i++)
        dd_buf_addf(&sql, "%s%s", i ? ", " : "SELECT ",
                    questions[i].sql ? questions[i].sql : "NULL");
    return dd_session_row(session, sql.data, answers, count, err);
}

/*
 * If the server refuses the lot, it is asked one by one, and what it refuses then stays unanswered.
 * An answer that came with a complaint, as of a constant's logarithm, is judged like any other.
 */
static int collect_answers(struct dd_session *session, const struct quiz *quiz, char **answers,
                           struct dd_error *err)
{
    if (!quiz->count || ask(session, quiz->questions, quiz->count, answers, err) == 0)
        return 0;
    for (size_t i = 0; session->worker && i < quiz->count; i++)
        if (!answers[i])
            (void)ask(session, &quiz->questions[i], 1, &answers[i], err);
    if (!session->worker)
        return -1;
    *err = (struct dd_error){0};
    return 0;
}

static void distrust_literals(struct dd_session *session, const struct question *question)
{
    const unsigned bit = 1U << samples[question->sample].column.type;
    dd_auto_free char *note = dd_format(
        "%s failed the known-answer test for a constant of type %s, so no index of that type is used",
        session->label, question->name);
    if (!(session->self_test.wrong_literals & bit) && !dd_json_contains(session->notes, note))
        dd_json_append(session->notes, dd_json_string(note));
    session->self_test.wrong_literals |= bit;
}

static void note_wrong(struct dd_session *session, const struct question *question)
{
    struct dd_self_test *result = &session->self_test;
    if (question->topic == TOPIC_BASICS && !result->wrong_basics)
        result->wrong_basics = question->name;
    else if (question->topic == TOPIC_HASH)
        result->wrong_hashes |= UINT64_C(1) << question->sample;

    else if (question->topic == TOPIC_LITERAL)
        distrust_literals(session, question);
    result->wrong_moments |= question->topic == TOPIC_MOMENTS;
    result->wrong_positions |= question->topic == TOPIC_POSITION;
}

static void mark(struct dd_session *session, const struct question *question, const char *answer)
{
    struct dd_self_test *result = &session->self_test;
    /* A literal may need a real column's type name. One that is refused can hide no row. */
    if (question->topic == TOPIC_LITERAL && !answer)
        return;
    if (question->topic == TOPIC_JOINED_HASH)
        result->can_join = dd_text_is(answer, question->answer);
    else if (question->topic == TOPIC_NATIVE_HASH && answer)
        (void)snprintf(result->native_hash, sizeof result->native_hash, "%s", answer);
    else if (!dd_text_is(answer, question->answer))
        note_wrong(session, question);
}

int self_test(struct dd_session *session, struct dd_error *err)
{
    if (session->self_test.done)
        return 0;
    struct quiz quiz DD_CLEANUP(quiz_free);
    if (quiz_make(&quiz, session, err))
        return -1;
    dd_auto_free char **answers = dd_alloc(quiz.count, sizeof *answers);
    const int failed = collect_answers(session, &quiz, answers, err);
    for (size_t i = 0; i < quiz.count; i++) {
        if (!failed)
            mark(session, &quiz.questions[i], answers[i]);
        free(answers[i]);
    }
    session->self_test.done = !failed;
    return failed;
}

static bool has_step(const struct recipe *recipe, enum step step)
{
    for (size_t i = 0; i < recipe->step_count; i++)
        if (recipe->steps[i] == step || (step == STEP_TEXT && recipe->steps[i] == STEP_KIND_TEXT))
            return true;
    return false;
}

/* Whether the sample's type is the column's, or one that every such column's text passes through.
 */
static bool is_like(const struct dd_column *sample, const struct field *field, enum dd_side side)
{
    const struct dd_column *column = field->side[side].column;
    if ((sample->single && !column->single) || (sample->zoned && !column->zoned) ||
        (sample->scale > 6 && column->scale <= 6))
        return false;
    return sample->type == column->type ||
           (sample->type == DD_TYPE_FLOAT && field->rule.form == DD_TYPE_FLOAT) ||
           (sample->type == DD_TYPE_DECIMAL && field->rule.recipe[side].guards_digits) ||
           (sample->type == DD_TYPE_TEXT && form_is_variable(field->rule.form));
}

/* A sample speaks for a field if the field uses every step that the sample does. */
static bool speaks_for(const struct sample *sample, const struct field *field, enum dd_side side)
{
    const struct rule rule = sample_rule(sample);
    const struct recipe *steps = &rule.recipe[DD_SOURCE];
    const struct recipe *own = &field->rule.recipe[side];
    for (size_t i = 0; i < steps->step_count; i++)
        if (!has_step(own, steps->steps[i]) &&
            !(steps->steps[i] == STEP_FLOAT_TOKEN && has_step(own, STEP_LOADED_FLOAT_TOKEN)))
            return false;
    return is_like(&sample->column, field, side) &&
           (!rule.float_digits || field->rule.float_digits);
}

static const char *first_against(uint64_t wrong, const struct field *field, enum dd_side side)
{
    for (size_t i = 0; wrong && i < sample_count; i++)
        if (wrong >> i & 1 && (!field || speaks_for(&samples[i], field, side)))
            return samples[i].rule;
    return NULL;
}

const char *self_test_fault_in_hash(const struct dd_session *session, const struct field *field,
                                    enum dd_side side)
{
    const struct dd_self_test *result = &session->self_test;
    return result->wrong_basics ? result->wrong_basics
                                : first_against(result->wrong_hashes, field, side);
}

const char *self_test_any_fault(const struct dd_session *session)
{
    const struct dd_self_test *result = &session->self_test;
    if (result->wrong_literals)
        return "constants";
    if (result->wrong_moments || result->wrong_positions)
        return "times";
    return self_test_fault_in_hash(session, NULL, DD_SOURCE);
}

int self_test_allows_window(const struct scope *scope, const struct dd_session *session,
                            struct dd_error *err)
{
    if (!session->self_test.wrong_moments || !scope->timestamp)
        return 0;
    return dd_fail(err, "the known-answer test for a window's bounds failed on %s", session->label);
}

int self_test_for_streaming(const struct scope *scope, struct dd_session *session,
                            struct dd_error *err)
{
    return self_test(session, err) ? -1 : self_test_allows_window(scope, session, err);
}

bool self_test_hashes_alike(const struct dd_session *one, const struct dd_session *other)
{
    return one->dialect == other->dialect && *one->self_test.native_hash &&
           dd_text_is(one->self_test.native_hash, other->self_test.native_hash);
}

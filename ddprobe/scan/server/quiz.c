#include "ddprobe/scan/server/quiz.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ddprobe/scan/server/encoding.h"
#include "ddprobe/scan/server/samples.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"

static const struct dd_column timestamp = {.name = "", .type = DD_TYPE_TIMESTAMP, .scale = 6};

/* Takes over the question's SQL, and copies the answer. */
static void add(struct quiz *quiz, struct question question, const char *answer)
{
    question.answer = answer ? dd_strdup(answer) : NULL;
    quiz->questions = dd_resize(quiz->questions, quiz->count + 1, sizeof *quiz->questions);
    quiz->questions[quiz->count++] = question;
}

static void add_general(struct quiz *quiz, enum topic topic, const char *name, char *sql,
                        const char *answer)
{
    add(quiz, (struct question){.topic = topic, .name = name, .sql = sql}, answer);
}

static void add_about(struct quiz *quiz, enum topic topic, size_t sample, char *sql,
                      const char *answer)
{
    const char *name = samples[sample].rule;
    add(quiz, (struct question){.topic = topic, .name = name, .sample = sample, .sql = sql},
        answer);
}

/* NULL when the engine has no such type. */
static char *typed_value(const struct dd_session *session, const struct dd_column *column,
                         const char *input)
{
    dd_auto_free char *literal = input ? dd_sql_text(session, input) : dd_strdup("NULL");
    return dd_sql(session->dialect, DD_SQL_SAMPLE, column, literal);
}

static char *wire_of(const struct field *field, const char *canonical)
{
    struct dd_buf wire = {0};
    if (field->rule.form == DD_TYPE_TEXT)
        dd_hex_encode(&wire, canonical, strlen(canonical));
    else
        dd_buf_add(&wire, canonical);
    return dd_buf_detach(&wire);
}

/* Keys are found, and chunks cut, by constants made from wire text: each must find its own value.
 */
static void add_round_trips(struct quiz *quiz, const struct dd_session *session, size_t sample,
                            const struct field *field)
{
    const struct reading *reading = &field->side[DD_SOURCE];
    dd_auto_free char *wire = wire_of(field, samples[sample].canonical);
    dd_auto_free char *constant = field_constant(field, DD_SOURCE, session, wire);
    if (constant && !samples[sample].column.padded)
        add_about(quiz, TOPIC_LITERAL, sample,
                  dd_format("CASE WHEN %s IN (%s) THEN 1 ELSE 0 END", reading->raw, constant), "1");
}

static int add_sample(struct quiz *quiz, const struct dd_session *session, size_t index,
                      struct dd_error *err)
{
    const struct sample *sample = &samples[index];
    struct dd_column column = sample->column;
    column.padded = false; /* the constant itself is plain text */
    struct field field DD_CLEANUP(field_free) = {
        .rule = sample_rule(sample),
        .side[DD_SOURCE] = {.column = &column, .session = session},
    };
    dd_auto_free char *value = typed_value(session, &column, sample->input);
    if (value)
        (void)field_bind(&field, DD_SOURCE, session->dialect, value);
    if (!field.side[DD_SOURCE].text) /* then no real column can use these phrases either */
        return 0;

    uint64_t reference = 0;
    if (encoding_reference_hash(field.rule.form, sample->canonical, &reference, err))
        return -1;
    dd_auto_free char *answer = dd_format("%" PRIu64, reference);
    dd_auto_free char *hash = encoding_hash(&field, 1, DD_SOURCE, false);
    add_about(quiz, TOPIC_HASH, index, dd_sql(session->dialect, DD_SQL_SUM, NULL, hash), answer);
    if (sample->canonical)
        add_round_trips(quiz, session, index, &field);
    return 0;
}

/* What every digest, bucket and key is made with. The hash is of "7|x". */
static void add_basics(struct quiz *quiz, const struct dd_session *session)
{
    const struct dd_dialect *dialect = session->dialect;
    dd_auto_free char *joined = dd_sql(dialect, DD_SQL_JOIN, NULL, "'7', 'x'");
    dd_auto_free char *hash = dd_sql(dialect, DD_SQL_HASH, NULL, joined);
    dd_auto_free char *text = dd_sql_text(session, "Z|z");
    dd_auto_free char *hex = dd_sql(dialect, DD_SQL_HEX, NULL, text);
    add_general(quiz, TOPIC_BASICS, "hashing", dd_sql(dialect, DD_SQL_SUM, NULL, hash),
                "518831750315306349");
    add_general(quiz, TOPIC_BASICS, "division",
                dd_sql(dialect, DD_SQL_QUOTIENT, NULL, "(-9007199254740993)", "9007199254740994"),
                "0");
    add_general(quiz, TOPIC_BASICS, "hex", dd_sql(dialect, DD_SQL_BYTE_ORDER, NULL, hex), "5a7c7a");
}

static char *moment_at(const struct dd_session *session, const struct dd_column *column,
                       const char *time)
{
    dd_auto_free char *literal = dd_sql_text(session, time);
    return dd_sql(session->dialect, DD_SQL_MOMENT, column, literal);
}

/* A window of one microsecond must hold the value that it starts at. */
static void add_window(struct quiz *quiz, const struct dd_session *session,
                       const struct dd_column *column, const char *input)
{
    dd_auto_free char *value = typed_value(session, column, input);
    dd_auto_free char *start = moment_at(session, column, "2026-03-29 01:30:00.999999");
    dd_auto_free char *end = moment_at(session, column, "2026-03-29 01:30:01");
    if (value && start && end)
        add_general(
            quiz, TOPIC_MOMENTS, "a window's bounds",
            dd_format("CASE WHEN %s >= %s AND %s < %s THEN 1 ELSE 0 END", value, start, value, end),
            "1");
}

static void add_times(struct quiz *quiz, const struct dd_session *session)
{
    struct dd_column zoned = timestamp;
    zoned.zoned = true;
    add_window(quiz, session, &timestamp, "2026-03-29 01:30:00.999999");
    add_window(quiz, session, &zoned, "2026-03-29 07:15:00.999999+05:45");
    dd_auto_free char *moment = moment_at(session, &timestamp, "2026-03-29 01:30:00.999999");
    add_general(quiz, TOPIC_POSITION, "epoch",
                dd_sql(session->dialect, DD_SQL_EPOCH, &timestamp, moment), "1774747800");
}

static void add_uuid_head(struct quiz *quiz, const struct dd_session *session)
{
    static const struct dd_column columns[] = {{.type = DD_TYPE_UUID},
                                               {.type = DD_TYPE_BINARY, .length = 16}};
    for (const struct dd_column *column = columns; column < columns + DD_COUNT(columns); column++) {
        dd_auto_free char *value = typed_value(session, column, "fedcba9876543210ffffffffffffffff");
        char *head = dd_sql(session->dialect, DD_SQL_UUID_HEAD, column, value);
        if (head)
            add_general(quiz, TOPIC_POSITION, "a UUID's position", head, "1147797409030816545");
    }
}

static void add_native_hash(struct quiz *quiz, const struct dd_session *session)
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
        add_general(quiz, TOPIC_NATIVE_HASH, "native hash", hash, NULL);
}

/* The hash is of "7|3|é||8|-1": two rows, of which one has a NULL text. */
static void add_joined_hash(struct quiz *quiz, const struct dd_session *session)
{
    const struct dd_dialect *dialect = session->dialect;
    if (!dd_sql_has(dialect, DD_SQL_JOINED_HASH, NULL))
        return;
    dd_auto_free char *text = dd_sql_text(session, "é|");
    dd_auto_free char *from =
        dd_format("FROM (SELECT '7' AS k, %s AS v UNION ALL SELECT '8', NULL) AS two", text);
    dd_auto_free char *length = dd_sql(dialect, DD_SQL_LENGTH, NULL, "v");
    dd_auto_free char *pieces = dd_format("k, %s, v", length);
    dd_auto_free char *row = dd_sql(dialect, DD_SQL_JOIN, NULL, pieces);
    dd_auto_free char *hash = dd_sql(dialect, DD_SQL_JOINED_HASH, NULL, row, "k", from);
    add_general(quiz, TOPIC_JOINED_HASH, "joined hash", dd_format("(SELECT %s %s)", hash, from),
                "324832574294874355");
}

int quiz_make(struct quiz *quiz, const struct dd_session *session, struct dd_error *err)
{
    *quiz = (struct quiz){0};
    if (session->traits & DD_CANNOT_HASH)
        return 0;
    add_basics(quiz, session);
    for (size_t i = 0; i < sample_count; i++)
        if (add_sample(quiz, session, i, err))
            return -1;
    add_times(quiz, session);
    add_uuid_head(quiz, session);
    add_native_hash(quiz, session);
    add_joined_hash(quiz, session);
    return 0;
}

void quiz_free(struct quiz *quiz)
{
    for (size_t i = 0; i < quiz->count; i++) {
        free(quiz->questions[i].sql);
        free(quiz->questions[i].answer);
    }
    free(quiz->questions);
}

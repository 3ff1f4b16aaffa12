#include "ddprobe/scan/server/encoding.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#include "ddprobe/scan/axis.h"
#include "libcommon/connector/sql.h"

/* Two arguments a field stays under PostgreSQL's 100, and a chain stays shallow. */
enum {
    GROUP = 40
};

static size_t group_size(size_t count, size_t at)
{
    return count - at < GROUP ? count - at : GROUP;
}

static void add_pieces(struct dd_buf *list, const struct field *field, enum dd_side side)
{
    const struct reading *reading = &field->side[side];
    if (form_is_variable(field->rule.form)) {
        dd_auto_free char *length = dd_sql(reading->dialect, DD_SQL_LENGTH, NULL, reading->text);
        dd_buf_addf(list, "%s, ", length);
    }
    dd_buf_addf(list, "COALESCE(%s, '')", reading->text);
}

static void add_lean_pieces(struct dd_buf *list, const struct field *field, enum dd_side side)
{
    const struct reading *reading = &field->side[side];
    const struct recipe *recipe = &field->rule.recipe[side];
    const bool is_own_text = recipe->step_count == 1 && recipe->steps[0] == STEP_TEXT;
    dd_auto_free char *bare =
        is_own_text ? dd_sql(reading->dialect, DD_SQL_BARE_TEXT, reading->column, reading->raw)
                    : NULL;
    if (axis_is_uuid(field) && axis_is_possible(field)) { /* It has one length on both sides. */
        dd_buf_addf(list, "COALESCE(%s, '')", reading->text);
    } else if (form_is_variable(field->rule.form)) {
        const char *text = bare && reading->column->type == DD_TYPE_TEXT ? bare : reading->text;
        dd_auto_free char *length = dd_sql(reading->dialect, DD_SQL_LENGTH, NULL, text);
        dd_buf_addf(list, "%s, %s", length, text);
    } else if (bare && reading->column->type != DD_TYPE_TEXT) {
        dd_buf_add(list, bare);
    } else {
        add_pieces(list, field, side);
    }
}

typedef void piece_writer(struct dd_buf *list, const struct field *field, enum dd_side side);

static char *join(const struct field *fields, size_t count, enum dd_side side, piece_writer *add)
{
    dd_auto_buf list = {0};
    size_t step = count > GROUP * GROUP ? GROUP * GROUP : count > GROUP ? GROUP : 1;
    for (size_t at = 0; at < count; at += step) {
        dd_buf_separate(&list, ", ");
        if (step == 1) {
            add(&list, &fields[at], side);
        } else {
            dd_auto_free char *group =
                join(fields + at, count - at < step ? count - at : step, side, add);
            dd_buf_add(&list, group);
        }
    }
    return dd_sql(fields->side[side].dialect, DD_SQL_JOIN, NULL, list.data);
}

char *encoding_text(const struct field *fields, size_t count, enum dd_side side)
{
    return join(fields, count, side, add_pieces);
}

char *encoding_lean_text(const struct field *fields, size_t count, enum dd_side side)
{
    return join(fields, count, side, add_lean_pieces);
}

static bool chains_as_value(const struct field *field)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct reading *reading = &field->side[side];
        if (reading->column->type != field->side[DD_SOURCE].column->type ||
            !field->rule.recipe[side].plain || field->rule.recipe[side].makes_null ||
            !dd_sql_has(reading->dialect, DD_SQL_CHAIN_VALUE, reading->column))
            return false;
    }
    return true;
}

static char *chain_link(const struct field *field, enum dd_side side, const char *seed)
{
    const struct reading *reading = &field->side[side];
    if (chains_as_value(field))
        return dd_sql(reading->dialect, DD_SQL_CHAIN_VALUE, reading->column, reading->raw, seed);
    return dd_sql(reading->dialect, DD_SQL_CHAIN_TEXT, NULL, reading->text, seed,
                  form_is_variable(field->rule.form) ? field_nullness(field, side) : "0");
}

static char *chain(const struct field *fields, size_t count, enum dd_side side)
{
    char *hash = dd_strdup("0");
    const size_t step = count > GROUP ? GROUP : 1;
    for (size_t at = 0; at < count; at += step) {
        dd_auto_free char *seed = hash;
        if (step == GROUP) {
            dd_auto_free char *group = chain(fields + at, group_size(count, at), side);
            hash = dd_sql(fields->side[side].dialect, DD_SQL_CHAIN_VALUE, NULL, group, seed);
        } else {
            hash = chain_link(&fields[at], side, seed);
        }
    }
    return hash;
}

char *encoding_hash(const struct field *fields, size_t count, enum dd_side side, bool native)
{
    if (native)
        return chain(fields, count, side);
    dd_auto_free char *text = encoding_text(fields, count, side);
    return dd_sql(fields->side[side].dialect, DD_SQL_HASH, NULL, text);
}

char *encoding_fingerprint(const struct field *field, enum dd_side side, bool native)
{
    const struct reading *reading = &field->side[side];
    if (!form_is_variable(field->rule.form))
        return dd_strdup(reading->wire);
    if (!native)
        return dd_sql(reading->dialect, DD_SQL_HASH, NULL, reading->text);
    dd_auto_free char *hash = chain_link(field, side, "0");
    return hash ? dd_format("CASE WHEN %s IS NOT NULL THEN %s END", field_nullness(field, side),
                            hash)
                : NULL;
}

int encoding_reference_hash(enum dd_type form, const char *text, uint64_t *hash,
                            struct dd_error *err)
{
    dd_auto_buf row = {0};
    if (form_is_variable(form))
        dd_buf_addf(&row, "%ld|", text ? (long)strlen(text) : -1);
    dd_buf_add(&row, text ? text : "");
    unsigned char digest[EVP_MAX_MD_SIZE];
    if (!EVP_Digest(row.data, row.length, digest, NULL, EVP_sha256(), NULL))
        return dd_fail(err, "libcrypto cannot compute SHA-256");
    *hash = 0;
    for (size_t i = 0; i < sizeof *hash; i++)
        *hash = *hash << 8 | digest[i];
    *hash >>= 4;
    return 0;
}

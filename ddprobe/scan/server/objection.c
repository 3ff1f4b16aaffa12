/* What keeps a server from hashing a column. */
#include "ddprobe/scan/server/selftest.h"
#include "ddprobe/scan/server/server.h"

static int object_to(const struct column_pair *pair, const struct field *field, enum dd_side side,
                     const struct dd_session *session, struct dd_buf *why)
{
    const char *failed = self_test_fault_in_hash(session, field, side);
    if (session->traits & DD_CANNOT_HASH)
        dd_buf_addf(why, "column %s cannot be hashed, as the %s's connector hashes nothing in SQL",
                    pair->name, dd_side_names[side]);
    else if (!field->side[side].text)
        dd_buf_addf(why, "column %s (%s against %s) cannot be hashed in the %s's SQL", pair->name,
                    pairing_type_name(pair, DD_SOURCE), pairing_type_name(pair, DD_TARGET),
                    dd_side_names[side]);
    else if (failed)
        dd_buf_addf(why, "column %s cannot be hashed, as the known-answer test for %s failed on %s",
                    pair->name, failed, session->label);
    else
        return 0;
    return 1;
}

int server_vet(const struct column_pair *pair, enum dd_side side, struct dd_session *session,
               struct dd_buf *why, struct dd_error *err)
{
    if (self_test(session, err))
        return -1;
    struct field field DD_CLEANUP(field_free) = {0};
    field_word(&field, pair, side, session);
    return object_to(pair, &field, side, session, why);
}

int server_objection(const struct scope *scope, struct dd_session *session, enum dd_side side,
                     struct dd_buf *why, struct dd_error *err)
{
    if (self_test(session, err) || self_test_allows_window(scope, session, err))
        return -1;
    for (size_t i = 0; i < scope->pairing->compared_count; i++)
        if (object_to(&scope->pairing->pairs[i], &scope->fields[i], side, session, why))
            return 1;
    return 0;
}

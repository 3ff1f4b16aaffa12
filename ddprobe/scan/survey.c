#include "ddprobe/scan/survey.h"

#include "ddprobe/scan/part.h"
#include "ddprobe/scan/partitions.h"
#include "ddprobe/scan/sample.h"

static int choose_spellings(struct scope *scope, struct dd_session *const sessions[DD_SIDES],
                            struct dd_error *err)
{
    static const char *const spelled[SPELLING_COUNT] = {
        [SPELLED_AS_BYTES] = "the same bytes, and not as their hex",
        [SPELLED_ESCAPED] = "bytes written as \\x and hex",
        [SPELLED_BASE64] = "bytes written in base64",
    };
    for (size_t i = 0; i < scope->pairing->compared_count; i++) {
        struct column_pair *pair = &scope->pairing->pairs[i];
        enum spelling spelling = SPELLED_HEX;
        if (pair->rule.spelling == SPELLED_HEX &&
            sample_spelling(scope, &scope->fields[i], sessions, &spelling, err))
            return -1;
        if (spelling == SPELLED_HEX)
            continue;
        pairing_respell(pair, spelling);
        scope_word_field(scope, i);
        scope_add_note(scope, dd_format("%s is compared as %s", pair->name, spelled[spelling]));
    }
    return 0;
}

int survey_scope(struct scope *scope, const struct dd_job *job, const struct pairing *pairing,
                 const struct dd_table tables[DD_SIDES],
                 struct dd_session *const sessions[DD_SIDES], struct dd_error *err)
{
    if (scope_make(scope, job, pairing, tables, sessions, err))
        return -1;
    for (enum dd_side side = 0; scope->timestamp && side < DD_SIDES; side++)
        if (sample_check_timestamp(scope, side, sessions[side], err))
            return -1;
    if (choose_spellings(scope, sessions, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (partitions_read(scope, side, sessions[side], err))
            return -1;
    return job->is_for_part ? part_choose(scope, &job->part, sessions, err) : 0;
}

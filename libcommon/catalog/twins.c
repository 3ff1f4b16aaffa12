/* Names are paired in rounds, each looser than the last, among those that are still single. */
#include "libcommon/catalog/twins.h"

#include <ctype.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum round {
    AS_SPELLED,
    IN_ANY_CASE,
    BY_LETTERS,
};

/* A separator counts at either end, as in _id and orders_, and between digits, as in q1_2. */
static char *letters_of(const char *name)
{
    struct dd_buf letters = {0};
    for (const char *at = name; *at;) {
        const size_t run = strspn(at, "_- ");
        if (!run)
            dd_buf_add_char(&letters, *at++);
        else if (at == name || !at[run] ||
                 (isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[run])))
            dd_buf_add_bytes(&letters, at, run);
        at += run;
    }
    return dd_buf_detach(&letters);
}

static char *key_of(const char *name, enum round round)
{
    if (round == AS_SPELLED)
        return dd_strdup(name);
    dd_auto_free char *lower = dd_text_change_case(name, false);
    return round == IN_ANY_CASE ? dd_strdup(lower) : letters_of(lower);
}

/* Notes the value under the key, or JSON null once the key has had several. */
static void note(json_t *notes, const char *key, json_t *value)
{
    dd_json_set(notes, key, json_object_get(notes, key) ? json_null() : json_incref(value));
}

/* From each key to the name that has it, among those that are not keys of `paired`. */
static json_t *singles_by_key(const json_t *names, const json_t *paired, enum round round)
{
    json_t *singles = json_object();
    dd_json_each(names, name) {
        dd_auto_free char *key = key_of(json_string_value(name), round);
        if (!json_object_get(paired, json_string_value(name)))
            note(singles, key, name);
    }
    return singles;
}

static void pair(json_t *twins, json_t *taken, json_t *source, json_t *target)
{
    if (!json_is_string(source) || !json_is_string(target))
        return;
    dd_json_set(twins, json_string_value(source), json_incref(target));
    dd_json_set(taken, json_string_value(target), json_true());
}

/* An engine counts characters or bytes, and never keeps half a character of `next` bytes. */
static bool is_full(const char *name, size_t limit, size_t next)
{
    size_t characters = 0;
    for (const char *at = name; *at; at++)
        characters += (*at & 0xC0) != 0x80;
    return limit && (characters == limit || (strlen(name) <= limit && strlen(name) + next > limit));
}

/* Notes, in both directions, the keys of `whole` that those of `cut` could be the start of. */
static void note_cuts(json_t *cut, size_t limit, json_t *whole, json_t *of_cut, json_t *of_whole)
{
    const char *start = NULL, *key = NULL;
    json_t *name = NULL, *longer = NULL;
    json_object_foreach(cut, start, name) {
        if (!json_is_string(name) || !is_full(json_string_value(name), limit, 4))
            continue;
        size_t length = strlen(start);
        while (length && strchr("_- ", start[length - 1]))
            length--; /* the cut put that separator at the end */
        json_object_foreach(whole, key, longer) {
            if (!length || strncmp(key, start, length) != 0 || !key[length] ||
                !is_full(json_string_value(name), limit,
                         dd_utf8_width(key + length, strlen(key + length))))
                continue;
            note(of_cut, start, longer);
            note(of_whole, key, name);
        }
    }
}

static void pair_across_cuts(json_t *twins, json_t *taken, struct dd_names source,
                             struct dd_names target)
{
    json_auto_t *sources = singles_by_key(source.each, twins, BY_LETTERS);
    json_auto_t *targets = singles_by_key(target.each, taken, BY_LETTERS);
    json_auto_t *of_source = json_object();
    json_auto_t *of_target = json_object();
    note_cuts(sources, source.limit, targets, of_source, of_target);
    note_cuts(targets, target.limit, sources, of_target, of_source);
    const char *key = NULL;
    json_t *twin = NULL;
    json_object_foreach(of_source, key, twin) {
        if (!json_is_string(twin))
            continue;
        dd_auto_free char *twins_key = key_of(json_string_value(twin), BY_LETTERS);
        pair(twins, taken, json_object_get(of_target, twins_key), twin);
    }
}

json_t *dd_twins_find(struct dd_names source, struct dd_names target)
{
    json_t *twins = json_object();
    json_auto_t *taken = json_object();
    for (enum round round = AS_SPELLED; round <= BY_LETTERS; round++) {
        json_auto_t *sources = singles_by_key(source.each, twins, round);
        json_auto_t *targets = singles_by_key(target.each, taken, round);
        const char *key = NULL;
        json_t *name = NULL;
        json_object_foreach(sources, key, name)
            pair(twins, taken, name, json_object_get(targets, key));
        if (json_object_size(twins) == json_array_size(source.each))
            return twins;
    }
    pair_across_cuts(twins, taken, source, target);
    return twins;
}

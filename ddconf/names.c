#include "ddconf/names.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    SHARP_S = 0xDF /* the one common letter whose capital is two */
};

/* Folds the character that starts `text`, and returns its width. */
static size_t fold_wide(struct dd_buf *out, const char *text, enum name_case wanted)
{
    static locale_t unicode;
    if (!unicode && !(unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0)))
        dd_out_of_memory();
    locale_t before = uselocale(unicode);
    wchar_t letter = 0;
    char bytes[MB_LEN_MAX];
    size_t width = mbrtowc(&letter, text, strnlen(text, MB_LEN_MAX), &(mbstate_t){0});
    wint_t folded = wanted == CASE_LOWER ? towlower((wint_t)letter) : towupper((wint_t)letter);
    if (width > MB_LEN_MAX)
        dd_buf_add_bytes(out, text, width = 1);
    else if (wanted == CASE_UPPER && letter == SHARP_S)
        dd_buf_add(out, "SS");
    else
        dd_buf_add_bytes(out, bytes, wcrtomb(bytes, (wchar_t)folded, &(mbstate_t){0}));
    (void)uselocale(before);
    return width;
}

char *names_fold(const char *name, enum name_case wanted)
{
    if (wanted == CASE_KEPT)
        return dd_strdup(name);
    struct dd_buf folded = {0};
    while (*name) {
        int byte = (unsigned char)*name;
        if (isascii(byte))
            dd_buf_add_char(&folded, (char)(wanted == CASE_LOWER ? tolower(byte) : toupper(byte)));
        name += isascii(byte) ? 1 : fold_wide(&folded, name, wanted);
    }
    return dd_buf_detach(&folded);
}

/* Reads "a ""b"" c" into `out`, and returns what follows it; NULL when it never closes. */
static const char *unquote(struct dd_buf *out, const char *at)
{
    for (at++; *at; at++) {
        if (*at == '"' && *++at != '"')
            return at;
        dd_buf_add_char(out, *at);
    }
    return NULL;
}

json_t *names_as_loaded(const char *name, enum name_case wanted, bool is_table)
{
    dd_auto_buf exact = {0};
    if (*name == '"' && dd_text_is(unquote(&exact, name), "") && exact.length)
        return dd_json_string(exact.data);
    dd_auto_free char *folded = names_fold(name, wanted);
    for (char *mark = folded; is_table && (mark = strpbrk(mark, ".-"));)
        *mark = '_';
    return dd_json_string(folded);
}

json_t *names_split(const char *path, enum name_case wanted)
{
    json_auto_t *parts = json_array();
    do {
        dd_auto_buf part = {0};
        bool quoted = *path == '"';
        if (!quoted)
            dd_buf_add_bytes(&part, path, strcspn(path, ".\""));
        path = quoted ? unquote(&part, path) : path + part.length;
        if (!path || !part.length || (*path && *path != '.'))
            return NULL;
        dd_auto_free char *folded = names_fold(part.data, quoted ? CASE_KEPT : wanted);
        dd_json_append(parts, dd_json_string(folded));
    } while (*path++);
    return json_incref(parts);
}

json_t *names_set(const json_t *names)
{
    json_t *set = json_object();
    dd_json_each(names, name) {
        dd_auto_free char *folded = names_fold(json_string_value(name), CASE_LOWER);
        dd_json_set(set, folded, json_true());
    }
    return set;
}

bool names_set_has(const json_t *set, const char *name)
{
    dd_auto_free char *folded = names_fold(name, CASE_LOWER);
    return json_object_get(set, folded) != NULL;
}

void names_apply_exclusions(json_t *fields)
{
    const json_t *compared = json_object_get(fields, "compare_columns");
    const json_t *exclusions = json_object_get(fields, "exclude_columns");
    if (json_is_string(compared) || !exclusions)
        return;
    json_auto_t *excluded = names_set(exclusions);
    json_t *kept = json_array();
    dd_json_each(compared, name)
        if (!names_set_has(excluded, json_string_value(name)))
            dd_json_append(kept, json_incref(name));
    dd_json_set(fields, "compare_columns", kept);
    dd_json_remove(fields, "exclude_columns");
}

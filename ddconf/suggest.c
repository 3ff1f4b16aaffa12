#include "ddconf/suggest.h"

#include <string.h>

#include "libcommon/core/text.h"

enum {
    WORD_LIMIT = 64,
    NEAR = 2,
};

bool suggest_is_near(const char *word, const char *known)
{
    return dd_text_distance(word, known) <= NEAR;
}

static const char *nearest(const char *word, const char *const *known, size_t count)
{
    const char *best = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t apart = dd_text_distance(word, known[i]);
        bool overlaps = strlen(word) > NEAR && (strstr(known[i], word) || strstr(word, known[i]));
        if (overlaps)
            apart = apart > NEAR ? NEAR + 1 : apart;
        if (apart < least && (overlaps || apart <= NEAR || apart <= strlen(known[i]) / 2)) {
            least = apart;
            best = known[i];
        }
    }
    return best;
}

void suggest_error(const struct node *place, const char *what, const char *word,
                   const char *const *known, size_t count)
{
    const char *best = nearest(word, known, count);
    dd_auto_buf advice = {0};
    if (best)
        dd_buf_addf(&advice, "; did you mean '%s'?", best);
    for (size_t i = 0; !best && i < count; i++)
        dd_buf_addf(&advice, "%s%s", i ? ", " : "; the choices are ", known[i]);
    node_error(place, "unknown %s '%.*s'%s", what, (int)dd_text_prefix(word, WORD_LIMIT), word,
               dd_buf_text(&advice));
}

int suggest_choose(const struct node *place, const char *what, const char *word,
                   const char *const *known, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (dd_text_is(word, known[i]))
            return (int)i;
    suggest_error(place, what, word, known, count);
    return -1;
}

void suggest_near_miss(const struct node *map, const char *known)
{
    if (!map || node_find(map, known))
        return;
    node_each(map, member)
        if (suggest_is_near(member->key, known))
            node_warn(member, "'%s' is ignored; did you mean '%s'?", member->key, known);
}

/* "Did you mean": the known word nearest to a mistyped one. */
#ifndef DDCONF_SUGGEST_H
#define DDCONF_SUGGEST_H

#include "ddconf/yaml/node.h"

/* Whether `word` is within two slips of `known`, case aside. */
bool suggest_is_near(const char *word, const char *known);
/* Reports "unknown WHAT 'word'", with the nearest of `known`, or all of them if none is near. */
void suggest_error(const struct node *place, const char *what, const char *word,
                   const char *const *known, size_t count);
/* The index of `word` in `known`; else -1, having called suggest_error(). */
int suggest_choose(const struct node *place, const char *what, const char *word,
                   const char *const *known, size_t count);
/* Where unknown keys are ignored: warns of one that looks like `known`, which `map` lacks. */
void suggest_near_miss(const struct node *map, const char *known);

#endif

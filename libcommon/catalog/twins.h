/* Which of the target's names stands for which of the source's, be they columns or tables. */
#ifndef DD_TWINS_H
#define DD_TWINS_H

#include <jansson.h>

/* One side's names, none of which is repeated. */
struct dd_names {
    const json_t *each; /* an array of strings */
    size_t limit;       /* the length at which its engine cuts a name; 0 for none */
};

/*
 * Returns a new object, from each name of the source that has a twin to that twin. Names pair if
 * they are the same; else if only case differs; else if underscores, hyphens and spaces within them
 * differ too; else if one is the other cut at its engine's limit. A name that could pair with
 * several pairs with none.
 */
json_t *dd_twins_find(struct dd_names source, struct dd_names target);

#endif

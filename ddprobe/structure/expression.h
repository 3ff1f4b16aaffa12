/* SQL from a catalog, reduced to what it means, so that two servers' spellings can be compared. */
#ifndef DDPROBE_EXPRESSION_H
#define DDPROBE_EXPRESSION_H

#include <jansson.h>
#include <stdbool.h>

enum token_kind {
    TOKEN_WORD, /* in lower case; any symbol that is no comparison counts as one */
    TOKEN_COLUMN,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_COMPARISON,
};

struct token {
    enum token_kind kind;
    char *text;
    char *quoted; /* exactly what stood in quotes, if it did; else NULL */
    char *casts;  /* such as "::text)::date", for those that follow it and may change a value; or
                     NULL */
};

struct expression {
    struct token *tokens;
    size_t count;
    bool ignores_casts; /* its owner may set this */
};

/* Start it as {0}. */
struct expressions {
    struct expression *each;
    size_t count;
};

enum likeness {
    UNRELATED, /* they do not speak of the same columns */
    CHANGED,
    UNKNOWABLE, /* they speak of the same columns, in the words of two engines */
    EQUIVALENT,
};

/*
 * Reads a list with commas; NULL is an empty one. `columns` is an object from the name of each of
 * the table's columns to what its token is to say, which for twins must be the same.
 */
struct expressions expressions_read(const char *sql, const json_t *columns);
void expressions_free(struct expressions *list);
/* Drops a last cast to the type of the column that the value goes into, which would be made anyway.
 */
void expression_assign(struct expression *expression, const char *type);

enum likeness expression_likeness(const struct expression *one, const struct expression *other,
                                  bool one_dialect);
/* Whether the two lists speak of the same columns. */
bool expressions_share_columns(const struct expressions *one, const struct expressions *other);
/* Whether its tokens say exactly these texts, where "" stands for any column. They end in NULL. */
bool expression_is(const struct expression *expression, const char *const *texts);

#endif

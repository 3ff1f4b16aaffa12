/* The equality table: how a source column and a target column become the same canonical text. */
#ifndef DDPROBE_RULE_H
#define DDPROBE_RULE_H

#include "libcommon/connector/ddconnector.h"
#include "libcommon/record/definition.h"

/* What the canonical text looks like. Only the last two can be empty, or long. */
enum form {
    FORM_NUMBER,
    FORM_FLOAT,
    FORM_MOMENT,
    FORM_WORD,
    FORM_BINARY,
    FORM_TEXT, /* the only one that can hold any character */
};

/* The phrases that one side applies to its column, in order. */
struct recipe {
    enum dd_phrase steps[4];
    size_t step_count;
    bool plain;      /* no two values share a text, so the column's own = and indexes will do */
    bool makes_null; /* a tolerance turns some value into NULL */
};

struct rule {
    enum form form;
    struct recipe recipe[DD_SIDES];
    int64_t float_digits; /* 0: exact */
    bool whole;           /* both sides are plain whole numbers */
    bool rounded;         /* an exact source is compared as its nearest double */
};

/* False when the two cannot be compared. Of `definition`, only the tolerances are read. */
bool rule_between(const struct dd_column *source, const struct dd_column *target, bool same_dialect,
                  const struct dd_definition *definition, struct rule *rule);
bool form_is_variable(enum form form);

#endif

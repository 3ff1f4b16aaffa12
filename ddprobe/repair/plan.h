/* Which changes the target's constraints allow, and in what order. It is pure. */
#ifndef DDPROBE_REPAIR_PLAN_H
#define DDPROBE_REPAIR_PLAN_H

#include <stdbool.h>

#include "libcommon/core/buf.h"

enum edit_kind {
    EDIT_DELETE,
    EDIT_UPDATE,
    EDIT_INSERT,
    EDIT_KINDS,
};

enum tie_kind {
    TIE_UNIQUE,
    TIE_FOREIGN,
    TIE_ALIKE,     /* rows without a key that SQL cannot tell apart */
    TIE_EXCLUSION, /* the value is that of `stock` rows which a row that takes it conflicts with */
};

/* What an edit does with a value. The order matters to plan.c. */
enum role {
    ROLE_JOINS,  /* its row starts to refer to the value; `stock` rows have the value now */
    ROLE_LEAVES, /* its row stops referring to it */
    ROLE_TAKES,  /* its row gets the value; unless it is a foreign key's, `stock` rows have it */
    ROLE_GIVES,  /* its row gives the value up; of a foreign key, `stock` rows refer to it */
    ROLES,
};

/* What a tie expects, besides a number of rows. */
enum {
    EXPECTS_NOTHING = -1,
    EXPECTS_SOME = -2,
};

/* One edit, and one value under one constraint. */
struct tie {
    uint64_t value; /* a hash of the constraint and of the value, as the target compares it */
    uint32_t change, edit, constraint;
    int32_t rows, stock;
    unsigned kind : 2, role : 2, edit_kind : 2;
    bool can_hold : 1;     /* the foreign key can be held off */
    bool can_displace : 1; /* the row can be taken out and put back */

    /* The plan's answers. It replaces `stock` with what the script must find there. */
    bool holds : 1, displaces : 1;
};

enum refusal {
    NOT_REFUSED,
    REFUSED_SILENTLY, /* it is a repeat, or its table was dropped from the repair */
    REFUSED_TAKEN,    /* another row keeps the unique value */
    REFUSED_CONFLICT, /* a row that it conflicts with stays */
    REFUSED_ORPHAN,   /* the row would have no parent */
    REFUSED_PARENT,   /* other rows would have no parent */
    REFUSED_KNOT,     /* it is part of a cycle that the target cannot untie */
    REFUSED_WITHHELD, /* see plan_table */
};

struct plan_table {
    bool dropped;
    /* Without a key, an extra row may be all that is left of one that cannot be inserted. */
    bool keyless, withholds_deletes;
};

/* All that is done to one key: every edit of it, or none. */
struct planned {
    struct plan_table *table;
    uint64_t digest; /* the same for a change that two jobs found */
    uint32_t first_tie, tie_count;
    uint8_t kind;     /* of its last edit */
    bool has_several; /* edits */

    uint8_t refusal;
    uint32_t blamed; /* the constraint */
    uint32_t knot;   /* shared by the changes that need each other, and so are made together */
};

/* Start it as {0}. */
struct plan {
    struct planned *changes;
    struct tie *ties;
    uint32_t change_count, tie_count;

    uint32_t *order; /* the changes that are not refused; a knot's members are neighbours */
    uint32_t order_count;
};

/* Whether there is no memory to spare for more changes. */
bool plan_is_full(const struct plan *plan);
void plan_add(struct plan *plan, struct planned change, const struct tie *ties, size_t count);
void plan_make(struct plan *plan);
void plan_free(struct plan *plan);

#endif

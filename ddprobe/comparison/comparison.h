/* Everything that one run knows of its two tables: what is compared, where, and by what means. */
#ifndef DDPROBE_COMPARISON_H
#define DDPROBE_COMPARISON_H

#include "ddprobe/comparison/progress.h"
#include "ddprobe/types/field.h"
#include "libcommon/connector/table.h"
#include "libcommon/core/buf.h"
#include "libcommon/record/job.h"

enum {
    LANES_LIMIT = 32
};

/* How hard the servers are driven. */
struct pace {
    int64_t lanes; /* connections per side */
    int64_t duty;  /* the percentage of its time that a connection may work */
};

/* One connection of one side. */
struct lane {
    struct dd_session *session;
    enum dd_side side;
    size_t number; /* within its side */
    double rest_until;
};

struct side {
    const struct dd_table *table;
    struct dd_session *session; /* the first lane's */
    char *filter;               /* which rows exist at all: --where and soft deletes; may be NULL */
    char *window;               /* which of them this run owns; may be NULL */
    bool key_is_unique;         /* by an index */
};

/* Why columns cannot be compared, in words, and what that rules out. */
struct schema_faults {
    struct dd_buf absent, incompatible;
    size_t selected, found[DD_SIDES];
    bool in_key, in_timestamp;
};

struct comparison {
    const struct dd_job *job;
    struct pace pace;
    struct progress *progress;
    struct lane lanes[DD_SIDES * LANES_LIMIT];
    size_t lane_count;
    struct side side[DD_SIDES];

    /* The key's fields, the timestamp unless it is in the key, and then the rest. */
    struct field *fields;
    size_t field_count, key_count;
    size_t compared_count; /* the first so many are hashed; the rest only had their types checked */
    const struct field *timestamp;
    struct schema_faults faults;

    dd_instant cutoff; /* where the window ends; DD_NO_INSTANT without a timestamp */
    bool native_hash;
};

/* Pairs the selected columns of the two described tables, noting those that cannot be paired. */
void comparison_select(struct comparison *comparison);
/* Fixes the cutoff, and words each side's filter and window. */
int comparison_scope(struct comparison *comparison, struct dd_error *err);
void comparison_free(struct comparison *comparison);

/* Whether the field leads a usable index on that side. */
bool comparison_is_indexed(const struct comparison *comparison, const struct field *field,
                           enum dd_side side);
/* Whether the window has a start, so that it may be a small part of the table. */
bool comparison_is_windowed(const struct comparison *comparison);
/* Whether a check needs that side's distinct keys counted, because no index vouches for them. */
bool comparison_counts_distinct(const struct comparison *comparison, enum dd_side side);
/* The latest time that is not in the future, allowing for clocks that disagree. */
dd_instant comparison_present(void);

/* Appends " FROM table WHERE …" with the filter and each condition that is not NULL. */
#define comparison_from(sql, comparison, side, ...)                                                \
    comparison_add_from(sql, comparison, side, (const char *const[3]){__VA_ARGS__})
void comparison_add_from(struct dd_buf *sql, const struct comparison *comparison, enum dd_side side,
                         const char *const conditions[3]);

#endif

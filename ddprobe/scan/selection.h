/* Some of one side's rows, and the SQL that picks them out. The caller frees what is returned. */
#ifndef DDPROBE_SELECTION_H
#define DDPROBE_SELECTION_H

#include "ddprobe/scan/chunks.h"
#include "ddprobe/scan/keys.h"

/* Some buckets of a layout, which may itself divide one bucket of a coarser layout. */
struct bucket_set {
    const struct bucket_set *within; /* may be NULL */
    const struct layout *layout;
    const size_t *buckets; /* ascending */
    size_t count;
};

/* The rows that pass the scope's filter, and each of these that is set. */
struct selection {
    bool in_window; /* and in the scope's part */
    const struct bucket_set *buckets;
    const struct chunk *chunk;
    const struct key_list *keys;
    const char *also; /* a condition */
};

/* Appends " FROM table WHERE …". */
void selection_add_from(struct dd_buf *sql, const struct wording *wording,
                        const struct selection *selection);
/* Sends a query for one number, which is -1 until the server has said it. */
void selection_send_number(const char *sql, struct dd_session *session, int64_t *number);
/* Likewise, the statement that counts the rows. */
void selection_send_count(const struct wording *wording, const struct selection *selection,
                          struct dd_session *session, int64_t *count);
/*
 * The condition for the rows of the set; NULL for all. It is exact where the side has labels for
 * the set's layouts. Where it has none, the condition may hold for other rows too.
 */
char *selection_condition(const struct wording *wording, const struct bucket_set *set);
/* A condition for the set's own buckets that no index can serve. The side must have labels. */
char *selection_by_labels(const struct wording *wording, const struct bucket_set *set);
/* The expression that layout_find() turns into a row's bucket; NULL if the side has none. */
char *selection_label(const struct wording *wording, const struct layout *layout);
/* Whether the key is one integer, which then serves as its own hash in LAYOUT_CLASSES. */
bool selection_key_is_own_hash(const struct scope *scope);
/* Whether the layout's buckets can be read through an index. */
bool selection_is_indexed(const struct scope *scope, const struct layout *layout,
                          enum dd_side side);

#endif

/* The one script of a run: it collects the changes of every table, and prints them in order. */
#ifndef DDPROBE_REPAIR_SCRIPT_H
#define DDPROBE_REPAIR_SCRIPT_H

#include <pthread.h>

#include "ddprobe/repair/change.h"
#include "ddprobe/scan/spool.h"

/* Text that waits in the script's file. */
struct section {
    struct dd_buf recent, blocks;
    int64_t keys, rows;
};

/* What one comparison gave the script. */
struct chapter {
    struct plan_table table; /* first, so that the plan leads back to its chapter */
    struct chapter *next;

    char *title;
    char *schema, *name; /* the target table's */
    char *listed;        /* the start of its row for DD_SQL_VERIFY */
    struct constraints constraints;
    char *unwritten;          /* the columns that both tables have and no statement sets, or NULL */
    bool needs_heirs;         /* it is right only if the tables that inherit are repaired too */
    int64_t drift_with_heirs; /* the keys that differ when their rows count too */

    struct section untied[EDIT_KINDS]; /* the changes that no constraint binds */
    struct section refusals;
    int64_t left_out; /* keys for which the plan had no room */
    unsigned verbs;   /* a bit for each kind of statement */
};

/* Start it as SCRIPT_EMPTY. Several threads may add to it at once. */
struct script {
    pthread_mutex_t lock;
    struct spool *file;
    struct chapter *chapters, *last;
    uint64_t serial; /* of the last change */

    /* The target of the first table that needed a change. */
    const struct dd_dialect *dialect;
    json_t *settings;
    char *label;

    struct plan plan;
    struct dd_buf pieces; /* a struct spool_block for each change of the plan */
    json_t *counters;     /* for each by its quoted name: {literal, past} */
};

#define SCRIPT_EMPTY                                                                               \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/* It belongs to the script. */
struct chapter *script_new_chapter(struct script *script, const struct dd_table *table);
/* Whether the script is for this session's database, as it becomes if it has none yet. */
bool script_takes_target(struct script *script, const struct dd_session *session);
/* Takes a change that was surveyed, or lists its refusal. */
int script_add(struct script *script, struct chapter *chapter, struct change *change,
               struct dd_error *err);
/* Lists, as NOT REPAIRED, so many keys for one reason. */
int script_refuse(struct script *script, struct chapter *chapter, const char *why, int64_t keys,
                  struct dd_error *err);
/* Moves a chapter that is complete out of memory. */
int script_end_chapter(struct script *script, struct chapter *chapter, struct dd_error *err);
/* Makes the script advance a counter of the idle session's database past this value. */
void script_advance(struct script *script, const struct dd_session *session, const char *counter,
                    int64_t past, bool descends);
void script_free(struct script *script);

/* Prints it all, and gives the keys that it repairs and those that it cannot. See print.c. */
int script_print(struct script *script, int64_t *repaired, int64_t *refused, struct dd_error *err);
/* Appends a comment, and its newline. The dialect may be NULL. */
void script_add_comment(struct dd_buf *out, const struct dd_dialect *dialect, const char *text);

#endif

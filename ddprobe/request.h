/* What the command line asks for, and what that makes of each record. */
#ifndef DDPROBE_REQUEST_H
#define DDPROBE_REQUEST_H

#include "ddprobe/scan/connections.h"
#include "libcommon/catalog/listing.h"
#include "libcommon/record/job.h"

enum {
    UNSET = -1
};

struct request {
    const char *config, *format, *resume;
    bool claim, explain, rows, values, repair_sql, suggest;
    int64_t jobs, connections, duty, retry;
    size_t workers;          /* tables at a time; set by request_digest() */
    struct dd_choice choice; /* among the tables of a whole schema */

    /* These leave a job the same job. */
    int64_t timeout, limit, recheck, recheck_rounds, settle, part_rows;
    const char *hash;
    enum dd_hashing hashing; /* what `hash` names */

    /* These change what is compared. */
    const char *url[DD_SIDES], *timestamp, *timestamp_unit, *from, *to;
    const char *where, *side_where[DD_SIDES], *zone[DD_SIDES];
    json_t *tables[DD_SIDES], *expressions[DD_SIDES], *within;
    json_t *key, *columns, *exclude, *map, *checks, *tolerate;
    int64_t grace, float_digits;
    bool strict;

    char *url_copies[DD_SIDES]; /* see request_hide_urls() */
    json_t *tap;     /* what ddconf says of a --source that is a tap, if it had to be asked */
    json_t *changes; /* the same as definition fields; made by request_digest() */
    json_t *earlier; /* likewise, what the file of --resume holds */
};

/* Checks the flags against each other, and fills in `changes`. */
int request_digest(struct request *request, struct dd_error *err);
/* Moves the URLs out of the command line, so that the process list shows no password. */
void request_hide_urls(struct request *request);
void request_free(struct request *request);

/* Whether the flags name the tables, so that no records are read. */
bool request_is_ad_hoc(const struct request *request);
/* Whether they are all the tables of some schemas, or of a database. */
bool request_is_whole(const struct request *request);
/* Whether the rows that differ are printed, or the SQL for them. */
bool request_shows_rows(const struct request *request);
/* A definition for each --table of an ad-hoc request. They hold the URLs as they were given. */
json_t *request_definitions(const struct request *request, struct dd_error *err);
/* Likewise for one table of a whole schema. */
json_t *request_definition(const struct request *request, const struct dd_listed *table,
                           bool with_structure);
/* Applies the flags that change what is compared. */
int request_change(const struct request *request, json_t *record, struct dd_error *err);
/* Decodes the record, with the flags that leave it the same job. */
int request_decode(const struct request *request, const json_t *record, struct dd_job *job,
                   struct dd_error *err);
struct pace request_pace(const struct request *request, const struct dd_definition *definition);

#endif

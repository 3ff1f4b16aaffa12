/* One connection to MySQL or MariaDB, in a session that is read-only throughout. */
#ifndef DD_MYSQL_LINK_H
#define DD_MYSQL_LINK_H

#include "libcommon/connector/ddconnector.h"
#include "libcommon/connector/mysql/connect.h"

struct my_link {
    MYSQL *connection;
    json_t *settings; /* a cancel needs a second connection */
    unsigned long id;
    unsigned long version; /* 80400 for 8.4.0 */
    long timeout_seconds;
    bool mariadb;
    bool joins;   /* of the statement under way; see struct dd_statement */
    bool holding; /* a snapshot is kept between statements */
};

struct my_link *my_link_open(const struct dd_setting *settings, struct dd_error *err);
void my_link_close(struct my_link *link);
int my_set_timeout(struct my_link *link, long seconds, struct dd_error *err);

/* A literal, which the caller frees. */
char *my_quote(const struct my_link *link, const char *text);

/* Keeps one snapshot until my_release(). Each statement's locks still end with it. */
int my_hold(struct my_link *link, struct dd_error *err);
int my_release(struct my_link *link, struct dd_error *err);

/* Sends a query, and returns its result, whose rows are yet to be fetched; or NULL. */
MYSQL_RES *my_start(const struct my_link *link, const char *sql, struct dd_error *err);
/* Frees a result after its last row. Fails if the rows were cut short or cannot be trusted. */
int my_finish(const struct my_link *link, MYSQL_RES *result, struct dd_error *err);
/* A short answer, as an array of objects keyed by column name and without NULLs; or NULL. */
json_t *my_objects(const struct my_link *link, const char *sql, struct dd_error *err);

#endif

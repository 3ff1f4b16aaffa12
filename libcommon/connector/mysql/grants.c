#include "libcommon/connector/mysql/grants.h"

#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    NO_SUCH_DATABASE = 1049,
    NO_SUCH_TABLE = 1146,
    DATABASE_DENIED = 1044,
    TABLE_DENIED = 1142,
};

/* Whether a line of SHOW GRANTS gives the privilege on the whole schema. */
static bool grants(const char *line, const char *privilege, const char *schema)
{
    const char *on = strstr(line, " ON ");
    if (!on || strncmp(line, "GRANT ", strlen("GRANT ")) != 0)
        return false;
    dd_auto_free char *privileges = dd_strndup(line, (size_t)(on - line));
    dd_auto_buf scope = {0};
    for (const char *at = on + strlen(" ON "); *at; at++)
        if (*at != '\\')
            dd_buf_add_char(&scope, *at);
    dd_auto_free char *own = dd_format("%s.* ", schema);
    return (strstr(privileges, "ALL PRIVILEGES") || strstr(privileges, privilege)) &&
           (strncmp(dd_buf_text(&scope), "*.* ", 4) == 0 ||
            strncmp(dd_buf_text(&scope), own, strlen(own)) == 0);
}

int my_tell_hidden_features(const struct my_link *link, const struct dd_question *question,
                            struct dd_error *err)
{
    static const struct {
        enum dd_feature_kind kind;
        const char *privilege;
    } needs[] = {{DD_TRIGGER, "TRIGGER"}, {DD_ROUTINE, "EXECUTE"}};
    json_auto_t *lines = my_objects(link, "SHOW GRANTS", err);
    dd_auto_free char *schema = dd_quoted(question->text, '`');
    for (size_t i = 0; lines && i < DD_COUNT(needs); i++) {
        bool is_granted = false;
        dd_json_each(lines, row) {
            const char *line = json_string_value(json_object_iter_value(json_object_iter(row)));
            is_granted |= line && grants(line, needs[i].privilege, schema);
        }
        dd_auto_free char *lacks = dd_format("%s ON %s.*", needs[i].privilege, schema);
        if (!is_granted)
            dd_tell(question,
                    (struct dd_fact){DD_FACT_FEATURE, .feature = &(struct dd_feature){
                                                          needs[i].kind, .lacks = lacks}});
    }
    return lines ? 0 : -1;
}

/* A table that does not exist is said to be absent only to a role that could have read it. */
int my_reads_schema(const struct my_link *link, const char *name, struct dd_error *err)
{
    dd_auto_free char *schema = dd_quoted(name ? name : "", '`');
    dd_auto_free char *sql = dd_format("SELECT 1 FROM %s%s`ddtools: no such table` LIMIT 0",
                                       name ? schema : "", name ? "." : "");
    struct dd_error answer = {0};
    json_auto_t *rows = my_objects(link, sql, &answer);
    const unsigned code = mysql_errno(link->connection);
    if (code == TABLE_DENIED || code == DATABASE_DENIED)
        return 0;
    if (rows || code == NO_SUCH_TABLE || code == NO_SUCH_DATABASE)
        return 1;
    *err = answer;
    return -1;
}

int my_ask_grant(const struct my_link *link, const struct dd_question *question,
                 struct dd_error *err)
{
    const int reads = my_reads_schema(link, question->text, err);
    dd_auto_free char *schema = dd_quoted(question->text, '`');
    dd_auto_free char *lacks = dd_format("SELECT ON %s.*", schema);
    if (reads == 0)
        dd_tell(question, (struct dd_fact){DD_FACT_GRANT, .text = lacks});
    return reads < 0 ? -1 : 0;
}

/* The server's other databases are no part of the one that the connection names. */
int my_ask_database(const struct my_link *link, const struct dd_question *question,
                    struct dd_error *err)
{
    static const char sql[] =
        "SELECT TABLE_SCHEMA AS name, MAX(TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')) AS has_tables"
        " FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() GROUP BY TABLE_SCHEMA UNION ALL"
        " SELECT SCHEMA_NAME, 1 FROM information_schema.SCHEMATA WHERE DATABASE() IS NULL"
        " AND SCHEMA_NAME NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema') ORDER BY 1";
    json_auto_t *rows = my_objects(link, sql, err);
    dd_json_each(rows, row) {
        const struct dd_schema schema = {dd_json_text(row, "name"),
                                         dd_text_is(dd_json_text(row, "has_tables"), "1"),
                                         .is_database = true};
        dd_tell(question, (struct dd_fact){DD_FACT_SCHEMA, .schema = schema});
    }
    return rows ? 0 : -1;
}

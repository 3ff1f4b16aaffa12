/*
 * Each query names its cells as struct dd_feature does, and ends in a condition on the schema and
 * the table.
 */
#include "libcommon/connector/mysql/features.h"

#include <string.h>

#include "libcommon/connector/mysql/grants.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

struct asking {
    const struct my_link *link;
    const struct dd_question *question;
    char *schema, *table; /* literals; the table's may be NULL */
};

/* A query is `head`, a condition, and `tail`. */
struct query {
    const char *head, *schema_column, *table_column, *tail;
};

/* A server skips a comment that names a later version, or the other engine. */
static const struct query indexes = {
    "SELECT CASE WHEN INDEX_NAME = 'PRIMARY' THEN 'primary_key' WHEN MAX(NON_UNIQUE) = 0 THEN 'unique_key'"
    " ELSE 'index' END AS kind, MIN(TABLE_NAME) AS `table`, INDEX_NAME AS name,"
    " GROUP_CONCAT(COALESCE(CONCAT('`', REPLACE(COLUMN_NAME, '`', '``'), '`') /*!80013 , EXPRESSION */, NULL)"
    " ORDER BY SEQ_IN_INDEX SEPARATOR ', ') AS parts,"
    " MAX(IF(INDEX_TYPE IN ('BTREE', 'HASH'), NULL, LOWER(INDEX_TYPE))) AS method,"
    " GROUP_CONCAT(IF(COLLATION = 'D' OR (SUB_PART AND INDEX_TYPE = 'BTREE'), CONCAT_WS(' ', 'part', SEQ_IN_INDEX,"
    " CONCAT('cut at ', SUB_PART), IF(COLLATION = 'D', 'DESC', NULL)), NULL) ORDER BY SEQ_IN_INDEX SEPARATOR ', ') AS options,"
    " MAX(COMMENT = 'disabled' /*!80000 OR IS_VISIBLE = 'NO' */ /*M!100600 OR IGNORED = 'YES' */) AS idle"
    " FROM information_schema.STATISTICS",
    "TABLE_SCHEMA", "TABLE_NAME", " GROUP BY CAST(TABLE_NAME AS BINARY), INDEX_NAME"};

static const struct query foreign_keys = {
    "SELECT 'foreign_key' AS kind, MIN(TABLE_NAME) AS `table`, CONSTRAINT_NAME AS name,"
    " GROUP_CONCAT('`', REPLACE(COLUMN_NAME, '`', '``'), '`' ORDER BY ORDINAL_POSITION SEPARATOR ', ') AS parts,"
    " MIN(NULLIF(REFERENCED_TABLE_SCHEMA, TABLE_SCHEMA)) AS parent_schema, MIN(REFERENCED_TABLE_NAME) AS parent,"
    " GROUP_CONCAT('`', REPLACE(REFERENCED_COLUMN_NAME, '`', '``'), '`' ORDER BY ORDINAL_POSITION SEPARATOR ', ')"
    " AS parent_parts FROM information_schema.KEY_COLUMN_USAGE",
    "TABLE_SCHEMA", "TABLE_NAME",
    " AND REFERENCED_TABLE_NAME IS NOT NULL GROUP BY CAST(TABLE_NAME AS BINARY), CONSTRAINT_NAME"};

static const struct query actions = {
    "SELECT TABLE_NAME AS `table`, CONSTRAINT_NAME AS name, UPDATE_RULE AS on_update, DELETE_RULE AS on_delete"
    " FROM information_schema.REFERENTIAL_CONSTRAINTS",
    "CONSTRAINT_SCHEMA", "TABLE_NAME", ""};

static const struct query mariadb_checks = {
    "SELECT 'check' AS kind, TABLE_NAME AS `table`, CONSTRAINT_NAME AS name, CHECK_CLAUSE AS text"
    " FROM information_schema.CHECK_CONSTRAINTS",
    "CONSTRAINT_SCHEMA", "TABLE_NAME", ""};

static const struct query mysql_checks = {
    "SELECT 'check' AS kind, TABLE_NAME AS `table`, CONSTRAINT_NAME AS name, CHECK_CLAUSE AS text,"
    " ENFORCED = 'NO' AS idle FROM information_schema.TABLE_CONSTRAINTS"
    " JOIN information_schema.CHECK_CONSTRAINTS USING (CONSTRAINT_SCHEMA, CONSTRAINT_NAME)",
    "TABLE_SCHEMA", "TABLE_NAME", " AND CONSTRAINT_TYPE = 'CHECK'"};

static const struct query triggers = {
    "SELECT 'trigger' AS kind, EVENT_OBJECT_TABLE AS `table`, TRIGGER_NAME AS name FROM information_schema.TRIGGERS",
    "EVENT_OBJECT_SCHEMA", "EVENT_OBJECT_TABLE", ""};

static const struct query routines = {
    "SELECT 'routine' AS kind, ROUTINE_NAME AS name FROM information_schema.ROUTINES",
    "ROUTINE_SCHEMA", NULL, ""};

static const struct query relations = {
    "SELECT TABLE_NAME AS name, TABLE_TYPE AS type, AUTO_INCREMENT AS next,"
    " CONCAT('`', REPLACE(TABLE_SCHEMA, '`', '``'), '`.`', REPLACE(TABLE_NAME, '`', '``'), '`') AS quoted,"
    " ENGINE IN ('MEMORY', 'MyISAM', 'MRG_MyISAM', 'CSV', 'BLACKHOLE') AS fragile"
    " FROM information_schema.TABLES",
    "TABLE_SCHEMA", "TABLE_NAME", ""};

static const struct query columns = {
    "SELECT TABLE_NAME AS `table`, CONCAT('`', REPLACE(COLUMN_NAME, '`', '``'), '`') AS parts,"
    " IS_NULLABLE AS nullable, DATA_TYPE AS type, COLUMN_TYPE AS declared, COLUMN_DEFAULT AS `default`,"
    " EXTRA AS extra, GENERATION_EXPRESSION AS formula FROM information_schema.COLUMNS",
    "TABLE_SCHEMA", "TABLE_NAME", ""};

static json_t *rows_of(const struct asking *asking, const struct query *query, struct dd_error *err)
{
    dd_auto_buf sql = {0};
    if (asking->table && !query->table_column)
        return json_array();
    dd_buf_addf(&sql, "%s WHERE %s = %s", query->head, query->schema_column, asking->schema);
    if (asking->table)
        dd_buf_addf(&sql, " AND %s = %s", query->table_column, asking->table);
    dd_buf_add(&sql, query->tail);
    return my_objects(asking->link, sql.data, err);
}

/* With `as_quotes`, an escaped quote is doubled, as the standard has it. */
static char *unescaped(const char *sql, bool as_quotes)
{
    struct dd_buf out = {0};
    for (; *sql; sql++) {
        if (*sql == '\\' && (sql[1] == '\\' || sql[1] == '\''))
            dd_buf_add(&out, *++sql == '\'' && as_quotes ? "'" : "");
        dd_buf_add_char(&out, *sql);
    }
    return dd_buf_detach(&out);
}

/* MySQL escapes a whole expression once more than MariaDB does. The caller frees it. */
static char *standard_sql(const struct asking *asking, const char *sql)
{
    dd_auto_free char *once = asking->link->mariadb ? dd_strdup(sql) : unescaped(sql, false);
    return unescaped(once, true);
}

static int tell_rows(const struct asking *asking, const struct query *query, struct dd_error *err)
{
    json_auto_t *rows = rows_of(asking, query, err);
    dd_json_each(rows, row) {
        const char *field = dd_json_text(row, "text") ? "text" : "parts";
        dd_auto_free char *sql = standard_sql(asking, dd_json_text_or(row, field, ""));
        dd_json_set_text(row, field, *sql ? sql : NULL);
        dd_tell_feature(asking->question, row);
    }
    return rows ? 0 : -1;
}

/* Reads a foreign key's actions from the end of its line in the table's definition. */
static void read_actions(json_t *key, const char *definition)
{
    static const char *const events[][2] = {{"on_delete", " ON DELETE "},
                                            {"on_update", " ON UPDATE "}};
    static const char *const words[] = {"CASCADE", "SET NULL", "SET DEFAULT"};
    dd_auto_free char *name = dd_quoted(dd_json_text_or(key, "name", ""), '`');
    dd_auto_free char *start = dd_format("\n  CONSTRAINT %s FOREIGN KEY ", name);
    const char *found = strstr(definition, start);
    if (!found)
        return;
    dd_auto_free char *line =
        dd_strndup(found + strlen(start), strcspn(found + strlen(start), "\n"));
    const char *end = strrchr(line, ')');
    for (size_t event = 0; end && event < DD_COUNT(events); event++) {
        const char *at = strstr(end, events[event][1]);
        dd_json_set_text(key, events[event][0], "NO ACTION");
        for (size_t i = 0; at && i < DD_COUNT(words); i++)
            if (strncmp(at + strlen(events[event][1]), words[i], strlen(words[i])) == 0)
                dd_json_set_text(key, events[event][0], words[i]);
    }
}

/* MariaDB shows the actions to a role that may only read in no other way. */
static int show_actions(const struct asking *asking, json_t *key, json_t *definitions,
                        struct dd_error *err)
{
    const char *table = dd_json_text_or(key, "table", "");
    if (!json_object_get(definitions, table)) {
        dd_auto_free char *schema = dd_quoted(asking->question->text, '`');
        dd_auto_free char *name = dd_quoted(table, '`');
        dd_auto_free char *sql = dd_format(
            "SET STATEMENT sql_quote_show_create = 1 FOR SHOW CREATE TABLE %s.%s", schema, name);
        json_auto_t *rows = my_objects(asking->link, sql, err);
        if (!rows)
            return -1;
        dd_json_set_text(definitions, table,
                         dd_json_text_or(json_array_get(rows, 0), "Create Table", ""));
    }
    read_actions(key, dd_json_text(definitions, table));
    if (!json_object_get(key, "on_delete"))
        return dd_fail(err, "cannot find the actions of the foreign key %s",
                       dd_json_text(key, "name"));
    return 0;
}

static char *key_of(const json_t *row)
{
    return dd_format("%s\n%s", dd_json_text_or(row, "table", ""), dd_json_text_or(row, "name", ""));
}

static int tell_foreign_keys(const struct asking *asking, struct dd_error *err)
{
    static const char *const events[] = {"on_delete", "on_update"};
    json_auto_t *keys = rows_of(asking, &foreign_keys, err);
    if (!json_array_size(keys))
        return keys ? 0 : -1;
    json_auto_t *rules = rows_of(asking, &actions, err);
    if (!rules)
        return -1;
    json_auto_t *by_name = json_object(), *definitions = json_object();
    dd_json_each(rules, rule) {
        dd_auto_free char *name = key_of(rule);
        dd_json_set(by_name, name, json_incref(rule));
    }
    dd_json_each(keys, key) {
        dd_auto_free char *name = key_of(key);
        const json_t *rule = json_object_get(by_name, name);
        if (!rule && show_actions(asking, key, definitions, err))
            return -1;
        for (size_t i = 0; rule && i < DD_COUNT(events); i++) {
            const char *action = dd_json_text(rule, events[i]);
            dd_json_set_text(key, events[i], dd_text_is(action, "RESTRICT") ? "NO ACTION" : action);
        }
        dd_tell_feature(asking->question, key);
    }
    return 0;
}

static void tell(const struct asking *asking, struct dd_feature feature)
{
    dd_tell(asking->question, (struct dd_fact){DD_FACT_FEATURE, .feature = &feature});
}

static char *next_of(const char *sequence)
{
    return dd_format("(SELECT next_not_cached_value FROM %s)", sequence);
}

/* MariaDB gives a default as SQL. MySQL gives a constant bare, which is SQL only for bits or a
 * number. */
static void tell_default(const struct asking *asking, const json_t *column,
                         struct dd_feature feature)
{
    static const char call[] = "nextval(";
    const char *value = dd_json_text(column, "default");
    if (!value || (asking->link->mariadb && dd_text_is(value, "NULL")))
        return;
    const char *type = dd_json_text(column, "type");
    const bool is_sql = asking->link->mariadb || dd_text_is(type, "bit") ||
                        dd_text_is(type, "decimal") ||
                        strstr(dd_json_text_or(column, "extra", ""), "DEFAULT_GENERATED") ||
                        strncmp(value, "CURRENT_TIMESTAMP", strlen("CURRENT_TIMESTAMP")) == 0;
    dd_auto_free char *sql = is_sql ? standard_sql(asking, value) : dd_quoted(value, '\'');
    if (strncmp(sql, call, strlen(call)) != 0 || strchr(sql, ')') != sql + strlen(sql) - 1) {
        feature.kind = DD_DEFAULT;
        feature.text = sql;
        tell(asking, feature);
        return;
    }
    sql[strlen(sql) - 1] = '\0';
    dd_auto_free char *next = next_of(sql + strlen(call));
    feature.kind = DD_COUNTER;
    feature.sql = sql + strlen(call);
    feature.next = next;
    tell(asking, feature);
}

static void tell_column(const struct asking *asking, const json_t *column, const json_t *table)
{
    const char *extra = dd_json_text_or(column, "extra", "");
    const char *type = dd_json_text_or(column, "type", "");
    const char *formula = dd_json_text_or(column, "formula", "");
    const char *name = dd_json_text(column, "table"), *parts = dd_json_text(column, "parts");
    if (dd_text_is(dd_json_text(column, "nullable"), "NO"))
        tell(asking, (struct dd_feature){DD_NOT_NULL, name, .parts = parts});
    if (strcasestr(extra, "on update"))
        tell(asking, (struct dd_feature){DD_ON_UPDATE, name, .parts = parts});
    if (strstr(extra, "auto_increment"))
        tell(asking, (struct dd_feature){DD_COUNTER, name, .parts = parts,
                                         .next = dd_json_text_or(table, "next", "1")});
    else if (!*formula)
        tell_default(asking, column, (struct dd_feature){.table = name, .parts = parts});
    if (*formula) {
        dd_auto_free char *sql = standard_sql(asking, formula);
        tell(asking, (struct dd_feature){DD_GENERATED, name, .parts = parts, .text = sql});
    }
    const char *list = strchr(dd_json_text_or(column, "declared", ""), '(');
    if (list && (dd_text_is(type, "enum") || dd_text_is(type, "set"))) {
        dd_auto_free char *labels = unescaped(list + 1, true);
        labels[strlen(labels) - (*labels != '\0')] = '\0';
        tell(asking, (struct dd_feature){DD_LABELS, name, .parts = parts, .text = labels});
    }
}

static int tell_relations(const struct asking *asking, struct dd_error *err)
{
    json_auto_t *listed = rows_of(asking, &relations, err);
    json_auto_t *all_columns = listed ? rows_of(asking, &columns, err) : NULL;
    json_auto_t *tables = json_object();
    dd_json_each(listed, relation) {
        const char *name = dd_json_text(relation, "name"), *sql = dd_json_text(relation, "quoted");
        dd_auto_free char *next = next_of(sql);
        if (dd_text_is(dd_json_text(relation, "type"), "VIEW"))
            tell(asking, (struct dd_feature){DD_VIEW_NAME, .name = name});
        else if (dd_text_is(dd_json_text(relation, "type"), "SEQUENCE"))
            tell(asking, (struct dd_feature){DD_SEQUENCE, .name = name, .sql = sql, .next = next});
        else
            dd_json_set(tables, name, json_incref(relation));
        if (json_object_get(tables, name) && !dd_text_is(dd_json_text(relation, "fragile"), "1"))
            tell(asking, (struct dd_feature){DD_DURABILITY, .table = name});
    }
    dd_json_each(all_columns, column) {
        const json_t *table = json_object_get(tables, dd_json_text(column, "table"));
        if (table)
            tell_column(asking, column, table);
    }
    return all_columns ? 0 : -1;
}

int my_ask_features(const struct my_link *link, const struct dd_question *question,
                    struct dd_error *err)
{
    dd_auto_free char *schema = my_quote(link, question->text);
    dd_auto_free char *table =
        question->table_count ? my_quote(link, question->tables->table) : NULL;
    const struct asking asking = {link, question, schema, table};
    const bool has_checks = link->version >= (link->mariadb ? 100310 : 80016);
    if (tell_relations(&asking, err) || tell_rows(&asking, &indexes, err) ||
        tell_foreign_keys(&asking, err) ||
        (has_checks && tell_rows(&asking, link->mariadb ? &mariadb_checks : &mysql_checks, err)) ||
        tell_rows(&asking, &triggers, err) || tell_rows(&asking, &routines, err))
        return -1;
    dd_tell(question,
            (struct dd_fact){DD_FACT_SPELLING, .text = link->mariadb ? "mariadb" : "mysql"});
    return my_tell_hidden_features(link, question, err);
}

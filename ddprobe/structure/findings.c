/* No finding holds a counter's value, since that is a key. */
#include "ddprobe/structure/findings.h"

#include "libcommon/catalog/features.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/record.h"
#include "libcommon/wording/words.h"

enum {
    SQL_BYTES = 200
};

static const struct {
    const char *noun, *without_it;
} words[DD_FEATURE_KINDS] = {
    [DD_PRIMARY_KEY] = {"the primary key", "duplicate rows can be inserted, and upserts will fail"},
    [DD_UNIQUE_KEY] = {"the unique key", "duplicates can be inserted"},
    [DD_FOREIGN_KEY] = {"the foreign key", "rows can refer to a parent that does not exist"},
    [DD_INDEX] = {"the index", "queries that used it will be slower"},
    [DD_EXCLUSION] = {"the exclusion constraint", "rows that conflict can be inserted"},
    [DD_DURABILITY] = {"the table's durability", "a crash can empty or damage it"},
    [DD_NOT_NULL] = {"NOT NULL on", "NULL can be stored there"},
    [DD_DEFAULT] = {"the default of", "an insert that leaves it out will store NULL, or fail"},
    [DD_GENERATED] = {"the formula of", "the column will not be computed"},
    [DD_ON_UPDATE] = {"ON UPDATE of", "an update will not stamp the row"},
    [DD_LABELS] = {"the list of values of", "storing one that it lacks will fail"},
    [DD_COUNTER] = {"the counter of", "an insert that leaves it out will get no number"},
    [DD_CONDITION] = {"the check", "rows that break it can be stored"},
    [DD_TRIGGER] = {"the trigger", "what it did on a write will not be done"},
    [DD_VIEW_NAME] = {"the view", "queries that use it will fail"},
    [DD_ROUTINE] = {"the routine", "calls to it will fail"},
    [DD_SEQUENCE] = {"the sequence", "asking it for a number will fail"},
    [DD_EXTENSION] = {"the extension", "whatever uses it will fail"},
};

static void add_sql(struct dd_buf *out, const char *before, const char *sql, const char *after)
{
    if (!sql)
        return;
    dd_auto_buf line = {0};
    dd_text_one_line(&line, sql);
    dd_buf_add(out, before);
    dd_words_clip(out, dd_buf_text(&line), SQL_BYTES);
    dd_buf_add(out, after);
}

/* "the foreign key fk_owner (owner_id) to people" */
static void add_subject(struct dd_buf *out, const struct dd_feature *feature)
{
    const enum dd_feature_kind kind = feature->kind;
    dd_buf_add(out, words[kind].noun);
    if (kind >= DD_NOT_NULL && kind <= DD_COUNTER) {
        add_sql(out, " ", feature->parts, "");
        return;
    }
    add_sql(out, " ", kind == DD_PRIMARY_KEY ? NULL : feature->name, "");
    add_sql(out, " (", feature->parts, ")");
    add_sql(out, " to ", feature->parent, "");
    add_sql(out, " of the partition ", feature->partition, "");
    if (kind == DD_CONDITION || kind == DD_EXCLUSION)
        add_sql(out, " (", feature->text, ")");
    else if (kind == DD_ROUTINE)
        add_sql(out, "(", feature->text, ")");
    else if (kind != DD_SEQUENCE)
        add_sql(out, " where ", feature->text, "");
}

static json_t *new_finding(const char *type, const char *change, const char *what,
                           const char *effect)
{
    json_t *finding = dd_record_new("finding");
    dd_json_set_text(finding, "status", dd_status_name(effect ? DD_FAIL : DD_PASS));
    dd_json_set_text(finding, "type", type);
    dd_json_set_text(finding, "change", change);
    dd_json_set_text(finding, "what", what);
    dd_json_set_text(finding, "effect", effect);
    dd_auto_free char *message = effect ? dd_format("%s, so %s", what, effect) : dd_strdup(what);
    dd_json_set_text(finding, "message", message);
    return finding;
}

static json_t *of_feature(const struct dd_feature *feature, const char *change, const char *what,
                          const char *effect)
{
    json_t *finding = new_finding(dd_feature_names[feature->kind], change, what, effect);
    if (feature->name)
        dd_json_set_text(finding, "name", feature->name);
    return finding;
}

static void add_change(struct dd_buf *out, const char *verb, const char *was, const char *is)
{
    dd_buf_add(out, verb);
    add_sql(out, " ", is ? is : "none", "");
    add_sql(out, " in place of ", was ? was : "none", "");
}

/* Ends the sentence, and returns what follows from it. */
static const char *add_shortfall(struct dd_buf *what, const struct dd_feature *source,
                                 const struct dd_feature *target, enum shortfall shortfall)
{
    const enum dd_feature_kind kind = source->kind;
    switch (shortfall) {
    case SHORT_IDLE:
        if (kind == DD_FOREIGN_KEY || kind == DD_CONDITION || kind == DD_NOT_NULL) {
            dd_buf_add(what, " is not validated, or not enforced");
            return "the rows that are there may break it";
        }
        dd_buf_add(what, kind == DD_TRIGGER ? " is disabled" : " is invalid or not in use");
        return words[kind].without_it;
    case SHORT_NOT_PRIMARY:
        dd_buf_add(what, " is only a unique key");
        return "replication and other tools will find no primary key";
    case SHORT_NOT_UNIQUE:
        dd_buf_add(what, " is an index that is not unique");
        return words[kind].without_it;
    case SHORT_PREDICATE:
        add_sql(what, " covers only the rows where ", target->text, "");
        return words[kind].without_it;
    case SHORT_OPTIONS:
        if (dd_text_is(source->method, target->method) || source->method == target->method)
            add_change(what, " has the options", source->options, target->options);
        else
            add_change(what, " has the method", source->method, target->method);
        return "it will not act as it did";
    case SHORT_INCLUDED:
        add_change(what, " includes", source->included, target->included);
        return "queries that read only the index will be slower";
    case SHORT_ON_DELETE:
        add_change(what, " has ON DELETE", source->on_delete, target->on_delete);
        return "deleting a parent will act otherwise";
    case SHORT_ON_UPDATE:
        add_change(what, " has ON UPDATE", source->on_update, target->on_update);
        return "changing a parent's key will act otherwise";
    case SHORT_TEXT:
        if (kind == DD_CONDITION || kind == DD_EXCLUSION) {
            add_sql(what, " has become (", target->text, ")");
            return "it admits other rows than it did";
        }
        add_change(what, " is", source->text, target->text);
        return kind == DD_LABELS ? words[kind].without_it : "new rows will get another value";
    case SHORT_LIMIT:
        dd_buf_add(what, " has a lower limit");
        return "it will run out of numbers sooner";
    case SHORT_BEHIND_COLUMN:
        dd_buf_add(what, " is behind the values in the column");
        return "inserts will be given numbers that are taken";
    case SHORT_BEHIND_SOURCE:
        dd_buf_add(what, " is behind the source's");
        return "it will hand out numbers that the source has used";
    default:
        if (kind == DD_DEFAULT || kind == DD_GENERATED)
            add_sql(what, " (", source->text, ")");
        dd_buf_add(what, " is missing");
        return words[kind].without_it;
    }
}

json_t *finding_of_loss(const struct dd_feature *source, const struct dd_feature *target,
                        enum shortfall shortfall)
{
    dd_auto_buf what = {0};
    add_subject(&what, source);
    const char *effect = add_shortfall(&what, source, target, shortfall);
    const char *change = shortfall == SHORT_MISSING ? "missing" : "changed";
    return of_feature(source, shortfall >= SHORT_BEHIND_COLUMN ? "behind" : change, what.data,
                      effect);
}

json_t *finding_of_gain(const struct dd_feature *target)
{
    dd_auto_buf what = {0};
    add_subject(&what, target);
    dd_buf_add(&what, " is only in the target");
    return of_feature(target, "gained", what.data, NULL);
}

json_t *finding_of_column(const struct dd_column *source, const struct dd_column *target,
                          const char *effect)
{
    dd_auto_buf what = {0};
    dd_buf_addf(&what, "the column %s", source->name);
    if (target && dd_text_is(source->declared, target->declared))
        dd_buf_add(&what, " has a narrower type of the same name");
    else if (target)
        add_change(&what, " is", source->declared, target->declared);
    else
        dd_buf_add(&what, " is missing");
    json_t *finding =
        new_finding(target ? "type" : "column", target ? "changed" : "missing", what.data, effect);
    dd_json_set(finding, "columns", json_pack("[o]", dd_json_string(source->name)));
    return finding;
}

json_t *finding_of_table(const struct dd_table *target)
{
    const bool is_foreign = target->kind == DD_FOREIGN_TABLE;
    dd_auto_free char *what =
        dd_format("the table has become a %s", is_foreign ? "foreign table" : "view");
    json_t *finding =
        new_finding("table", "changed", what, "its rows are kept, and written, elsewhere");
    dd_json_set_text(finding, "name", target->name);
    return finding;
}

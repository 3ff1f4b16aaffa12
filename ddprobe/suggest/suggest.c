/*
 * What the tables share is said once, in data_diff_defaults, and a table's block holds only what is
 * its own. Where the tap has defaults already, they stand, and no second set is printed. A table
 * that cannot be checked is listed without a block, under a comment that says why.
 */
#include "ddprobe/suggest/suggest.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ddprobe/suggest/advice.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/settings/yaml.h"
#include "libcommon/time/duration.h"

enum {
    IN_DEFAULTS = 2, /* indents */
    IN_SCHEMA = 4,
    IN_TABLES = 6,
    IN_BLOCK = 10,
};

/* The definition's fields that a config spells the same way. The first kind suit every table. */
static const char *const shared_fields[] = {
    "checks",       "where",  "source_where", "target_where", "tolerate",
    "float_digits", "strict", "source_zone",  "target_zone",
};
static const char *const own_fields[] = {"column_map", "column_rules", "timestamp_unit"};

static const char *const schedule[][2] = {
    {"frequency", "\"0 */6 * * *\""}, {"window_start", "-15h"}, {"window_end", "-3h"}};

/*
 * A config folds a target's name as loaders do, unless it stands in double quotes. Returns NULL
 * if `written` folds to `name` anyway, else the quoted name, which the caller frees.
 */
static char *quote_unless_folded(const char *written, const char *name, enum dd_folding folding)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    dd_auto_free char *folded = dd_text_change_case(written, folding == DD_FOLD_UPPER);
    if (dd_text_is(folded, name) && !written[strspn(written, plain)])
        return NULL;
    struct dd_buf quoted = {0};
    dd_buf_add_char(&quoted, '"');
    for (const char *at = name; *at; at++)
        dd_buf_addf(&quoted, "%c%s", *at, *at == '"' ? "\"" : "");
    dd_buf_add_char(&quoted, '"');
    return dd_buf_detach(&quoted);
}

static void add_duration(struct dd_buf *out, int indent, const char *key, int64_t seconds)
{
    if (seconds < 0)
        return;
    dd_buf_addf(out, "%*s%s: ", indent, "", key);
    dd_duration_format(out, seconds);
    dd_buf_add_char(out, '\n');
}

static void add_fields(struct dd_buf *out, int indent, const json_t *record,
                       const char *const *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (json_object_get(record, fields[i]))
            dd_yaml_value(out, indent, fields[i], json_object_get(record, fields[i]));
}

/* What the command line said of every table. */
static void add_options(struct dd_buf *out, int indent, const struct suggestion *suggestion)
{
    add_fields(out, indent, suggestion->changes, shared_fields, DD_COUNT(shared_fields));
    if (suggestion->hash)
        dd_yaml_text(out, indent, "hash", suggestion->hash);
    add_duration(out, indent, "grace", dd_json_integer(suggestion->changes, "grace_seconds", -1));
    add_duration(out, indent, "settle", suggestion->settle_seconds);
    add_duration(out, indent, "statement_timeout", suggestion->timeout_seconds);
}

static void add_defaults(struct dd_buf *out, const struct suggestion *suggestion)
{
    dd_buf_add(out,
               "# Suggested by ddprobe from the catalogs; ddtools-config(5) explains each key.\n");
    const bool is_comment = suggestion->tap_defaults;
    if (is_comment && dd_json_contains(suggestion->tap_defaults, "frequency"))
        return;
    if (is_comment)
        dd_buf_add(out,
                   "# To compare windows as well as whole tables, add to data_diff_defaults:\n");
    else
        dd_buf_add(out, "data_diff_defaults:\n"
                        "  # Windows, for the tables with a timestamp. End them further back than "
                        "replication lags.\n");
    for (size_t i = 0; i < DD_COUNT(schedule); i++)
        dd_buf_addf(out, "%s  %s: %s\n", is_comment ? "#" : "", schedule[i][0], schedule[i][1]);
    if (!is_comment)
        add_options(out, IN_DEFAULTS, suggestion);
}

/* Ends a table's entry with the block `keys`, and with the options if the defaults lack them. */
static void add_block(struct dd_buf *out, struct dd_buf *keys, const struct suggestion *suggestion)
{
    if (suggestion->tap_defaults)
        add_options(keys, IN_BLOCK, suggestion);
    dd_buf_addf(out, "%*sdata_diff:%s\n%s", IN_BLOCK - 2, "", keys->length ? "" : " {}",
                dd_buf_text(keys));
}

static bool has_outer_space(const char *name)
{
    return name && *name &&
           (isspace((unsigned char)*name) || isspace((unsigned char)name[strlen(name) - 1]));
}

/* ddconf trims the names that it reads. */
static bool can_be_configured(const char *table, const struct advice *advice)
{
    bool trimmed = has_outer_space(table) || has_outer_space(advice->timestamp);
    dd_json_each(advice->key, name)
        trimmed |= has_outer_space(json_string_value(name));
    dd_json_each(advice->excluded, name)
        trimmed |= has_outer_space(json_string_value(name));
    return !trimmed;
}

void suggest_nothing(const char *why)
{
    dd_auto_buf out = {0};
    dd_auto_free char *sentence = dd_format("Not checked: %s.", why);
    dd_yaml_comment(&out, IN_BLOCK - 2, sentence);
    dd_write(out.data, out.length);
}

int suggest_block(const struct suggestion *suggestion, const struct run *run, const json_t *record,
                  struct dd_error *err)
{
    const struct dd_definition *definition = &run->job->definition;
    const struct dd_table_name *name = definition->table;
    struct dd_session *const sessions[] = {run->connections->each[DD_SOURCE].session,
                                           run->connections->each[DD_TARGET].session};
    struct pairing pairing DD_CLEANUP(pairing_free) = {0};
    if (dd_tables_describe(run->tables, sessions, name, DD_SIDES, err) ||
        pairing_make(&pairing, definition, run->tables, sessions, NULL, err))
        return -1;
    if (!pairing.count || (pairing.faults.in_key && !pairing.key_is_row)) {
        suggest_nothing("its key cannot be compared with the target's");
        return 0;
    }
    struct advice advice DD_CLEANUP(advice_free) = {0};
    advise(&advice, &pairing, run->tables, definition);
    if (!can_be_configured(name[DD_SOURCE].table, &advice)) {
        suggest_nothing("a config cannot hold a name that starts or ends in a space");
        return 0;
    }

    dd_auto_buf out = {0};
    dd_auto_buf keys = {0};
    dd_json_each(advice.doubts, doubt)
        dd_yaml_comment(&out, IN_BLOCK - 2, json_string_value(doubt));
    dd_auto_free char *renamed = quote_unless_folded(name[DD_SOURCE].table, name[DD_TARGET].table,
                                                     sessions[DD_TARGET]->dialect->folding);
    if (renamed)
        dd_yaml_text(&keys, IN_BLOCK, "target_table", renamed);
    /* The source's own key, all columns and no timestamp go without saying, unless a default says
     * otherwise. */
    const json_t *defaults = suggestion->tap_defaults;
    if (json_array_size(advice.key) &&
        (definition->key_columns || dd_json_contains(defaults, "key_column")))
        dd_yaml_value(&keys, IN_BLOCK, "key_column", advice.key);
    if (!definition->all_columns)
        dd_yaml_value(&keys, IN_BLOCK, "compare_columns", definition->compare_columns);
    if (json_array_size(advice.excluded))
        dd_yaml_value(&keys, IN_BLOCK, "exclude_columns", advice.excluded);
    if (advice.timestamp || dd_json_contains(defaults, "timestamp_column"))
        dd_yaml_text(&keys, IN_BLOCK, "timestamp_column", advice.timestamp ? advice.timestamp : "");
    if (advice.row_limit)
        dd_buf_addf(&keys, "%*srow_limit: %" PRId64 "\n", IN_BLOCK, "", advice.row_limit);
    add_fields(&keys, IN_BLOCK, record, own_fields, DD_COUNT(own_fields));
    add_block(&out, &keys, suggestion);
    dd_write(out.data, out.length);
    return 0;
}

void suggest_name(const struct suggestion *suggestion, const struct dd_listing *listing,
                  size_t index, enum dd_folding target_folding)
{
    const struct dd_listed *table = &listing->tables[index];
    const char *source = table->name[DD_SOURCE].schema;
    const char *target = table->name[DD_TARGET].schema;
    dd_auto_buf out = {0};
    if (index == 0) {
        add_defaults(&out, suggestion);
        dd_buf_add(&out, "schemas:\n");
    }
    if (index == 0 || !dd_text_is(table[-1].name[DD_SOURCE].schema, source)) {
        dd_auto_free char *quoted = quote_unless_folded(target, target, target_folding);
        dd_yaml_text(&out, IN_SCHEMA - 2, "- source_schema", source);
        dd_yaml_text(&out, IN_SCHEMA, "target_schema", quoted ? quoted : target);
        dd_buf_addf(&out, "%*stables:\n", IN_SCHEMA, "");
        if (!listing->choice->only && !listing->choice->skip) {
            dd_auto_buf keys = {0};
            dd_buf_addf(&out, "%*s- table_name: \"*\" # those that are made later\n", IN_TABLES,
                        "");
            add_block(&out, &keys, suggestion);
        }
    }
    dd_yaml_text(&out, IN_TABLES, "- table_name", table->name[DD_SOURCE].table);
    dd_write(out.data, out.length);
}

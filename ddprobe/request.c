#include "ddprobe/request.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "ddprobe/resume.h"
#include "ddprobe/scan/where.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/record.h"
#include "libcommon/settings/ask.h"

bool request_is_ad_hoc(const struct request *request)
{
    return request->url[DD_SOURCE] || request->url[DD_TARGET] || request->tables[DD_SOURCE] ||
           request->tables[DD_TARGET] || request->choice.schemas[DD_SOURCE];
}

bool request_is_whole(const struct request *request)
{
    return request->choice.schemas[DD_SOURCE] ||
           (request_is_ad_hoc(request) && !request->tables[DD_SOURCE] &&
            !request->tables[DD_TARGET]);
}

bool request_shows_rows(const struct request *request)
{
    return request->rows || request->values || request->repair_sql;
}

static void set_list(json_t *changes, const char *field, json_t *list)
{
    if (list)
        dd_json_set(changes, field, json_incref(list));
}

static void set_text(json_t *changes, const char *field, const char *text)
{
    if (text)
        dd_json_set_text(changes, field, text);
}

static void set_side_texts(json_t *changes, const char *field, const char *const texts[DD_SIDES])
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        dd_auto_free char *name = dd_format("%s_%s", dd_side_names[side], field);
        set_text(changes, name, texts[side]);
    }
}

/* The object at `key`, which is made if need be. */
static json_t *object_at(json_t *parent, const char *key)
{
    if (!json_is_object(json_object_get(parent, key)))
        dd_json_set(parent, key, json_object());
    return json_object_get(parent, key);
}

/* An option whose values are COLUMN=TEXT. */
struct column_option {
    const char *name, *form;
    const json_t *values;
    const char *rule; /* the member of column_rules that it sets; NULL for column_map */
};

static int set_by_column(json_t *changes, const struct column_option *option, struct dd_error *err)
{
    dd_json_each(option->values, value) {
        const char *text = json_string_value(value);
        const char *equals = strchr(text, '=');
        if (!equals || equals == text || !equals[1])
            return dd_refuse(err, "%s: '%s' is not %s", option->name, text, option->form);
        dd_auto_free char *column = dd_strndup(text, (size_t)(equals - text));
        json_t *holder = option->rule ? object_at(object_at(changes, "column_rules"), column)
                                      : object_at(changes, "column_map");
        const char *key = option->rule ? option->rule : column;
        if (json_object_get(holder, key) && !dd_text_is(dd_json_text(holder, key), equals + 1))
            dd_say("warning: %s names %s more than once; only the last counts", option->name,
                   column);
        dd_json_set_text(holder, key, equals + 1);
    }
    return 0;
}

static int set_column_options(const struct request *request, json_t *changes, struct dd_error *err)
{
    const struct column_option options[] = {
        {"--map", "SOURCE_COLUMN=TARGET_COLUMN", request->map, .rule = NULL},
        {"--within", "COLUMN=AMOUNT", request->within, .rule = "within"},
        {"--source-expr", "COLUMN=SQL", request->expressions[DD_SOURCE], .rule = "source_expr"},
        {"--target-expr", "COLUMN=SQL", request->expressions[DD_TARGET], .rule = "target_expr"},
    };
    for (size_t i = 0; i < DD_COUNT(options); i++)
        if (set_by_column(changes, &options[i], err))
            return -1;
    return 0;
}

static int set_time(json_t *changes, const char *field, const char *text, dd_instant now,
                    struct dd_error *err)
{
    dd_instant instant = 0;
    if (text && dd_instant_parse_relative(text, now, &instant, err))
        return -1;
    if (text)
        dd_json_set_text(changes, field, dd_instant_text(instant).text);
    return 0;
}

static int gather_changes(const struct request *request, json_t *changes, struct dd_error *err)
{
    set_list(changes, "key_columns", request->key);
    set_list(changes, "compare_columns", request->columns);
    set_list(changes, "exclude_columns", request->exclude);
    set_list(changes, "checks", request->checks);
    set_list(changes, "tolerate", request->tolerate);
    if (dd_json_contains(request->columns, "*"))
        dd_json_set_text(changes, "compare_columns", "*");
    set_text(changes, "timestamp_column", request->timestamp);
    set_text(changes, "timestamp_unit", request->timestamp_unit);
    set_text(changes, "where", request->where);
    set_side_texts(changes, "where", request->side_where);
    set_side_texts(changes, "zone", request->zone);
    if (request->strict)
        dd_json_set(changes, "strict", json_true());
    if (request->float_digits != UNSET)
        dd_json_set(changes, "float_digits", json_integer(request->float_digits));
    if (request->grace != UNSET) {
        dd_json_set(changes, "grace_seconds", json_integer(request->grace));
        dd_json_set(changes, "window_end_seconds", json_null());
    }
    const dd_instant now = dd_now() / 1000 * 1000;
    if (set_time(changes, "window_start", request->from, now, err))
        return dd_wrap(err, "--from");
    if (request->from)
        dd_json_set(changes, "last_stamp", json_null());
    if (set_time(changes, "window_end", request->to, now, err))
        return dd_wrap(err, "--to");
    return set_column_options(request, changes, err);
}

static json_t *plain_definition(const char *check, const char *const connections[DD_SIDES])
{
    json_t *checks = json_array();
    dd_json_append(checks, dd_json_string(dd_check_names[DD_CHECK_SCHEMA]));
    dd_json_append(checks, dd_json_string(dd_check_names[DD_CHECK_ROW_COUNT]));
    dd_json_append(checks, dd_json_string(dd_check_names[DD_CHECK_CHECKSUM]));
    json_t *definition = dd_record_new("definition");
    dd_json_set_text(definition, "check", check);
    dd_json_set_text(definition, "source_connection", connections[DD_SOURCE]);
    dd_json_set_text(definition, "target_connection", connections[DD_TARGET]);
    dd_json_set(definition, "checks", checks);
    dd_json_set_text(definition, "compare_columns", "*");
    return definition;
}

/* Refuses a bad flag now, and not once per record or never. */
static int try_changes(json_t *changes, struct dd_error *err)
{
    json_auto_t *trial = plain_definition("-", (const char *const[]){"-", "-"});
    dd_json_set_text(trial, "timestamp_column", "-");
    dd_json_set_text(trial, "source_table", "-");
    dd_json_set_text(trial, "target_table", "-");
    struct dd_definition definition;
    if (json_object_update(trial, changes))
        dd_out_of_memory();
    return dd_definition_decode(trial, &definition, err);
}

static bool find_hashing(const char *name, enum dd_hashing *hash)
{
    for (*hash = 0; (int)*hash < DD_HASHING_COUNT; (*hash)++)
        if (dd_text_is(name, dd_hashing_names[*hash]))
            return true;
    return false;
}

static int check_tables(const struct request *request, struct dd_error *err)
{
    const size_t sources = json_array_size(request->tables[DD_SOURCE]);
    const size_t targets = json_array_size(request->tables[DD_TARGET]);
    const bool whole_schema = request_is_whole(request);
    if (whole_schema && (sources || targets)) {
        dd_hint(err, "write --table SCHEMA.TABLE, or choose among a schema's tables with --only");
        return dd_refuse(err, "--schema and --%stable exclude each other",
                         sources ? "" : "target-");
    }
    if (!request->url[DD_SOURCE] || !request->url[DD_TARGET])
        return dd_refuse(err, "--source and --target go together");
    if (targets && !sources)
        return dd_refuse(err, "--target-table needs --table");
    const size_t target_schemas = json_array_size(request->choice.schemas[DD_TARGET]);
    if (target_schemas && target_schemas != json_array_size(request->choice.schemas[DD_SOURCE]))
        return dd_refuse(err, "give --target-schema once for each --schema");
    if (targets > 1 && sources == 1)
        dd_say("warning: --target-table was given more than once; only the last counts");
    else if (targets > 1 && targets != sources)
        return dd_refuse(err, "give --target-table once, or once for each --table");
    if (request->grace != UNSET && !request->timestamp)
        return dd_refuse(err, "--grace needs --timestamp");
    return 0;
}

/* Each of these prints something else in place of results, so no run can be recorded. */
static int check_modes(const struct request *request, struct dd_error *err)
{
    const bool whole_schema = request_is_whole(request);
    if (!whole_schema &&
        (request->choice.schemas[DD_TARGET] || request->choice.only || request->choice.skip))
        return dd_refuse(
            err, "--target-schema, --only and --skip need two URLs or --schema, and no --table");
    if (!whole_schema && request->suggest)
        return dd_refuse(err, "--suggest needs two URLs or --schema, and no --table");
    if (request->suggest && (request->from || request->to))
        return dd_refuse(
            err, "--suggest cannot go with --from or --to: a schedule makes its own windows");
    if (request->suggest + request->repair_sql + request->explain > 1)
        return dd_refuse(err, "--suggest, --repair-sql and --explain exclude each other");
    if (request->resume &&
        (request->suggest || request->repair_sql || request->explain || request->claim))
        return dd_refuse(err,
                         "--resume cannot go with --suggest, --repair-sql, --explain or --claim");
    if (request->repair_sql && (request->rows || request->values))
        return dd_refuse(err,
                         "--repair-sql prints SQL alone, so it cannot go with --rows or --values");
    if (request->claim && (request->repair_sql || whole_schema))
        return dd_refuse(err, "--claim cannot go with %s, which records nothing",
                         whole_schema ? "a whole schema" : "--repair-sql");
    return 0;
}

/* For a whole schema, -j counts tables. Otherwise it is another name for --connections. */
static int set_pace(struct request *request, struct dd_error *err)
{
    if (request->jobs == 0 || request->jobs > CONNECTIONS_LIMIT)
        return dd_refuse(err, "-j: must be from 1 to %d", CONNECTIONS_LIMIT);
    if (request->connections == 0 || request->connections > CONNECTIONS_LIMIT)
        return dd_refuse(err, "--connections: must be from 1 to %d", CONNECTIONS_LIMIT);
    if (request->duty < 1 || request->duty > 100)
        return dd_refuse(err, "--duty: must be a percentage from 1 to 100");
    request->workers = 1;
    if (request_is_whole(request) && request->jobs != UNSET)
        request->workers = (size_t)request->jobs;
    else if (request->connections == UNSET)
        request->connections = request->jobs;
    return 0;
}

struct pace request_pace(const struct request *request, const struct dd_definition *definition)
{
    struct pace pace = {.connections = request->connections, .duty = request->duty};
    if (pace.connections == UNSET)
        pace.connections = MAX(1, definition->connections);
    return pace;
}

/* A tap names its own target. */
static int ask_about_tap(struct request *request, struct dd_error *err)
{
    static const char prefix[] = "tap:";
    const char *source = request->url[DD_SOURCE];
    if (!source || strncmp(source, prefix, strlen(prefix)) != 0 ||
        (request->url[DD_TARGET] && !request->suggest))
        return 0;
    request->tap = dd_ask_ddconf(request->config, "--describe-tap", source + strlen(prefix), err);
    if (!request->url[DD_TARGET])
        request->url[DD_TARGET] = dd_json_text(request->tap, "target");
    return request->tap ? 0 : -1;
}

int request_digest(struct request *request, struct dd_error *err)
{
    if (ask_about_tap(request, err) || set_pace(request, err) || check_modes(request, err))
        return -1;
    if (request->timeout == 0)
        return dd_refuse(err, "--timeout: must be at least 1s");
    if (request->part_rows == 0)
        return dd_refuse(err, "--part-rows: must be at least 1");
    if (request->hash && !find_hashing(request->hash, &request->hashing))
        return dd_refuse(err, "--hash: '%s' is none of auto, server, client", request->hash);
    if (request->strict && request->settle > 0)
        return dd_refuse(err, "--strict excuses no lag, so it cannot go with --settle");
    if (request_is_ad_hoc(request) && check_tables(request, err))
        return -1;
    if (request->resume && !(request->earlier = resume_load(request->resume, request->url, err)))
        return -1;
    bool is_known = !json_object_size(request->earlier) || !request->tables[DD_SOURCE];
    dd_json_each(request->tables[DD_SOURCE], table)
        is_known |= json_object_get(request->earlier, json_string_value(table)) != NULL;
    if (!is_known)
        return dd_refuse(err, "--resume: the file is from another comparison, of other tables");
    request->changes = json_object();
    return gather_changes(request, request->changes, err) ? -1 : try_changes(request->changes, err);
}

void request_hide_urls(struct request *request)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        request->url_copies[side] = dd_strdup(request->url[side]);
        memset((char *)request->url[side], '*', strlen(request->url[side]));
        request->url[side] = request->url_copies[side];
    }
}

void request_free(struct request *request)
{
    json_decref(request->tap);
    json_t *const owned[] = {request->key,
                             request->columns,
                             request->exclude,
                             request->map,
                             request->checks,
                             request->tolerate,
                             request->changes,
                             request->earlier,
                             request->within,
                             request->choice.only,
                             request->choice.skip,
                             request->choice.schemas[DD_SOURCE],
                             request->choice.schemas[DD_TARGET],
                             request->tables[DD_SOURCE],
                             request->tables[DD_TARGET],
                             request->expressions[DD_SOURCE],
                             request->expressions[DD_TARGET]};
    for (size_t i = 0; i < DD_COUNT(owned); i++)
        json_decref(owned[i]);
    free(request->url_copies[DD_SOURCE]);
    free(request->url_copies[DD_TARGET]);
}

/* [[DATABASE.]SCHEMA.]TABLE, where double quotes protect a dot. */
static int set_table(json_t *definition, enum dd_side side, const char *name, struct dd_error *err)
{
    static const char *const roles[] = {"table", "schema", "database"};
    json_auto_t *parts = json_array();
    dd_auto_buf part = {0};
    bool quoted = false;
    for (const char *at = name; at == name || at[-1]; at++) {
        if (*at == '"' && !(quoted && at[1] == '"')) {
            quoted = !quoted;
        } else if (*at && (quoted || *at != '.')) {
            dd_buf_add_char(&part, *at);
            at += *at == '"';
        } else if (!part.length || quoted || json_array_size(parts) == DD_COUNT(roles)) {
            return dd_refuse(err, "'%s' is not a table's name, such as public.orders", name);
        } else {
            dd_json_append(parts, dd_json_string(part.data));
            dd_buf_truncate(&part, 0);
        }
    }
    dd_json_each(parts, each) {
        dd_auto_free char *field =
            dd_format("%s_%s", dd_side_names[side], roles[json_array_size(parts) - 1 - each_at]);
        dd_json_set(definition, field, json_incref(each));
    }
    return 0;
}

/* Target tables pair with source tables in order; a single one serves them all. */
static const char *target_table_for(const struct request *request, size_t index)
{
    const json_t *targets = request->tables[DD_TARGET];
    const size_t count = json_array_size(targets);
    if (!count)
        return json_string_value(json_array_get(request->tables[DD_SOURCE], index));
    const bool in_order = count == json_array_size(request->tables[DD_SOURCE]);
    return json_string_value(json_array_get(targets, in_order ? index : count - 1));
}

json_t *request_definitions(const struct request *request, struct dd_error *err)
{
    json_auto_t *definitions = json_array();
    dd_json_each(request->tables[DD_SOURCE], table) {
        json_t *definition = plain_definition(json_string_value(table), request->url);
        dd_json_append(definitions, definition);
        if (set_table(definition, DD_SOURCE, json_string_value(table), err) ||
            set_table(definition, DD_TARGET, target_table_for(request, table_at), err))
            return NULL;
    }
    return json_incref(definitions);
}

/* They are the rows of a table of the catalog, with a digest as their one value. */
static void define_large_objects(json_t *definition, const struct dd_listed *table)
{
    json_auto_t *fields = json_pack(
        "{s:s, s:b, s:[s], s:[s], s:{s:{s:s, s:s}}}", "check", DD_LARGE_OBJECTS, "large_objects",
        true, "key_columns", table->key, "compare_columns", "content", "column_rules", "content",
        "source_expr", table->digest, "target_expr", table->digest);
    if (json_object_update(definition, fields))
        dd_out_of_memory();
}

json_t *request_definition(const struct request *request, const struct dd_listed *table,
                           bool with_structure)
{
    const struct dd_table_name *name = table->name;
    const char *schema = name[DD_SOURCE].schema;
    dd_auto_free char *check =
        dd_format("%s%s%s", schema ? schema : "", schema ? "." : "", name[DD_SOURCE].table);
    json_t *definition = plain_definition(check, request->url);
    set_text(definition, "source_schema", schema);
    set_text(definition, "source_table", name[DD_SOURCE].table);
    set_text(definition, "target_schema", name[DD_TARGET].schema);
    set_text(definition, "target_table", name[DD_TARGET].table);
    if (request->checks)
        dd_json_set(definition, "checks", json_deep_copy(request->checks));
    else if (with_structure)
        dd_json_append(json_object_get(definition, "checks"),
                       dd_json_string(dd_check_names[DD_CHECK_STRUCTURE]));
    if (table->digest)
        define_large_objects(definition, table);
    return definition;
}

/* A grace holds a window's end back. Without one, a window that has no --to has no end. */
static int apply_grace(const struct request *request, json_t *record, struct dd_error *err)
{
    dd_instant end = DD_NO_INSTANT;
    if (dd_record_instant(record, "window_end", &end, err))
        return -1;
    const int64_t grace = dd_json_integer(record, "grace_seconds", 0);
    const dd_instant latest = dd_now() / 1000 * 1000 - grace * DD_SECOND;
    const bool gains_end = end == DD_NO_INSTANT && request->from && grace;
    const bool ends_too_late = end != DD_NO_INSTANT && request->grace != UNSET && end > latest;
    if (gains_end || ends_too_late)
        dd_json_set_text(record, "window_end", dd_instant_text(latest).text);
    return 0;
}

/* A flag for one column leaves the record's rules for the others in place. */
static void merge_changes(json_t *record, json_t *changes)
{
    json_auto_t *rules = json_deep_copy(json_object_get(record, "column_rules"));
    json_t *new_rules = json_object_get(changes, "column_rules");
    if (json_object_update(record, changes))
        dd_out_of_memory();
    if (json_is_object(rules) && new_rules && json_object_update_recursive(rules, new_rules) == 0)
        dd_json_set(record, "column_rules", json_incref(rules));
}

static void override(int64_t *setting, int64_t flag)
{
    if (flag != UNSET)
        *setting = flag;
}

int request_change(const struct request *request, json_t *record, struct dd_error *err)
{
    if (request->resume) /* What passed earlier must not be recorded as today's. */
        dd_json_remove(record, "run_id");
    if (!json_object_size(request->changes) || dd_json_flag(record, "large_objects"))
        return 0;
    dd_json_remove(record, "run_id");
    dd_json_remove(record, "config_hash");
    json_auto_t *changes = json_deep_copy(request->changes); /* each record may alter its own */
    merge_changes(record, changes);
    struct dd_definition checked;
    return dd_definition_decode(record, &checked, err) ? -1 : apply_grace(request, record, err);
}

int request_decode(const struct request *request, const json_t *record, struct dd_job *job,
                   struct dd_error *err)
{
    struct dd_definition *definition = &job->definition;
    if (dd_job_decode(record, job, err) || where_check_definition(definition, err))
        return -1;
    if (request->hash)
        definition->hash = request->hashing;
    override(&definition->settle_seconds, request->settle);
    override(&definition->timeout_seconds, request->timeout);
    override(&definition->part_rows, request->part_rows);
    if (request->repair_sql)
        definition->limit = 0; /* a repair is whole unless --limit says otherwise */
    override(&definition->limit, request->limit);
    override(&definition->recheck_delay_seconds, request->recheck);
    if (request->recheck != UNSET && !definition->recheck_rounds)
        definition->recheck_rounds = 1;
    override(&definition->recheck_rounds, request->recheck_rounds);
    definition->print_rows |= request->rows || request->values;
    return 0;
}

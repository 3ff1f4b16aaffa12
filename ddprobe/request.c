#include "ddprobe/request.h"

#include <string.h>

#include "ddprobe/where.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/record.h"

bool request_is_ad_hoc(const struct request *request)
{
    return request->url[DD_SOURCE] || request->url[DD_TARGET] || request->table[DD_SOURCE] ||
           request->table[DD_TARGET];
}

static void set_list(json_t *changes, const char *field, json_t *list)
{
    if (list)
        dd_json_set(changes, field, json_incref(list));
}

static int set_map(json_t *changes, const json_t *pairs, struct dd_error *err)
{
    json_t *map = pairs ? json_object() : NULL;
    if (map)
        dd_json_set(changes, "column_map", map);
    dd_json_each(pairs, pair) {
        const char *text = json_string_value(pair);
        const char *equals = strchr(text, '=');
        if (!equals || equals == text || !equals[1])
            return dd_refuse(err, "--map: '%s' is not SOURCE_COLUMN=TARGET_COLUMN", text);
        dd_auto_free char *from = dd_strndup(text, (size_t)(equals - text));
        dd_json_set_text(map, from, equals + 1);
    }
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
    if (request->timestamp)
        dd_json_set_text(changes, "timestamp_column", request->timestamp);
    if (request->where)
        dd_json_set_text(changes, "where", request->where);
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
    if (set_time(changes, "window_end", request->to, now, err))
        return dd_wrap(err, "--to");
    return set_map(changes, request->map, err);
}

/* The default checks over every column, for tables that are still to be named. */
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
    dd_json_set_text(trial, "source_table", "-");
    dd_json_set_text(trial, "target_table", "-");
    struct dd_definition definition;
    if (json_object_update(trial, changes))
        dd_out_of_memory();
    return dd_definition_decode(trial, &definition, err);
}

int request_digest(struct request *request, struct dd_error *err)
{
    if (request->pace.connections < 1 || request->pace.connections > CONNECTIONS_LIMIT)
        return dd_refuse(err, "-j: must be from 1 to %d", CONNECTIONS_LIMIT);
    if (request->pace.duty < 1 || request->pace.duty > 100)
        return dd_refuse(err, "--duty: must be a percentage from 1 to 100");
    if (request->timeout == 0)
        return dd_refuse(err, "--timeout: must be at least 1s");
    if (request_is_ad_hoc(request) &&
        !(request->url[DD_SOURCE] && request->url[DD_TARGET] && request->table[DD_SOURCE]))
        return dd_refuse(err, "--source, --target and --table go together");
    if (request_is_ad_hoc(request) && request->grace != UNSET && !request->timestamp)
        return dd_refuse(err, "--grace needs --timestamp");
    request->changes = json_object();
    return gather_changes(request, request->changes, err) ? -1 : try_changes(request->changes, err);
}

void request_free(struct request *request)
{
    json_t *const owned[] = {request->key,    request->columns,  request->exclude, request->map,
                             request->checks, request->tolerate, request->changes};
    for (size_t i = 0; i < DD_COUNT(owned); i++)
        json_decref(owned[i]);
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

json_t *request_definition(const struct request *request, struct dd_error *err)
{
    const char *source = request->table[DD_SOURCE];
    const char *target = request->table[DD_TARGET] ? request->table[DD_TARGET] : source;
    json_auto_t *definition = plain_definition(source, request->url);
    if (set_table(definition, DD_SOURCE, source, err) ||
        set_table(definition, DD_TARGET, target, err))
        return NULL;
    return json_incref(definition);
}

/* A window with only a start ends now, and --grace holds any window's end back. */
static int settle_window_end(const struct request *request, json_t *record, struct dd_error *err)
{
    dd_instant end = DD_NO_INSTANT;
    if (dd_record_instant(record, "window_end", &end, err))
        return -1;
    const dd_instant latest =
        dd_now() / 1000 * 1000 - dd_json_integer(record, "grace_seconds", 0) * DD_SECOND;
    if (end == DD_NO_INSTANT ? request->from != NULL : request->grace != UNSET && end > latest)
        dd_json_set_text(record, "window_end", dd_instant_text(latest).text);
    return 0;
}

static void override(int64_t *setting, int64_t flag)
{
    if (flag != UNSET)
        *setting = flag;
}

int request_apply(const struct request *request, json_t *record, struct dd_job *job,
                  struct dd_error *err)
{
    struct dd_definition *definition = &job->definition;
    if (json_object_size(request->changes)) {
        dd_json_remove(record, "run_id");
        dd_json_remove(record, "config_hash");
        if (json_object_update(record, request->changes))
            dd_out_of_memory();
        if (dd_definition_decode(record, definition, err) ||
            settle_window_end(request, record, err))
            return -1;
    }
    if (dd_job_decode(record, job, err) ||
        (definition->where && where_check(definition->where, err)))
        return -1;
    override(&definition->timeout_seconds, request->timeout);
    override(&definition->limit, request->limit);
    override(&definition->recheck_delay_seconds, request->recheck);
    if (request->recheck != UNSET && !definition->recheck_rounds)
        definition->recheck_rounds = 1;
    override(&definition->recheck_rounds, request->recheck_rounds);
    definition->print_rows |= request->rows || request->values;
    return 0;
}

#include "ddconf/block.h"

#include "ddconf/readers.h"
#include "ddconf/suggest.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/definition.h"

enum format {
    PROJECT = 1,
    ONE_FILE = 2,
    BOTH = PROJECT | ONE_FILE,
};

static const struct key {
    const char *name;
    const char *field; /* NULL: the reader returns an object of several */
    json_t *(*read)(const struct node *node);
    enum format formats;
} keys[] = {
    {"name", "check", read_name, ONE_FILE},
    {"source_table", "source_table", read_name, ONE_FILE},
    {"target_table", "target_table", read_name, BOTH},
    {"checks", "checks", read_checks, BOTH},
    {"key_column", "key_columns", read_key_columns, PROJECT},
    {"primary_key", "key_columns", read_key_columns, ONE_FILE},
    {"timestamp_column", "timestamp_column", read_timestamp_column, PROJECT},
    {"watermark_column", "timestamp_column", read_name, ONE_FILE},
    {"timestamp_unit", "timestamp_unit", read_timestamp_unit, BOTH},
    {"source_zone", "source_zone", read_zone, BOTH},
    {"target_zone", "target_zone", read_zone, BOTH},
    {"compare_columns", "compare_columns", read_columns, BOTH},
    {"exclude_columns", "exclude_columns", value_names, BOTH},
    {"column_map", "column_map", read_column_map, BOTH},
    {"column_rules", "column_rules", read_column_rules, BOTH},
    {"where", "where", read_text, BOTH},
    {"source_where", "source_where", read_text, BOTH},
    {"target_where", "target_where", read_text, BOTH},
    {"tolerate", "tolerate", read_tolerances, BOTH},
    {"float_digits", "float_digits", read_digits, PROJECT},
    {"float_precision", "float_digits", read_precision, ONE_FILE},
    {"strict", "strict", read_flag, BOTH},
    {"limit", "limit", read_count, BOTH},
    {"grace", "grace_seconds", read_duration, BOTH},
    {"recheck", NULL, read_recheck, BOTH},
    {"settle", "settle_seconds", read_duration, BOTH},
    {"hash", "hash", read_hashing, BOTH},
    {"connections", "connections", read_connection_count, BOTH},
    {"statement_timeout", "statement_timeout_seconds", read_timeout, BOTH},
    {"row_limit", "row_limit", read_count, BOTH},
    {"frequency", NULL, read_frequency, PROJECT},
    {"window_start", "window_start_seconds", read_offset, PROJECT},
    {"window_end", "window_end_seconds", read_offset, PROJECT},
    {"initial_full_scan", "initial_full_scan", read_initial_scan, PROJECT},
    {"audit_frequency", "audit_frequency", read_audit_frequency, PROJECT},
    {"retry_failed", "retry_failed_seconds", read_duration, PROJECT},
    {"confirm_after", "confirm_after_seconds", read_duration, PROJECT},
    {"detect_stall", "detect_stall", read_flag, PROJECT},
    {"schema_version", "schema_version", read_version, PROJECT},
    {"leaf_size", "leaf_size", read_count, ONE_FILE},
    {"segment_fanout", "segment_fanout", read_count, ONE_FILE},
};

static const struct key *find_key(const struct node *member)
{
    enum format format = member->document->config->is_one_file ? ONE_FILE : PROJECT;
    const char *known[DD_COUNT(keys)];
    size_t count = 0;
    for (const struct key *key = keys; key < keys + DD_COUNT(keys); key++) {
        if (!(key->formats & format))
            continue;
        if (dd_text_is(member->key, key->name))
            return key;
        known[count++] = key->name;
    }
    suggest_error(member, "key", member->key, known, count);
    return NULL;
}

json_t *block_read(const struct node *map, json_t *defaults)
{
    json_t *fields = defaults ? json_copy(defaults) : json_object();
    node_each(map, member) {
        const struct key *key = find_key(member);
        if (!key || member->kind == NODE_NULL)
            continue;
        json_auto_t *value = key->read(member);
        if (!value)
            dd_json_remove(fields, key->field ? key->field : key->name);
        else if (key->field)
            dd_json_set(fields, key->field, json_incref(value));
        else if (json_object_update(fields, value))
            dd_out_of_memory();
    }
    return fields;
}

void block_complete(json_t *fields)
{
    if (!json_object_get(fields, "checks"))
        dd_json_set(fields, "checks",
                    json_pack("[sss]", dd_check_names[DD_CHECK_SCHEMA],
                              dd_check_names[DD_CHECK_ROW_COUNT],
                              dd_check_names[DD_CHECK_CHECKSUM]));
    if (!json_object_get(fields, "compare_columns") &&
        dd_json_contains(json_object_get(fields, "checks"), dd_check_names[DD_CHECK_CHECKSUM]))
        dd_json_set_text(fields, "compare_columns", "*");
}

/*
 * A check's stored history hangs on its config_hash, so two configs that mean the same must give
 * the same hash, in this release and in every later one. Before hashing, lists whose order does
 * not matter are sorted, and every field that has its default is dropped. That is also why a new
 * optional key changes no existing hash. Operating fields are added after the hash is taken.
 */
#include "ddconf/catalog.h"

#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/definition.h"
#include "libcommon/record/record.h"

enum {
    ROOM_FOR_A_RUN = 1000, /* what ddplan adds to make a job */
    CATALOG_LIMIT = 256 * 1024 * 1024,
};

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void sort_names(json_t *fields, const char *key)
{
    const json_t *names = json_object_get(fields, key);
    size_t count = json_array_size(names);
    if (count < 2)
        return;
    dd_auto_free const char **texts = dd_alloc(count, sizeof *texts);
    dd_json_each(names, name)
        texts[name_at] = json_string_value(name);
    qsort(texts, count, sizeof *texts, by_text);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        if (i == 0 || !dd_text_is(texts[i], texts[i - 1]))
            dd_json_append(sorted, dd_json_string(texts[i]));
    dd_json_set(fields, key, sorted);
}

static bool is_empty(const json_t *value)
{
    return json_is_false(value) || (json_is_array(value) && !json_array_size(value)) ||
           (json_is_object(value) && !json_object_size(value)) ||
           dd_text_is(json_string_value(value), "");
}

static bool is_default(const char *field, const json_t *value)
{
    static const struct {
        const char *field;
        int64_t value;
    } numbers[] = {
        {.field = "limit", .value = DD_DEFAULT_LIMIT},
        {.field = "row_limit", .value = DD_DEFAULT_ROW_LIMIT},
        {.field = "statement_timeout_seconds", .value = DD_DEFAULT_TIMEOUT_SECONDS},
        {.field = "grace_seconds", .value = 0},
        {.field = "window_end_seconds", .value = 0},
        {.field = "recheck_rounds", .value = 1},
        {.field = "connections", .value = 1},
        {.field = "retry_failed_seconds", .value = DD_DEFAULT_RETRY_FAILED_SECONDS},
        {.field = "confirm_after_seconds", .value = 0},
    };
    for (size_t i = 0; i < DD_COUNT(numbers); i++)
        if (dd_text_is(field, numbers[i].field))
            return json_integer_value(value) == numbers[i].value;
    if (dd_text_is(field, "detect_stall"))
        return json_is_true(value);
    if (dd_text_is(field, "audit_frequency"))
        return dd_text_is(json_string_value(value), "auto");
    if (dd_text_is(field, "hash"))
        return dd_text_is(json_string_value(value), dd_hashing_names[DD_HASH_AUTO]);
    return is_empty(value);
}

static void drop_defaults(json_t *fields)
{
    if (dd_json_integer(fields, "recheck_rounds", 0) == 0) {
        dd_json_remove(fields, "recheck_rounds");
        dd_json_remove(fields, "recheck_delay_seconds");
    }
    const char *field = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(fields, next, field, value)
        if (is_default(field, value))
            dd_json_remove(fields, field);
}

static json_t *config_hash(const json_t *definition)
{
    dd_auto_buf text = {0};
    dd_auto_buf hex = {0};
    unsigned char digest[SHA256_DIGEST_LENGTH];
    dd_json_dump(&text, definition, JSON_SORT_KEYS);
    if (!SHA256((const unsigned char *)text.data, text.length, digest))
        dd_out_of_memory();
    dd_hex_encode(&hex, digest, sizeof digest);
    return dd_json_string(hex.data);
}

static json_t *make_record(json_t *fields)
{
    sort_names(fields, "compare_columns");
    sort_names(fields, "exclude_columns");
    drop_defaults(fields);
    json_auto_t *definition = dd_definition_extract(fields);
    json_auto_t *operating = dd_definition_extract_operating(fields);
    json_t *record = dd_record_new("definition");
    if (json_object_update(record, definition) || json_object_update(record, operating))
        dd_out_of_memory();
    dd_json_set(record, "config_hash", config_hash(definition));
    return record;
}

static bool is_new(struct catalog *catalog, const char *check, const struct node *place)
{
    if (!catalog->lines)
        catalog->lines = json_object();
    int line = (int)dd_json_integer(catalog->lines, check, 0);
    if (line)
        node_error(place, "the check %s is already defined, on line %d", check, line);
    else
        dd_json_set(catalog->lines, check, json_integer(place->line));
    return !line;
}

bool catalog_selects(const struct catalog *catalog, const char *name)
{
    if (!catalog->check)
        return true;
    while (name && !dd_text_is(name, catalog->check))
        if ((name = strchr(name, '/')))
            name++;
    return name != NULL;
}

void catalog_add_unchecked(struct catalog *catalog, json_t *name)
{
    if (!catalog->unchecked)
        catalog->unchecked = json_array();
    dd_json_append(catalog->unchecked, name);
}

void catalog_add_unread_tap(struct catalog *catalog, const char *id)
{
    if (!catalog->unread_taps)
        catalog->unread_taps = json_array();
    dd_json_append(catalog->unread_taps, dd_json_string(id));
}

void catalog_add_unread_check(struct catalog *catalog, json_t *name)
{
    if (!catalog->unread_checks)
        catalog->unread_checks = json_array();
    dd_json_append(catalog->unread_checks, name);
}

void catalog_add(struct catalog *catalog, json_t *fields, const struct node *place)
{
    if (!is_new(catalog, dd_json_text(fields, "check"), place) || node_errors_so_far(place))
        return;
    json_auto_t *record = make_record(fields);
    size_t start = catalog->records.length;
    dd_json_dump(&catalog->records, record, 0);
    dd_buf_add_char(&catalog->records, '\n');
    if (catalog->records.length - start > DD_JOB_LIMIT - ROOM_FOR_A_RUN)
        node_error(place, "this definition would put its jobs over the limit of 120 kB");
    if (catalog->records.length > CATALOG_LIMIT)
        node_error(place, "the definitions together are over the limit of 256 MiB");
}

json_t *catalog_manifest(const struct catalog *catalog, const struct config *config)
{
    json_t *manifest = dd_record_new("manifest");
    dd_json_set(manifest, "definitions", json_integer((json_int_t)catalog->checked));
    json_t *scope = json_object();
    if (catalog->tap)
        dd_json_set_text(scope, "tap", catalog->tap);
    if (catalog->target)
        dd_json_set_text(scope, "target", catalog->target);
    dd_json_set(manifest, "scope", scope);
    if (catalog->lacks_backend)
        dd_json_set(manifest, "backend", json_false());
    if (catalog->unread_taps)
        dd_json_set(manifest, "unread_taps", json_incref(catalog->unread_taps));
    if (catalog->unread_checks)
        dd_json_set(manifest, "unread_checks", json_incref(catalog->unread_checks));
    if (config->is_one_file || catalog->check)
        dd_json_set(manifest, "importable", json_false());
    return manifest;
}

void catalog_free(struct catalog *catalog)
{
    json_decref(catalog->only);
    json_decref(catalog->lines);
    json_decref(catalog->unchecked);
    json_decref(catalog->unread_taps);
    json_decref(catalog->unread_checks);
    dd_buf_free(&catalog->records);
}

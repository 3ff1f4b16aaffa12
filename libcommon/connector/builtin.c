#include "libcommon/connector/builtin.h"

#include <stdio.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

json_t *dd_settings_object(const struct dd_setting *settings)
{
    json_t *object = json_object();
    for (; settings->key; settings++)
        dd_json_set_text(object, settings->key, settings->value);
    return object;
}

int dd_fault_from(struct dd_fault *fault, const struct dd_error *err)
{
    if (err->exit == DD_EXIT_USAGE)
        fault->cause = DD_FAULT_SETTINGS;
    (void)snprintf(fault->message, sizeof fault->message, "%.*s",
                   (int)dd_text_prefix(err->message, sizeof fault->message - 1), err->message);
    (void)snprintf(fault->hint, sizeof fault->hint, "%.*s",
                   (int)dd_text_prefix(err->hint, sizeof fault->hint - 1), err->hint);
    return -1;
}

int dd_fault_say(struct dd_fault *fault, const char *words)
{
    (void)snprintf(fault->message, sizeof fault->message, "%s", words);
    return -1;
}

void dd_send_texts(void *statement, const char *const *texts, size_t count)
{
    const struct dd_statement *asked = statement;
    dd_auto_free struct dd_cell *cells = dd_alloc(count, sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = (struct dd_cell){.type = texts[i] ? DD_TYPE_TEXT : DD_TYPE_NULL,
                                    .bytes = texts[i],
                                    .length = texts[i] ? strlen(texts[i]) : 0};
    asked->sink(asked->context, cells, count);
}

bool dd_read_index_part(const struct dd_question *question, size_t table, const char *const *cells,
                        size_t count)
{
    int64_t position = 0;
    if (count != 7 || !dd_text_integer(cells[1], &position))
        return false;
    const struct dd_index_part part = {
        .index = cells[0],
        .position = (int)position,
        .column = cells[2],
        .problem = cells[3],
        .primary = dd_text_is(cells[4], "1"),
        .unique = dd_text_is(cells[5], "1"),
        .nulls_first = dd_text_is(cells[6], "1"),
    };
    dd_tell(question, (struct dd_fact){DD_FACT_INDEX_PART, table, .index_part = part});
    return true;
}

bool dd_read_zone(const struct dd_question *question, size_t table, const char *const *cells,
                  size_t count)
{
    if (count == 1)
        dd_tell(question, (struct dd_fact){DD_FACT_ZONE, table, .text = cells[0]});
    return count == 1;
}

bool dd_read_count(const char *text, int64_t *number)
{
    *number = -1;
    return !text || dd_text_integer(text, number);
}

int dd_fault_garbled(struct dd_fault *fault)
{
    return dd_fault_say(fault, "the catalog's answer makes no sense");
}

char *dd_quoted(const char *text, char quote)
{
    struct dd_buf out = {0};
    dd_buf_add_char(&out, quote);
    for (; *text; text++)
        dd_buf_add_bytes(&out, (char[]){*text, quote}, *text == quote ? 2 : 1);
    dd_buf_add_char(&out, quote);
    return dd_buf_detach(&out);
}

const char *const dd_feature_names[DD_FEATURE_KINDS] = {
    [DD_PRIMARY_KEY] = "primary_key",
    [DD_UNIQUE_KEY] = "unique_key",
    [DD_INDEX] = "index",
    [DD_FOREIGN_KEY] = "foreign_key",
    [DD_CONDITION] = "check",
    [DD_EXCLUSION] = "exclusion",
    [DD_NOT_NULL] = "not_null",
    [DD_DEFAULT] = "default",
    [DD_GENERATED] = "generated",
    [DD_ON_UPDATE] = "on_update",
    [DD_LABELS] = "labels",
    [DD_COUNTER] = "counter",
    [DD_TRIGGER] = "trigger",
    [DD_VIEW_NAME] = "view",
    [DD_ROUTINE] = "routine",
    [DD_SEQUENCE] = "sequence",
    [DD_EXTENSION] = "extension",
    [DD_DURABILITY] = "durability",
};

static bool flag_of(const json_t *object, const char *key)
{
    return dd_json_flag(object, key) || dd_text_is(dd_json_text(object, key), "1");
}

bool dd_tell_feature(const struct dd_question *question, const json_t *object)
{
    struct dd_feature feature = {
        .table = dd_json_text(object, "table"),
        .partition = dd_json_text(object, "partition"),
        .name = dd_json_text(object, "name"),
        .parts = dd_json_text(object, "parts"),
        .text = dd_json_text(object, "text"),
        .included = dd_json_text(object, "included"),
        .method = dd_json_text(object, "method"),
        .options = dd_json_text(object, "options"),
        .parent_schema = dd_json_text(object, "parent_schema"),
        .parent = dd_json_text(object, "parent"),
        .parent_parts = dd_json_text(object, "parent_parts"),
        .on_update = dd_json_text(object, "on_update"),
        .on_delete = dd_json_text(object, "on_delete"),
        .sql = dd_json_text(object, "sql"),
        .next = dd_json_text(object, "next"),
        .lacks = dd_json_text(object, "lacks"),
        .idle = flag_of(object, "idle"),
        .descending = flag_of(object, "descending"),
        .incidental = flag_of(object, "incidental"),
    };
    for (; feature.kind < DD_FEATURE_KINDS; feature.kind++) {
        if (dd_text_is(dd_json_text(object, "kind"), dd_feature_names[feature.kind])) {
            dd_tell(question, (struct dd_fact){DD_FACT_FEATURE, .feature = &feature});
            return true;
        }
    }
    return false;
}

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

bool dd_read_counter(const struct dd_question *question, size_t table, const char *const *cells,
                     size_t count)
{
    if (count != 3)
        return false;
    const struct dd_counter counter = {.column = cells[0], .next = cells[1], .sequence = cells[2]};
    if (counter.next)
        dd_tell(question, (struct dd_fact){DD_FACT_COUNTER, table, .counter = counter});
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

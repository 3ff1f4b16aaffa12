#include "ddprobe/suggest/advice.h"

#include <inttypes.h>
#include <string.h>

#include "libcommon/core/json.h"

/* What a column's name suggests that it holds, the most useful last. */
enum meaning {
    MEANS_NOTHING,
    MEANS_CREATED,
    MEANS_CHANGED,
};

static void doubt(struct advice *advice, const char *format, ...) DD_PRINTF(2, 3);
static void doubt(struct advice *advice, const char *format, ...)
{
    dd_auto_buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    dd_buf_vaddf(&text, format, arguments);
    va_end(arguments);
    dd_json_append(advice->doubts, dd_json_string(text.data));
}

static enum meaning meaning_of(const struct dd_column *column)
{
    static const char *const changed[] = {"updat", "modif", "changed", "last_change", "mtime"};
    static const char *const created[] = {"creat", "insert", "ctime"};
    if (column->type != DD_TYPE_TIMESTAMP)
        return MEANS_NOTHING;
    for (size_t i = 0; i < DD_COUNT(changed); i++)
        if (strcasestr(column->name, changed[i]))
            return MEANS_CHANGED;
    for (size_t i = 0; i < DD_COUNT(created); i++)
        if (strcasestr(column->name, created[i]))
            return MEANS_CREATED;
    return MEANS_NOTHING;
}

/* Between names of one meaning, an index decides, and then the shorter and so the plainer name. */
static int merit(const struct dd_table *source, const struct dd_column *column)
{
    const int indexed = dd_table_index(source, column->name) != NULL;
    return (int)meaning_of(column) * 2000 + indexed * 1000 - (int)strnlen(column->name, 999);
}

static const struct dd_column *likeliest_timestamp(struct advice *advice,
                                                   const struct pairing *pairing,
                                                   const struct dd_table *source)
{
    const struct dd_column *best = NULL;
    size_t rivals = 0;
    for (size_t i = 0; i < pairing->count; i++) {
        const struct dd_column *column = pairing->pairs[i].column[DD_SOURCE];
        if (meaning_of(column) == MEANS_NOTHING)
            continue;
        rivals += meaning_of(column) == MEANS_CHANGED;
        if (!best || merit(source, column) > merit(source, best))
            best = column;
    }
    if (rivals > 1)
        doubt(advice, "%zu columns look like the time of the last change; check that %s is.",
              rivals, best->name);
    if (best && meaning_of(best) == MEANS_CREATED)
        doubt(advice, "%s seems not to change on an update, so only audits will see a lost one.",
              best->name);
    return best;
}

/* It leaves room to grow, so that preflight does not start to block the check next week. */
static bool is_large(const struct dd_table *table)
{
    return table->rows > DD_DEFAULT_ROW_LIMIT / 2;
}

static void choose_timestamp(struct advice *advice, const struct pairing *pairing,
                             const struct dd_table *source)
{
    const struct dd_column *column = pairing->timestamp
                                         ? pairing->timestamp->column[DD_SOURCE]
                                         : likeliest_timestamp(advice, pairing, source);
    if (!column) {
        doubt(advice,
              "No column looks like the time of the last change, so there are only audits.");
        return;
    }
    const bool indexed = dd_table_index(source, column->name) != NULL;
    if (!indexed && is_large(source) && !pairing->timestamp) {
        doubt(advice, "There are only audits, since windows on %s would need an index on it.",
              column->name);
        return;
    }
    advice->timestamp = column->name;
    if (!indexed)
        doubt(advice, "%s has no index, so each window reads the whole table.", column->name);
    if (!column->not_null)
        doubt(advice, "%s may be NULL, and only audits see such rows.", column->name);
}

static bool is_paired(const struct pairing *pairing, const struct dd_column *column)
{
    for (size_t i = 0; i < pairing->count; i++)
        if (pairing->pairs[i].column[DD_SOURCE] == column)
            return true;
    return false;
}

static void exclude_unpaired(struct advice *advice, const struct pairing *pairing,
                             const struct dd_table *source, const struct dd_definition *definition)
{
    const struct dd_buf *faults[] = {&pairing->faults.absent, &pairing->faults.incompatible};
    for (size_t i = 0; i < DD_COUNT(faults); i++)
        if (faults[i]->length)
            doubt(advice, "Excluded, and so never checked: %s.", faults[i]->data);
    for (size_t i = 0; definition->all_columns && i < source->column_count; i++)
        if (!is_paired(pairing, &source->columns[i]))
            dd_json_append(advice->excluded, dd_json_string(source->columns[i].name));
}

/* A scan is cut into chunks along an index on a whole number or a time. */
static bool can_be_chunked(const struct advice *advice, const struct pairing *pairing,
                           const struct dd_table *source)
{
    for (size_t i = 0; i < pairing->key_count; i++) {
        const struct column_pair *pair = &pairing->pairs[i];
        if (pair->column[DD_SOURCE]->type == DD_TYPE_INTEGER && dd_table_index(source, pair->name))
            return !advice->timestamp || dd_table_index(source, advice->timestamp);
    }
    return advice->timestamp && dd_table_index(source, advice->timestamp);
}

void advise(struct advice *advice, const struct pairing *pairing,
            const struct dd_table tables[DD_SIDES], const struct dd_definition *definition)
{
    const struct dd_table *source = &tables[DD_SOURCE];
    *advice =
        (struct advice){.key = json_array(), .excluded = json_array(), .doubts = json_array()};
    for (size_t i = 0; !pairing->key_is_row && i < pairing->key_count; i++)
        dd_json_append(advice->key, dd_json_string(pairing->pairs[i].name));
    if (pairing->key_is_row)
        doubt(advice, "There is no key, so a changed row will show as one missing and one extra.");
    choose_timestamp(advice, pairing, source);
    exclude_unpaired(advice, pairing, source, definition);
    if (is_large(source) && !can_be_chunked(advice, pairing, source)) {
        advice->row_limit =
            source->rows * 2 / DD_DEFAULT_ROW_LIMIT * DD_DEFAULT_ROW_LIMIT + DD_DEFAULT_ROW_LIMIT;
        doubt(advice,
              "No index cuts its %" PRId64 " rows into chunks; row_limit allows one long scan.",
              source->rows);
    }
}

void advice_free(struct advice *advice)
{
    json_decref(advice->key);
    json_decref(advice->excluded);
    json_decref(advice->doubts);
}

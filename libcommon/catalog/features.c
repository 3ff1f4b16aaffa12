#include "libcommon/catalog/features.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/catalog/ask.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

/* Each sequence that a statement reads takes a lock. */
enum {
    COUNTERS_AT_ONCE = 250
};

/* Most names and texts are repeated many times, so each is kept once. */
static const char *keep(struct dd_structure *structure, const char *text)
{
    if (!text)
        return NULL;
    if (!json_object_get(structure->strings, text) &&
        json_object_set_new_nocheck(structure->strings, text, json_null()))
        dd_out_of_memory();
    return json_object_iter_key(json_object_iter_at(structure->strings, text));
}

static void add_feature(struct dd_structure *structure, const struct dd_feature *given)
{
    struct dd_feature feature = *given;
    if (feature.kind >= DD_FEATURE_KINDS)
        return;
    const char **const texts[] = {
        &feature.table,  &feature.partition,    &feature.name,      &feature.parts,
        &feature.text,   &feature.options,      &feature.method,    &feature.parent_schema,
        &feature.parent, &feature.parent_parts, &feature.on_update, &feature.on_delete,
        &feature.sql,    &feature.next,         &feature.lacks,     &feature.included,
    };
    for (size_t i = 0; i < DD_COUNT(texts); i++)
        *texts[i] = keep(structure, *texts[i]);
    if (!feature.table && !feature.name) {
        dd_auto_free char *why =
            dd_format("the role lacks %s", feature.lacks ? feature.lacks : "a grant");
        structure->unseen[feature.kind] = keep(structure, why);
    } else if (feature.name || feature.kind < DD_TRIGGER) {
        if (structure->count % 256 == 0)
            structure->each = dd_resize(structure->each, structure->count + 256, sizeof feature);
        structure->each[structure->count++] = feature;
    }
}

static void take_fact(void *context, const struct dd_fact *fact)
{
    struct dd_structure *structure = context;
    if (fact->kind == DD_FACT_FEATURE)
        add_feature(structure, fact->feature);
    else if (fact->kind == DD_FACT_SPELLING)
        structure->spelling = keep(structure, fact->text);
}

static int order_of(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) : (one != NULL) - (other != NULL);
}

static int by_table(const void *left, const void *right)
{
    const struct dd_feature *one = left, *other = right;
    const int order[] = {order_of(one->table, other->table), (int)one->kind - (int)other->kind,
                         order_of(one->parts, other->parts), order_of(one->name, other->name)};
    for (size_t i = 0; i < DD_COUNT(order); i++)
        if (order[i])
            return order[i];
    return 0;
}

/* A sequence that fills a column is known as that column's counter. */
static void mark_counted_sequences(struct dd_structure *structure)
{
    json_auto_t *counters = json_object();
    for (size_t i = 0; i < structure->count; i++)
        if (structure->each[i].kind == DD_COUNTER && structure->each[i].sql)
            dd_json_set(counters, structure->each[i].sql, json_true());
    for (size_t i = 0; i < structure->count; i++)
        if (structure->each[i].kind == DD_SEQUENCE)
            structure->each[i].incidental =
                json_object_get(counters, structure->each[i].sql) != NULL;
}

static int read_next_values(struct dd_structure *structure, struct dd_session *session,
                            struct dd_error *err)
{
    for (size_t at = 0; at < structure->count;) {
        struct dd_feature *batch[COUNTERS_AT_ONCE];
        size_t count = 0;
        dd_auto_buf sql = {0};
        for (; at < structure->count && count < DD_COUNT(batch); at++) {
            const char *next = structure->each[at].next;
            if (!next || *next != '(')
                continue;
            dd_buf_addf(&sql, "%s%s", count ? ", " : "SELECT ", next);
            batch[count++] = &structure->each[at];
        }
        char *cells[COUNTERS_AT_ONCE] = {NULL};
        const int failed = count ? dd_session_row(session, sql.data, cells, count, err) : 0;
        for (size_t i = 0; i < count; i++) {
            batch[i]->next = keep(structure, cells[i]);
            free(cells[i]);
        }
        if (failed)
            return -1;
    }
    return 0;
}

static void start(struct dd_structure *structure, size_t name_limit)
{
    dd_structure_free(structure);
    *structure = (struct dd_structure){.strings = json_object(), .name_limit = name_limit};
}

int dd_structure_read(struct dd_structure *structure, struct dd_session *session,
                      const char *schema, const struct dd_table *table, struct dd_error *err)
{
    start(structure, session->dialect->name_limit);
    const struct dd_question question = {
        .topic = DD_ASK_FEATURES, .text = schema, .sink = take_fact, .context = structure};
    const int status = dd_ask(session, table, question, err);
    if (status)
        return status;
    mark_counted_sequences(structure);
    if (structure->count)
        qsort(structure->each, structure->count, sizeof *structure->each, by_table);
    return read_next_values(structure, session, err);
}

static void add_quoted(struct dd_buf *list, const char *name)
{
    dd_auto_free char *quoted = dd_quoted(name, '"');
    dd_buf_separate(list, ", ");
    dd_buf_add(list, quoted);
}

void dd_structure_infer(struct dd_structure *structure, const struct dd_table *table)
{
    start(structure, 0);
    for (enum dd_feature_kind kind = DD_INDEX; kind < DD_FEATURE_KINDS; kind++)
        if (kind != DD_NOT_NULL)
            structure->unseen[kind] = "the connector cannot list them";
    for (const struct dd_index *index = table->indexes; index < table->indexes + table->index_count;
         index++) {
        dd_auto_buf parts = {0};
        bool is_plain = index->primary || index->unique;
        dd_json_each(index->columns, column) {
            is_plain &= json_is_string(column);
            add_quoted(&parts, json_is_string(column) ? json_string_value(column) : "");
        }
        const struct dd_feature key = {index->primary ? DD_PRIMARY_KEY : DD_UNIQUE_KEY, table->name,
                                       .name = index->name, .parts = parts.data};
        if (is_plain)
            add_feature(structure, &key);
    }
    for (size_t i = 0; i < table->column_count; i++) {
        dd_auto_buf parts = {0};
        add_quoted(&parts, table->columns[i].name);
        if (table->columns[i].not_null || table->columns[i].required)
            add_feature(structure,
                        &(struct dd_feature){DD_NOT_NULL, table->name, .parts = parts.data});
    }
}

struct dd_features dd_structure_of(const struct dd_structure *structure, const char *table)
{
    size_t first = 0;
    for (size_t end = structure->count; first < end;) {
        const size_t middle = (first + end) / 2;
        if (order_of(structure->each[middle].table, table) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    size_t count = 0;
    while (first + count < structure->count &&
           !order_of(structure->each[first + count].table, table))
        count++;
    return (struct dd_features){count ? &structure->each[first] : NULL, count, structure->unseen,
                                structure->spelling, structure->name_limit};
}

void dd_structure_free(struct dd_structure *structure)
{
    free(structure->each);
    json_decref(structure->strings);
    *structure = (struct dd_structure){0};
}

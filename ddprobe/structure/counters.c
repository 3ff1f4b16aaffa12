#include "ddprobe/structure/counters.h"

#include <string.h>
#include <sys/param.h>

#include "ddprobe/structure/findings.h"
#include "libcommon/catalog/twins.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

/* A counter may be unsigned, or one past the greatest integer. */
__extension__ typedef __int128 position;

/* Reads the whole part of a number. */
static bool read_position(const char *text, position *value)
{
    const char *digits = text ? text + (*text == '-') : "";
    const size_t length = strspn(digits, "0123456789");
    *value = 0;
    for (size_t i = 0; i < length && i < 30; i++)
        *value = *value * 10 + (digits == text ? 1 : -1) * (digits[i] - '0');
    return length > 0;
}

struct counter {
    const struct dd_feature *side[DD_SIDES]; /* the source's is NULL if it has none */
    const char *edge;                        /* the furthest value in its column, or NULL */
    const char *source_since; /* the source's next value after the edge was read, or NULL */
    const char *table;        /* quoted; NULL if it fills no column */
};

static int judge(const struct counter *counter, json_t *findings, json_t *advances,
                 struct dd_error *err)
{
    const struct dd_feature *source = counter->side[DD_SOURCE], *target = counter->side[DD_TARGET];
    if (target->lacks || (source && source->lacks)) {
        const struct dd_feature *hidden = source && source->lacks ? source : target;
        dd_hint(err, "grant it %s", hidden->lacks);
        return dd_fail(err, "the %s's role may not read the sequence %s",
                       dd_side_names[hidden == target ? DD_TARGET : DD_SOURCE], hidden->name);
    }
    const int step = target->descending ? -1 : 1;
    position next = 0, edge = 0, theirs = 0;
    if (!read_position(target->next, &next))
        return 0;
    position least = next;
    enum shortfall shortfall = SHORT_OF_NOTHING;
    if (source && source->descending == target->descending &&
        read_position(source->next, &theirs) && (theirs - least) * step > 0) {
        least = theirs;
        shortfall = SHORT_BEHIND_SOURCE;
    }
    /* A value that the source's own counter has not reached was put there by hand, often as a mark
     * at the end of the range. To pass it would use the counter up. */
    const bool has_edge =
        read_position(counter->edge, &edge) &&
        !(read_position(counter->source_since, &theirs) && (edge - theirs) * step >= 0);
    if (has_edge && (edge - next) * step >= 0) {
        least = (least - edge) * step > 0 ? least : edge + step;
        shortfall = SHORT_BEHIND_COLUMN;
    }
    if (!shortfall)
        return 0;
    dd_json_append(findings, finding_of_loss(source ? source : target, target, shortfall));
    json_t *advance = json_object();
    dd_json_set_text(advance, "counter", target->sql ? target->sql : counter->table);
    dd_json_set(advance, "past",
                json_integer((json_int_t)MAX(MIN(least - step, INT64_MAX), INT64_MIN)));
    dd_json_set(advance, "descending", json_boolean(target->descending));
    dd_json_append(advances, advance);
    return 0;
}

static const struct dd_column *column_of(const struct dd_feature *feature,
                                         const struct dd_table *table)
{
    return feature->kind == DD_COUNTER ? feature_column(feature, table) : NULL;
}

/* See counters_follow_rows() for one without a name. */
static int read_edge(const struct dd_feature *counter, const struct dd_column *column,
                     const struct dd_table *table, struct dd_session *session, json_t *edges,
                     struct dd_error *err)
{
    if (!counter->sql || !counter->next || json_object_get(edges, column->name) ||
        (column->type != DD_TYPE_INTEGER && column->type != DD_TYPE_DECIMAL))
        return 0;
    dd_auto_free char *name = dd_sql_name(session, column->name);
    dd_auto_free char *sql =
        dd_format("SELECT %s(%s) FROM %s", counter->descending ? "MIN" : "MAX", name, table->sql);
    dd_auto_free char *edge = NULL;
    const int failed = dd_session_row(session, sql, &edge, 1, err);
    dd_json_set_text(edges, column->name, edge);
    return failed;
}

/* The one among the source's features that fills the twin of the target's column, or NULL. */
static const struct dd_feature *source_counter(const struct dd_features *sources,
                                               const struct shapes *shapes,
                                               const struct dd_column *column)
{
    for (size_t i = 0; i < sources->count; i++) {
        const struct dd_column *twin = column_of(&sources->each[i], &shapes->tables[DD_SOURCE]);
        if (twin && dd_text_is(dd_json_text(shapes->twins, twin->name), column->name))
            return &sources->each[i];
    }
    return NULL;
}

int counters_of_table(const struct shapes *shapes, const struct dd_features *source_since,
                      struct dd_session *target, json_t *edges, json_t *findings, json_t *advances,
                      struct dd_error *err)
{
    const struct dd_features *targets = &shapes->side[DD_TARGET];
    const struct dd_table *table = &shapes->tables[DD_TARGET];
    for (size_t i = 0; i < targets->count; i++) {
        const struct dd_column *column = column_of(&targets->each[i], table);
        if (!column)
            continue;
        if (read_edge(&targets->each[i], column, table, target, edges, err))
            return -1;
        const struct dd_feature *since = source_counter(source_since, shapes, column);
        const struct counter counter = {
            .side = {source_counter(&shapes->side[DD_SOURCE], shapes, column), &targets->each[i]},
            .edge = dd_json_text(edges, column->name),
            .source_since = since ? since->next : NULL,
            .table = table->sql,
        };
        const size_t before = json_array_size(findings);
        if (judge(&counter, findings, advances, err))
            return -1;
        if (json_array_size(findings) > before)
            dd_json_set(json_array_get(findings, before), "columns",
                        json_pack("[o]", dd_json_string(column->name)));
    }
    return 0;
}

bool counters_follow_rows(const struct dd_features *features)
{
    for (size_t i = 0; i < features->count; i++)
        if (features->each[i].kind == DD_COUNTER && features->each[i].sql)
            return false;
    return true;
}

static json_t *names_of_sequences(const struct dd_features *features, json_t *places)
{
    json_t *names = json_array();
    for (size_t i = 0; i < features->count; i++) {
        if (features->each[i].kind != DD_SEQUENCE)
            continue;
        dd_json_append(names, dd_json_string(features->each[i].name));
        dd_json_set(places, features->each[i].name, json_integer((json_int_t)i));
    }
    return names;
}

int counters_of_schema(const struct shapes *shapes, json_t *findings, json_t *advances,
                       struct dd_error *err)
{
    const struct dd_features *sources = &shapes->side[DD_SOURCE],
                             *targets = &shapes->side[DD_TARGET];
    json_auto_t *our_places = json_object(), *their_places = json_object();
    json_auto_t *ours = names_of_sequences(sources, our_places);
    json_auto_t *theirs = names_of_sequences(targets, their_places);
    json_auto_t *twins = dd_twins_find((struct dd_names){ours, sources->name_limit},
                                       (struct dd_names){theirs, targets->name_limit});
    const char *name = NULL;
    json_t *twin = NULL;
    json_object_foreach(twins, name, twin) {
        const struct counter counter = {
            .side = {&sources->each[dd_json_integer(our_places, name, 0)],
                     &targets->each[dd_json_integer(their_places, json_string_value(twin), 0)]}};
        if (!counter.side[DD_SOURCE]->incidental && judge(&counter, findings, advances, err))
            return -1;
    }
    return 0;
}

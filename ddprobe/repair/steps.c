/*
 * Rows that are equal on both sides are kept. A target row that is left over is updated to a source
 * row that is left over, which preserves the columns that only the target has. What remains after
 * that is deleted or inserted.
 *
 * A row that the comparison did not see can still be the same row. If the key is unique, one that
 * has left --where on one side only is updated, and so is one that the loader marked as deleted.
 */
#include "ddprobe/repair/steps.h"

#include <sys/param.h>

#include "ddprobe/columns/value.h"

struct balance {
    struct change *change;
    const struct key_rows *rows;
    const struct pairing *pairing;
    int64_t *left[DD_SIDES]; /* for each stored row, its copies that have no equal */
    int64_t present;         /* the target's rows of the key, as the edits so far leave them */
};

static bool are_equal(const struct balance *balance, const struct stored_row *source,
                      const struct stored_row *target)
{
    const struct pairing *pairing = balance->pairing;
    for (size_t i = pairing->key_count; i < pairing->compared_count; i++)
        if (!rule_equal(&pairing->pairs[i].rule, source->wires[i], target->wires[i]))
            return false;
    return true;
}

static void keep_equals(struct balance *balance)
{
    const struct key_rows *rows = balance->rows;
    for (size_t s = 0; s < rows->count[DD_SOURCE]; s++) {
        for (size_t t = 0; t < rows->count[DD_TARGET] && balance->left[DD_SOURCE][s]; t++) {
            const int64_t both = MIN(balance->left[DD_SOURCE][s], balance->left[DD_TARGET][t]);
            if (both && are_equal(balance, &rows->rows[DD_SOURCE][s], &rows->rows[DD_TARGET][t])) {
                balance->left[DD_SOURCE][s] -= both;
                balance->left[DD_TARGET][t] -= both;
            }
        }
    }
}

/* Whether that side's only row of the key is hidden, and yet the one that the other side shows. */
static bool is_hidden_twin(const struct balance *balance, enum dd_side side, size_t index)
{
    const struct key_rows *rows = balance->rows;
    const bool *unique = balance->pairing->key_is_unique;
    if (!unique[side] && (balance->pairing->key_is_row || !unique[DD_SOURCE]))
        return false;
    for (size_t i = 0; i < rows->count[side]; i++)
        if (i != index && !(rows->rows[side][i].hidden & HIDDEN_BY_SIDE_WHERE))
            return false;
    const struct stored_row *row = &rows->rows[side][index];
    return row->hidden && !(row->hidden & HIDDEN_BY_SIDE_WHERE) && row->copies == 1;
}

/* The next source row that the target lacks, of which one copy is then spoken for; or NULL. */
static const struct stored_row *take_lacking(struct balance *balance)
{
    for (size_t s = 0; s < balance->rows->count[DD_SOURCE]; s++) {
        if (balance->left[DD_SOURCE][s]) {
            balance->left[DD_SOURCE][s]--;
            return &balance->rows->rows[DD_SOURCE][s];
        }
    }
    return NULL;
}

static int settle_target_row(struct balance *balance, size_t index)
{
    const struct stored_row *row = &balance->rows->rows[DD_TARGET][index];
    const int64_t left = balance->left[DD_TARGET][index];
    /* An UPDATE would hit the copies that are kept too, so it needs a row of which none is. */
    const bool reusable =
        row->hidden ? is_hidden_twin(balance, DD_TARGET, index) : left == row->copies;
    const struct stored_row *source = reusable ? take_lacking(balance) : NULL;
    const int64_t deleted = row->hidden ? 0 : left - (source != NULL);
    balance->present -= deleted;
    if (deleted && change_delete(balance->change, row, deleted))
        return -1;
    return source ? change_update(balance->change, row, source, 1) : 0;
}

static int insert_lacking(struct balance *balance, size_t index)
{
    const struct key_rows *rows = balance->rows;
    const int64_t count = balance->left[DD_SOURCE][index];
    if (!count || rows->rows[DD_SOURCE][index].hidden)
        return 0;
    int64_t taken = balance->present;
    for (size_t t = 0; t < rows->count[DD_TARGET]; t++)
        taken += (rows->rows[DD_TARGET][t].hidden & HIDDEN_BY_SIDE_WHERE) != 0;
    if (balance->pairing->key_is_unique[DD_TARGET] && taken + count > 1) {
        /* A unique index lets NULLs repeat. */
        bool has_null = false;
        for (size_t i = 0; i < balance->pairing->key_count; i++)
            has_null |= !rows->rows[DD_SOURCE][index].wires[i];
        if (!has_null)
            return change_refuse(balance->change,
                                 "the target's key is unique, and another row has it");
    }
    balance->present += count;
    return change_insert(balance->change, rows, &rows->rows[DD_SOURCE][index], count);
}

int steps_write(struct change *change, const struct key_rows *rows)
{
    dd_auto_free int64_t *source_left = dd_alloc(rows->count[DD_SOURCE], sizeof *source_left);
    dd_auto_free int64_t *target_left = dd_alloc(rows->count[DD_TARGET], sizeof *target_left);
    struct balance balance = {
        .change = change,
        .rows = rows,
        .pairing = change->subject->scope->pairing,
        .left = {source_left, target_left},
    };
    for (size_t t = 0; t < rows->count[DD_TARGET]; t++) {
        const struct stored_row *row = &rows->rows[DD_TARGET][t];
        target_left[t] = row->hidden ? 0 : row->copies;
        balance.present += row->hidden & HIDDEN_BY_SIDE_WHERE ? 0 : row->copies;
    }
    for (size_t s = 0; s < rows->count[DD_SOURCE]; s++)
        source_left[s] = rows->rows[DD_SOURCE][s].hidden ? 0 : rows->rows[DD_SOURCE][s].copies;
    keep_equals(&balance);
    for (size_t s = 0; s < rows->count[DD_SOURCE]; s++)
        source_left[s] += is_hidden_twin(&balance, DD_SOURCE, s);

    for (size_t t = 0; t < rows->count[DD_TARGET]; t++)
        if (settle_target_row(&balance, t))
            return -1;
    for (size_t s = 0; s < rows->count[DD_SOURCE]; s++)
        if (insert_lacking(&balance, s))
            return -1;
    return 0;
}

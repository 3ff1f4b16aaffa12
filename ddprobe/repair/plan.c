/*
 * Changes meet only where they touch the same value under the same constraint, so the ties are
 * sorted into groups by that value, and each group is judged on its own.
 *
 * First, what would break a constraint is refused. A refusal may leave a value taken, a parent
 * absent or a child in place, so the refused change's other groups are judged again.
 *
 * Then each change is put after those that it needs: a unique value is given up before it is taken,
 * and so is room under an exclusion; a parent comes before its children, and goes after them. In
 * that order every constraint holds after every statement, and no foreign key has a row to act on.
 *
 * Changes that need each other, as in a cycle or a swap, are a knot. Its foreign keys are held off,
 * and a row that hands a unique value to another is displaced: taken out, and put back as it should
 * be. A knot is made whole or not at all, so what its members do for each other needs no test. For
 * everything else the script is told how many rows it must find, or it leaves the change out.
 */
#include "ddprobe/repair/plan.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MEMORY_BYTES = 40 * 1024 * 1024,
    WORKING_BYTES_A_CHANGE = 48, /* what plan_make() and the script add */
    WORKING_BYTES_A_TIE = 20,
};

bool plan_is_full(const struct plan *plan)
{
    return plan->change_count * (sizeof *plan->changes + WORKING_BYTES_A_CHANGE) +
               plan->tie_count * (sizeof *plan->ties + WORKING_BYTES_A_TIE) >
           MEMORY_BYTES;
}

/* Makes room for one more item, by doubling at each power of two. */
static void *grown(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : dd_resize(items, 2 * count + 1, size);
}

void plan_add(struct plan *plan, struct planned change, const struct tie *ties, size_t count)
{
    change.first_tie = plan->tie_count;
    change.tie_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        plan->ties = grown(plan->ties, plan->tie_count, sizeof *ties);
        plan->ties[plan->tie_count] = ties[i];
        plan->ties[plan->tie_count++].change = plan->change_count;
    }
    plan->changes = grown(plan->changes, plan->change_count, sizeof change);
    plan->changes[plan->change_count++] = change;
}

/* The ties of the changes that are not refused, by value and then by role. */
struct groups {
    struct plan *plan;
    uint32_t *sorted, count;
    uint32_t *first; /* for each tie, where its group starts in `sorted` */
    uint32_t *ends;  /* at the start of a group, where it ends */

    uint32_t *queue; /* of the groups that are to be judged; a ring */
    uint32_t queue_start, queue_length;
    bool *queued;
};

static void groups_free(struct groups *groups)
{
    free(groups->sorted);
    free(groups->first);
    free(groups->ends);
    free(groups->queue);
    free(groups->queued);
}

static struct tie *tie_at(const struct groups *groups, uint32_t place)
{
    return &groups->plan->ties[groups->sorted[place]];
}

static struct planned *change_at(const struct groups *groups, uint32_t place)
{
    return &groups->plan->changes[tie_at(groups, place)->change];
}

static int by_value_then_role(const void *left, const void *right, void *context)
{
    const struct tie *one = (const struct tie *)context + *(const uint32_t *)left;
    const struct tie *other = (const struct tie *)context + *(const uint32_t *)right;
    if (one->value != other->value)
        return one->value < other->value ? -1 : 1;
    if (one->role != other->role)
        return one->role - other->role;
    return (one > other) - (one < other);
}

static struct groups groups_make(struct plan *plan)
{
    const size_t room = plan->tie_count + 1;
    struct groups groups = {
        .plan = plan,
        .sorted = dd_alloc(room, sizeof(uint32_t)),
        .first = dd_alloc(room, sizeof(uint32_t)),
        .ends = dd_alloc(room, sizeof(uint32_t)),
        .queue = dd_alloc(room, sizeof(uint32_t)),
        .queued = dd_alloc(room, sizeof(bool)),
    };
    for (uint32_t i = 0; i < plan->tie_count; i++)
        if (!plan->changes[plan->ties[i].change].refusal)
            groups.sorted[groups.count++] = i;
    qsort_r(groups.sorted, groups.count, sizeof(uint32_t), by_value_then_role, plan->ties);
    for (uint32_t place = 0, first = 0; place < groups.count; place++) {
        if (tie_at(&groups, place)->value != tie_at(&groups, first)->value)
            first = place;
        groups.first[groups.sorted[place]] = first;
        groups.ends[first] = place + 1;
    }
    return groups;
}

/* Where the ties of this role, or of a later one, start in the group. */
static uint32_t role_start(const struct groups *groups, uint32_t group, enum role role)
{
    uint32_t low = group;
    for (uint32_t high = groups->ends[group]; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (tie_at(groups, middle)->role < role)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void enqueue(struct groups *groups, uint32_t group)
{
    if (groups->queued[group])
        return;
    groups->queued[group] = true;
    groups->queue[(groups->queue_start + groups->queue_length++) % groups->count] = group;
}

static void refuse(struct groups *groups, uint32_t place, enum refusal why)
{
    struct planned *change = change_at(groups, place);
    if (change->refusal)
        return;
    change->refusal = why;
    change->blamed = tie_at(groups, place)->constraint;
    for (uint32_t i = 0; i < change->tie_count; i++)
        enqueue(groups, groups->first[change->first_tie + i]);
}

/* The rows in each role, over the changes that are not refused, and the stock that they saw. */
struct tally {
    int64_t rows[ROLES], stock[ROLES];
};

static struct tally tally_of(const struct groups *groups, uint32_t group)
{
    struct tally tally = {0};
    for (uint32_t place = group; place < groups->ends[group]; place++) {
        const struct tie *tie = tie_at(groups, place);
        if (change_at(groups, place)->refusal)
            continue;
        tally.rows[tie->role] += tie->rows;
        tally.stock[tie->role] = MAX(tally.stock[tie->role], tie->stock);
    }
    return tally;
}

/* The rows that refer to a value that is given up, and go on doing so. */
static int64_t staying(const struct tally *tally)
{
    return MAX(tally->stock[ROLE_GIVES] - tally->rows[ROLE_LEAVES], 0);
}

static void judge(struct groups *groups, uint32_t group)
{
    const struct tally tally = tally_of(groups, group);
    const enum tie_kind kind = tie_at(groups, group)->kind;
    const bool is_given_up = tally.rows[ROLE_GIVES] > 0;
    const bool is_wanted = tally.rows[ROLE_JOINS] || staying(&tally);
    int64_t holders = MAX(tally.stock[ROLE_TAKES] - tally.rows[ROLE_GIVES], 0);

    for (uint32_t place = group; place < groups->ends[group]; place++) {
        const struct tie *tie = tie_at(groups, place);
        if (change_at(groups, place)->refusal)
            continue;
        if (kind == TIE_UNIQUE && tie->role == ROLE_TAKES && (holders += tie->rows) > 1)
            refuse(groups, place, REFUSED_TAKEN);
        if (kind == TIE_EXCLUSION && tie->role == ROLE_TAKES && holders)
            refuse(groups, place, REFUSED_CONFLICT);
        if (kind != TIE_FOREIGN || tally.rows[ROLE_TAKES])
            continue;
        if (tie->role == ROLE_GIVES && is_wanted)
            refuse(groups, place, REFUSED_PARENT);
        if (tie->role == ROLE_JOINS && !is_given_up && !tie->stock)
            refuse(groups, place, REFUSED_ORPHAN);
    }
}

/* Says whether anything was refused. */
static bool judge_groups(struct groups *groups)
{
    for (uint32_t group = 0; group < groups->count; group = groups->ends[group])
        enqueue(groups, group);
    while (groups->queue_length) {
        const uint32_t group = groups->queue[groups->queue_start];
        groups->queue_start = (groups->queue_start + 1) % groups->count;
        groups->queue_length--;
        groups->queued[group] = false;
        judge(groups, group);
    }
    for (uint32_t place = 0; place < groups->count; place++)
        if (change_at(groups, place)->refusal)
            return true;
    return false;
}

/* Some neighbours in `sorted`. */
struct span {
    uint32_t start, end;
};

/* The ties whose changes must not come after that of this one. */
static struct span needs_of(const struct groups *groups, uint32_t number)
{
    const struct tie *tie = &groups->plan->ties[number];
    const uint32_t group = groups->first[number];
    const uint32_t takes = role_start(groups, group, ROLE_TAKES);
    const uint32_t gives = role_start(groups, group, ROLE_GIVES);
    const struct span first_taker = {takes, MIN(takes + 1, gives)};

    /* Each would upset the count that the others expect, so all are tied to the first. */
    if (tie->kind == TIE_ALIKE && takes < gives && groups->sorted[takes] == number)
        return (struct span){group, groups->ends[group]};
    if (tie->kind == TIE_ALIKE || tie->role == ROLE_JOINS)
        return first_taker;
    if (tie->role == ROLE_TAKES)
        return (struct span){gives, groups->ends[group]};
    if (tie->role == ROLE_LEAVES || tie->kind != TIE_FOREIGN)
        return (struct span){0, 0};
    /* Children that stay must pass from one parent to the next with no check between. */
    const struct tally tally = tally_of(groups, group);
    return (struct span){role_start(groups, group, ROLE_LEAVES), staying(&tally) ? gives : takes};
}

/* Tarjan's search for strongly connected components, with a stack of its own for long chains. */
struct search {
    const struct groups *groups;
    uint32_t *seen_at, *reaches; /* for each change; 0 until it is seen */
    uint32_t seen;
    uint32_t *open, open_count; /* the changes that have no knot yet */
    struct visit {
        uint32_t change, next_tie;
        struct span needs;
    } * path;
    uint32_t depth;
};

static void enter(struct search *search, uint32_t change)
{
    search->seen_at[change] = search->reaches[change] = ++search->seen;
    search->open[search->open_count++] = change;
    search->path[search->depth++] = (struct visit){.change = change};
}

static void search_from(struct search *search, uint32_t root)
{
    struct plan *plan = search->groups->plan;
    enter(search, root);
    while (search->depth) {
        struct visit *visit = &search->path[search->depth - 1];
        const struct planned *change = &plan->changes[visit->change];
        uint32_t *reaches = &search->reaches[visit->change];
        if (visit->needs.start < visit->needs.end) {
            const uint32_t needed = tie_at(search->groups, visit->needs.start)->change;
            if (!search->seen_at[needed]) {
                enter(search, needed);
                continue;
            }
            if (!plan->changes[needed].knot)
                *reaches = MIN(*reaches, search->reaches[needed]);
            visit->needs.start++;
        } else if (visit->next_tie < change->tie_count) {
            visit->needs = needs_of(search->groups, change->first_tie + visit->next_tie++);
        } else {
            while (*reaches == search->seen_at[visit->change] && !change->knot) {
                const uint32_t member = search->open[--search->open_count];
                plan->changes[member].knot = *reaches;
                plan->order[plan->order_count++] = member;
            }
            search->depth--;
        }
    }
}

/* Where no tie decides, deletes come first and inserts last, as suits any other constraint. */
static void put_in_order(const struct groups *groups)
{
    struct plan *plan = groups->plan;
    const size_t room = plan->change_count + 1;
    dd_auto_free uint32_t *numbers = dd_alloc(3 * room, sizeof *numbers);
    dd_auto_free struct visit *path = dd_alloc(room, sizeof *path);
    struct search search = {groups, numbers, numbers + room, .open = numbers + 2 * room,
                            .path = path};
    plan->order_count = 0;
    for (uint32_t i = 0; i < plan->change_count; i++)
        plan->changes[i].knot = 0;
    for (enum edit_kind kind = 0; kind < EDIT_KINDS; kind++)
        for (uint32_t i = 0; i < plan->change_count; i++)
            if (plan->changes[i].kind == kind && !plan->changes[i].refusal && !search.seen_at[i])
                search_from(&search, i);
}

/* The rows that have this role in the tie's own knot; or only those that are updated. */
static int64_t rows_in_knot(const struct groups *groups, uint32_t place, enum role role,
                            bool only_updates)
{
    const uint32_t group = groups->first[groups->sorted[place]];
    const uint32_t end = role_start(groups, group, role + 1);
    int64_t rows = 0;
    for (uint32_t at = role_start(groups, group, role); at < end; at++)
        if (change_at(groups, at)->knot == change_at(groups, place)->knot &&
            (!only_updates || tie_at(groups, at)->edit_kind == EDIT_UPDATE))
            rows += tie_at(groups, at)->rows;
    return rows;
}

/* Says what the script must find for the tie, and what it must do to make the knot possible. */
static int64_t untie(const struct groups *groups, uint32_t place, const struct tally *tally)
{
    struct tie *tie = tie_at(groups, place);
    tie->holds = tie->displaces = false;
    if (tie->kind == TIE_ALIKE)
        return tie->role == ROLE_TAKES ? tie->stock : EXPECTS_NOTHING;
    if (tie->kind == TIE_UNIQUE && tie->role == ROLE_TAKES)
        return rows_in_knot(groups, place, ROLE_GIVES, false) ? EXPECTS_NOTHING : 0;
    if (tie->kind != TIE_FOREIGN) {
        tie->displaces = tie->role == ROLE_GIVES && tie->edit_kind == EDIT_UPDATE &&
                         rows_in_knot(groups, place, ROLE_TAKES, true);
        return EXPECTS_NOTHING;
    }
    if (tie->role == ROLE_GIVES) {
        const int64_t children = staying(tally) + rows_in_knot(groups, place, ROLE_LEAVES, false);
        tie->holds = children > 0;
        return children;
    }
    if (tie->role != ROLE_JOINS)
        return EXPECTS_NOTHING;
    if (!rows_in_knot(groups, place, ROLE_TAKES, false))
        return EXPECTS_SOME;
    /* A row that is its own parent is no trouble. */
    const uint32_t taker = role_start(groups, groups->first[groups->sorted[place]], ROLE_TAKES);
    tie->holds =
        tie_at(groups, taker)->change != tie->change || change_at(groups, place)->has_several;
    return EXPECTS_NOTHING;
}

/* Says whether every knot can be untied, and only then writes down what to expect. */
static bool untie_knots(struct groups *groups)
{
    dd_auto_free int32_t *expected = dd_alloc(groups->count + 1, sizeof *expected);
    for (uint32_t group = 0; group < groups->count; group = groups->ends[group]) {
        const struct tally tally = tally_of(groups, group);
        for (uint32_t place = group; place < groups->ends[group]; place++)
            expected[place] = (int32_t)untie(groups, place, &tally);
    }
    for (uint32_t place = 0; place < groups->count; place++) {
        const struct tie *tie = tie_at(groups, place);
        if ((tie->holds && !tie->can_hold) || (tie->displaces && !tie->can_displace))
            refuse(groups, place, REFUSED_KNOT);
    }
    if (groups->queue_length)
        return false;
    for (uint32_t place = 0; place < groups->count; place++)
        tie_at(groups, place)->stock = expected[place];
    return true;
}

static void withhold_deletes(struct plan *plan)
{
    for (uint32_t i = 0; i < plan->change_count; i++) {
        const struct planned *change = &plan->changes[i];
        if (change->table->keyless && change->kind == EDIT_INSERT &&
            change->refusal > REFUSED_SILENTLY)
            change->table->withholds_deletes = true;
    }
    for (uint32_t i = 0; i < plan->change_count; i++) {
        struct planned *change = &plan->changes[i];
        if (change->table->withholds_deletes && change->kind == EDIT_DELETE && !change->refusal)
            change->refusal = REFUSED_WITHHELD;
    }
}

static int by_digest(const void *left, const void *right, void *context)
{
    const struct planned *one = (const struct planned *)context + *(const uint32_t *)left;
    const struct planned *other = (const struct planned *)context + *(const uint32_t *)right;
    return (one->digest > other->digest) - (one->digest < other->digest);
}

static void drop_repeats(struct plan *plan)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < plan->change_count; i++) {
        if (plan->changes[i].table->dropped)
            plan->changes[i].refusal = REFUSED_SILENTLY;
        else
            plan->order[count++] = i;
    }
    qsort_r(plan->order, count, sizeof *plan->order, by_digest, plan->changes);
    for (uint32_t i = 1; i < count; i++)
        if (by_digest(&plan->order[i - 1], &plan->order[i], plan->changes) == 0)
            plan->changes[plan->order[i]].refusal = REFUSED_SILENTLY;
}

void plan_make(struct plan *plan)
{
    plan->order = dd_alloc(plan->change_count + 1, sizeof *plan->order);
    drop_repeats(plan);
    for (bool done = false; !done;) {
        withhold_deletes(plan);
        struct groups groups DD_CLEANUP(groups_free) = groups_make(plan);
        if (judge_groups(&groups))
            continue;
        put_in_order(&groups);
        done = untie_knots(&groups);
    }
}

void plan_free(struct plan *plan)
{
    free(plan->changes);
    free(plan->ties);
    free(plan->order);
}

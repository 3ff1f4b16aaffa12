#include "ddprobe/compare/lag.h"

bool key_is_repeated(const struct version version[DD_SIDES])
{
    return version[DD_SOURCE].rows > 1 || version[DD_TARGET].rows > 1;
}

static bool source_is_newer(const struct version *source, struct horizon horizon)
{
    return horizon.cutoff != DD_NO_INSTANT && source->rows && source->time >= horizon.cutoff;
}

/* A column of whole seconds has dropped the fraction, so its stamp stands for the whole second. */
static bool target_is_ahead(const struct version *source, const struct version *target,
                            struct horizon horizon)
{
    if (horizon.replayed == DD_NO_INSTANT || !target->rows || target->time == DD_NO_INSTANT)
        return false;
    const dd_instant latest = target->time + (target->time % DD_SECOND ? 0 : DD_SECOND - 1);
    return latest > horizon.replayed && (!source->rows || source->time <= target->time);
}

bool is_in_flight(const struct version version[DD_SIDES], struct horizon horizon)
{
    const struct version *source = &version[DD_SOURCE];
    const struct version *target = &version[DD_TARGET];
    if (key_is_repeated(version) || source->time >= horizon.present ||
        target->time >= horizon.present)
        return false;
    return source_is_newer(source, horizon) || target_is_ahead(source, target, horizon);
}

enum finding drift_between(const struct version version[DD_SIDES], bool agrees)
{
    if (!version[DD_TARGET].rows)
        return FOUND_MISSING;
    if (!version[DD_SOURCE].rows)
        return FOUND_EXTRA;
    return agrees || version[DD_SOURCE].rows != version[DD_TARGET].rows ? FOUND_DUPLICATE
                                                                        : FOUND_CHANGED;
}

/*
 * A row that arrives has changed, but one that is not found has not: a look-up that lost it would
 * say the same. For that reason a row counts as arriving only if the fetch did not see it either.
 */
static void note_movement(struct settling *settling, struct settling_column *columns, size_t width,
                          const struct version *fetched, const struct match *look,
                          enum dd_side side)
{
    const struct version *now = &look->version[side];
    const bool is_first = !settling->first[side].rows;
    if (!now->rows) {
        settling->was_absent[side] |= is_first && !fetched->rows;
        return;
    }
    if (is_first)
        settling->first[side] = *now;
    const bool arrived = settling->was_absent[side];
    settling->moved[side] |= arrived || now->digest != settling->first[side].digest;
    for (size_t i = 0; i < width; i++) {
        if (is_first)
            columns[i].first[side] = look->digests[side][i];
        columns[i].moved[side] |= arrived || look->digests[side][i] != columns[i].first[side];
    }
}

static bool same_version(const struct version *one, const struct version *other)
{
    return one->rows && one->rows == other->rows && one->digest == other->digest;
}

/*
 * That both rows have changed shows that the copy follows, but not that every column does. So each
 * must also have been seen to agree, or to change on both sides.
 */
static bool columns_settle(struct settling_column *columns, const struct pairing *pairing,
                           const struct match *look)
{
    bool all = true;
    for (size_t i = 0; i < pairing->compared_count - pairing->key_count; i++) {
        struct settling_column *column = &columns[i];
        column->settled |= !look->changed[pairing->key_count + i] ||
                           look->digests[DD_TARGET][i] == column->first[DD_SOURCE] ||
                           (column->moved[DD_SOURCE] && column->moved[DD_TARGET]);
        all &= column->settled;
    }
    return all;
}

bool settling_see(struct settling *settling, struct settling_column *columns,
                  const struct pairing *pairing, const struct version fetched[DD_SIDES],
                  const struct match *look)
{
    const size_t width = pairing->compared_count - pairing->key_count;
    if (key_is_repeated(look->version))
        return false;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        note_movement(settling, columns, width, &fetched[side], look, side);
    const struct version *target = &look->version[DD_TARGET];
    if (same_version(target, &settling->first[DD_SOURCE]) ||
        same_version(target, &fetched[DD_SOURCE]))
        return true;
    return target->rows && look->version[DD_SOURCE].rows &&
           columns_settle(columns, pairing, look) && settling->moved[DD_SOURCE] &&
           settling->moved[DD_TARGET];
}

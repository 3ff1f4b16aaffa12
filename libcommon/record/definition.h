/*
 * A definition says what is compared, and when. Its fields stand at the top level of definition,
 * job and result records. An optional field is left out while it has its default, so that a new
 * one changes no config_hash.
 *
 *   check                                     target/tap/schema/table, or a comparison's name
 *   tap_id target_id                          absent outside a PipelineWise project
 *   source_connection target_connection       names, such as tap:payments
 *   source_table target_table                 with optional {source,target}_{schema,database}
 *   checks                                    names, in the order of enum dd_check
 *   key_columns                               absent: the source's primary key
 *   timestamp_column
 *   timestamp_unit                            s, ms or us: the timestamp is an integer since 1970
 *   source_zone target_zone                   the zone of that side's zoneless columns
 *   compare_columns                           a list, or "*"; absent: none
 *   exclude_columns column_map tolerate float_digits strict print_rows limit
 *   where source_where target_where
 *   column_rules                              {COLUMN: {source_expr target_expr within tolerate}}
 *   grace_seconds recheck_delay_seconds recheck_rounds statement_timeout_seconds row_limit
 *   frequency                                 absent: no schedule
 *   window_start_seconds window_end_seconds   back from the fire time, so never negative
 *   initial_full_scan                         true, or "overlap"
 *
 * Operating fields say how a check is run, and not what it proves. They are outside config_hash,
 * so changing one makes no new revision.
 *
 *   audit_frequency retry_failed_seconds confirm_after_seconds detect_stall settle_seconds hash
 *   connections                               per side
 *   listed_tables                             those that a check of the table "*" leaves out
 *   source_place target_place                 a digest of where the config points that side
 *   part_rows                                 the size of a part of a whole table
 *   allowance_seconds                         the lag that its tap allows a table without windows
 *   masked_columns                            those that the loader transforms; never compared
 */
#ifndef DD_DEFINITION_H
#define DD_DEFINITION_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "libcommon/core/error.h"

enum dd_check {
    DD_CHECK_SCHEMA,
    DD_CHECK_STRUCTURE, /* the checks after this one read rows */
    DD_CHECK_ROW_COUNT,
    DD_CHECK_DISTINCT_KEYS,
    DD_CHECK_NULL_KEYS,
    DD_CHECK_DUPLICATE_KEYS,
    DD_CHECK_MIN_KEY,
    DD_CHECK_MAX_KEY,
    DD_CHECK_CHECKSUM,
    DD_CHECK_COUNT,
};

enum dd_tolerance {
    DD_TOLERATE_EMPTY_AS_NULL,
    DD_TOLERATE_ZERO_DATE_AS_NULL,
    DD_TOLERATE_MILLISECONDS,
    DD_TOLERATE_MICROSECONDS,
    DD_TOLERATE_FLOAT_ROUNDING,
    DD_TOLERATE_TRUTHY,
    DD_TOLERATE_EXTRA_ROWS, /* from here on they are of a table, and not of its values */
    DD_TOLERATE_STALE_SOURCE,
    DD_TOLERANCE_COUNT,
};

/* Where rows are hashed. */
enum dd_hashing {
    DD_HASH_AUTO,
    DD_HASH_SERVER,
    DD_HASH_CLIENT,
};

enum dd_side {
    DD_SOURCE,
    DD_TARGET,
    DD_SIDES,
};

enum {
    DD_DEFAULT_TIMEOUT_SECONDS = 300,
    DD_DEFAULT_ROW_LIMIT = 100000,
    DD_DEFAULT_LIMIT = 1000,
    DD_DEFAULT_RETRY_FAILED_SECONDS = 3 * 86400,
    DD_FLOAT_DIGITS_LIMIT = 15,
    DD_CONNECTIONS_LIMIT = 32,
    DD_HASHING_COUNT = DD_HASH_CLIENT + 1,
    DD_TIMESTAMP_UNIT_COUNT = 3,
};

extern const char *const dd_check_names[DD_CHECK_COUNT];
extern const char *const dd_tolerance_names[DD_TOLERANCE_COUNT];
extern const char *const dd_hashing_names[DD_HASHING_COUNT];
extern const char *const dd_timestamp_units[DD_TIMESTAMP_UNIT_COUNT];
extern const char *const dd_side_names[DD_SIDES];

struct dd_table_name {
    const char *database; /* may be NULL */
    const char *schema;   /* may be NULL */
    const char *table;
};

/* Pointers are borrowed from the record, and NULL where the field is absent. */
struct dd_definition {
    const char *check, *tap_id, *target_id;
    const char *connection[DD_SIDES];
    struct dd_table_name table[DD_SIDES];
    bool checks[DD_CHECK_COUNT];
    const json_t *key_columns;
    const char *timestamp_column, *timestamp_unit;
    const char *zone[DD_SIDES];
    bool all_columns;
    const json_t *compare_columns, *exclude_columns, *column_map;
    const json_t *column_rules;
    const char *where, *side_where[DD_SIDES];
    bool tolerate[DD_TOLERANCE_COUNT];
    int64_t float_digits; /* 0: exact */
    bool strict, print_rows;
    int64_t limit; /* 0: all */
    int64_t grace_seconds, recheck_delay_seconds, recheck_rounds;
    int64_t timeout_seconds, row_limit;
    const char *frequency;
    int64_t window_start_seconds, window_end_seconds;
    bool initial_full_scan; /* true for "overlap" too */
    bool initial_overlap;

    const char *audit_frequency; /* NULL for "auto", which is the default, and for "off" */
    bool audits_off;
    int64_t retry_failed_seconds, confirm_after_seconds; /* 0: off */
    int64_t settle_seconds; /* -1: not given; 0: differences are not watched */
    int64_t allowance_seconds;
    bool detect_stall;
    enum dd_hashing hash;
    int64_t connections; /* 0: not given */
    int64_t part_rows;   /* 0: a part takes about a minute */
    const json_t *masked_columns, *listed_tables;
    const char *place[DD_SIDES];
};

/* Checks every field's type and range. Refuses with exit 3. */
int dd_definition_decode(const json_t *record, struct dd_definition *definition,
                         struct dd_error *err);
/* A new object of the record's definition fields alone: what is hashed, stored and compared. */
json_t *dd_definition_extract(const json_t *record);
/* A new object of the record's operating fields alone, which the other one leaves out. */
json_t *dd_definition_extract_operating(const json_t *record);

#endif

/*
 * One reader for each kind of value in a data_diff block. Each returns the value as a definition
 * holds it, which the caller owns, or NULL for none. What is wrong goes to the config's problems.
 */
#ifndef DDCONF_READERS_H
#define DDCONF_READERS_H

#include <jansson.h>

#include "ddconf/yaml/node.h"

json_t *read_name(const struct node *node);
json_t *read_text(const struct node *node);
json_t *read_flag(const struct node *node);
json_t *read_count(const struct node *node);
json_t *read_connection_count(const struct node *node);
json_t *read_version(const struct node *node);
json_t *read_digits(const struct node *node);
json_t *read_precision(const struct node *node);

/* "" means that the table has no timestamp, whatever the defaults say. */
json_t *read_timestamp_column(const struct node *node);
json_t *read_timestamp_unit(const struct node *node);
json_t *read_zone(const struct node *node);
json_t *read_key_columns(const struct node *node);
/* A list, or "*". */
json_t *read_columns(const struct node *node);
json_t *read_column_map(const struct node *node);
json_t *read_column_rules(const struct node *node);
json_t *read_checks(const struct node *node);
json_t *read_tolerances(const struct node *node);
json_t *read_hashing(const struct node *node);

/* These three give seconds. An offset may start with a minus, and a timeout may not be 0. */
json_t *read_duration(const struct node *node);
json_t *read_offset(const struct node *node);
json_t *read_timeout(const struct node *node);
/* {recheck_delay_seconds, recheck_rounds} */
json_t *read_recheck(const struct node *node);
/* {frequency, longest_gap_seconds} */
json_t *read_frequency(const struct node *node);
/* A schedule, "auto" or "off". */
json_t *read_audit_frequency(const struct node *node);
/* True, false or "overlap". */
json_t *read_initial_scan(const struct node *node);

#endif

/*
 * Values as they come from a server, "on the wire": their canonical text, in hex when its form is
 * text. The wire is ASCII, and never holds | or ~.
 */
#ifndef DDPROBE_VALUE_H
#define DDPROBE_VALUE_H

#include <jansson.h>

#include "ddprobe/columns/rule.h"
#include "libcommon/time/instant.h"

/* What the values of one row may take up in a record, which has a limit of its own. */
enum {
    VALUE_DISPLAY_BYTES = 50000
};

/* Text that spells no number or time, where one was wanted, is this mark and then its hex. */
#define VALUE_UNREADABLE '?'

/* Numbers by size, with NaN last; everything else by code point. */
int value_compare(enum dd_type form, const char *left, const char *right);
/* As people and records see it, cut to about `limit` bytes; JSON null for NULL. */
json_t *value_display(const struct rule *rule, const char *wire, size_t limit);
/* Of a moment; INT64_MAX after the year 9999, and DD_NO_INSTANT if it is no real time. */
dd_instant value_instant(const char *wire);
bool value_is_decimal(const char *text);
/* Reads a decimal integer of any size, modulo 2^64. */
bool value_wrapped_integer(const char *text, uint64_t *number);

/* Whether two wire texts, either of which may be NULL, are equal or within the rule's amount. */
bool rule_equal(const struct rule *rule, const char *source, const char *target);
/* Sets the amount: a number, or for times a duration such as 2s or 500ms. It borrows the text. */
int rule_set_within(struct rule *rule, const char *amount, struct dd_error *err);
/* Like value_instant(), for the timestamp's own rule, whatever its zone or unit. */
dd_instant rule_instant(const struct rule *rule, const char *wire);
dd_instant rule_instant_of_timestamp(const struct rule *rule, int64_t microseconds);

#endif

/*
 * Floats are compared as tokens, integers that every engine can compute: the bits of the double, or
 * under --float-digits its rounded digits and decade. DD_SQL_DOUBLE_BITS and DD_SQL_DOUBLE_DIGITS
 * define them. Everywhere here, `digits` is 0 for exact comparison.
 */
#ifndef DDPROBE_FLOATS_H
#define DDPROBE_FLOATS_H

#include <stdbool.h>
#include <stdint.h>

#include "libcommon/value/decimal.h"

/* False for NaN, and for an infinity unless `digits` is 0: those are compared as words. */
bool float_token(double value, int64_t digits, int64_t *token);
double float_of_token(int64_t token, int64_t digits);
/* 10 to the power of one less than `digits`. */
int64_t float_digits_unit(int64_t digits);

/* The double that reads as the shortest text of a four-byte float: 0.1 for 0.1f. */
double float_through_text(float value);
/* The four-byte float, widened, whose shortest text reads as `value`; else `value` itself. */
double float_undo_text(double value);
/*
 * A column that rounds to `decimals` places stores 1.14 as 1 + 0.14, which is not the nearest
 * double, and prints 1.14. For such a sum this gives the double of what is printed; else `value`.
 */
double float_as_printed(double value, int decimals);
/* The four-byte float, widened, that prints as `value` to `decimals` places; else `value`. */
double float_undo_places(double value, int decimals);

/*
 * In these two, `value` is the finite float that is nearest to `number`, with `single` of four
 * bytes. `places` is the d of a column that is FLOAT(m,d), or else -1.
 */

/* Whether the number can be had back: it is the float's exact value, or the text that it prints. */
bool float_keeps(double value, bool single, int places, const struct decimal *number);
/* Whether the number is the float, correctly rounded to as many digits as the number has. */
bool float_rounds_to(double value, const struct decimal *number);

/* Appends a short text that reads back as the value; with `single`, as a four-byte float. */
void float_add(struct dd_buf *out, double value, bool single);

#endif

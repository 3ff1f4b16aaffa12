/* Decimal numbers of any size, read from text and never rounded. */
#ifndef DDPROBE_DECIMAL_H
#define DDPROBE_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

#include "libcommon/core/buf.h"

enum {
    DECIMAL_PADDING_LIMIT = 131072 /* the most zeros that any engine's number can have */
};

/*
 * The significant digits, borrowed from the text in the two runs that its point may have cut them
 * into. The value is 0.DIGITS times ten to the power `point`. Zero has no digits and no sign.
 */
struct decimal {
    bool negative;
    const char *head, *tail;
    size_t head_length, tail_length;
    int64_t point;
};

/* Takes a sign, digits with an optional point, and an exponent, as in -1.50e3; nothing else. */
bool decimal_read(const char *text, size_t length, struct decimal *number);
/* Whether it is written as a number prints: no +, exponent or bare point, no 007 and no -0. */
bool decimal_is_plain(const char *text, size_t length);
int64_t decimal_digits(const struct decimal *number);
bool decimal_equal(const struct decimal *one, const struct decimal *other);
/* How many zeros writing it without an exponent would add to its digits. */
int64_t decimal_padding(const struct decimal *number);
/* Appends it as -0.5, with no exponent, and with at least `scale` digits after the point. */
void decimal_add(struct dd_buf *out, const struct decimal *number, int scale);
/* Appends it as -5e-1. */
void decimal_add_scientific(struct dd_buf *out, const struct decimal *number);
/* Its value times ten to the power `shift`, rounded down. False if that needs over 64 bits. */
bool decimal_floor(const struct decimal *number, int shift, int64_t *value);
bool decimal_is_whole(const struct decimal *number);
/* Whether two numbers differ by no more than `amount`, whose sign is ignored. */
bool decimal_within(const struct decimal *one, const struct decimal *other,
                    const struct decimal *amount);
/* Appends the decimal digits of a number written as 0s and 1s; false for any other text. */
bool decimal_add_bits(struct dd_buf *out, const char *bits, size_t length);

#endif

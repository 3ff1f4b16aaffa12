#include "libcommon/value/decimal.h"

#include <inttypes.h>
#include <openssl/bn.h>
#include <string.h>

enum {
    EXPONENT_DIGITS = 15, /* so that no arithmetic on `point` can overflow */
    WORD_BITS = 32,
};

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

static const char *skip_zeros(const char *at, const char *end)
{
    while (at < end && *at == '0')
        at++;
    return at;
}

static const char *drop_zeros(const char *start, const char *end)
{
    while (end > start && end[-1] == '0')
        end--;
    return end;
}

static bool read_sign(const char **at, const char *end)
{
    if (*at == end || (**at != '-' && **at != '+'))
        return false;
    return *(*at)++ == '-';
}

/* Reads all that follows the digits, which is an exponent or nothing. */
static bool read_exponent(const char *at, const char *end, int64_t *exponent)
{
    *exponent = 0;
    if (at == end)
        return true;
    if (*at != 'e' && *at != 'E')
        return false;
    at++;
    const bool negative = read_sign(&at, end);
    if (at == end || skip_digits(at, end) != end || end - skip_zeros(at, end) > EXPONENT_DIGITS)
        return false;
    for (; at < end; at++)
        *exponent = *exponent * 10 + (negative ? '0' - *at : *at - '0');
    return true;
}

bool decimal_read(const char *text, size_t length, struct decimal *number)
{
    if (!length)
        return false;
    const char *const end = text + length;
    const char *head = text;
    const bool negative = read_sign(&head, end);
    const char *head_end = skip_digits(head, end);
    const char *tail = head_end + (head_end < end && *head_end == '.');
    const char *tail_end = skip_digits(tail, end);
    int64_t point = 0;
    if ((head == head_end && tail == tail_end) || !read_exponent(tail_end, end, &point))
        return false;

    head = skip_zeros(head, head_end);
    tail_end = drop_zeros(tail, tail_end);
    point += head_end - head;
    if (head == head_end) {
        const char *first = skip_zeros(tail, tail_end);
        point -= first - tail;
        tail = first;
    } else if (tail == tail_end) {
        head_end = drop_zeros(head, head_end);
    }
    const bool is_zero = head == head_end && tail == tail_end;
    *number = (struct decimal){
        .negative = negative && !is_zero,
        .head = head,
        .head_length = (size_t)(head_end - head),
        .tail = tail,
        .tail_length = (size_t)(tail_end - tail),
        .point = is_zero ? 0 : point,
    };
    return true;
}

bool decimal_is_plain(const char *text, size_t length)
{
    if (!length)
        return false;
    const char *const end = text + length;
    const char *const whole = text + (*text == '-');
    const char *const point = skip_digits(whole, end);
    if (point == whole ||
        (point < end && (*point != '.' || point + 1 == end || skip_digits(point + 1, end) != end)))
        return false;
    if (*whole != '0')
        return true;
    return point == whole + 1 &&
           (whole == text || (point < end && skip_zeros(point + 1, end) != end));
}

int64_t decimal_digits(const struct decimal *number)
{
    return (int64_t)(number->head_length + number->tail_length);
}

/* Positions count from the first significant digit; all around the digits lie zeros. */
static char digit_at(const struct decimal *number, int64_t position)
{
    if (position < 0 || position >= decimal_digits(number))
        return '0';
    if ((size_t)position < number->head_length)
        return number->head[position];
    return number->tail[(size_t)position - number->head_length];
}

bool decimal_equal(const struct decimal *one, const struct decimal *other)
{
    const int64_t count = decimal_digits(one);
    int64_t same = 0;
    while (same < count && digit_at(one, same) == digit_at(other, same))
        same++;
    return same == count && count == decimal_digits(other) && one->point == other->point &&
           one->negative == other->negative;
}

static void add_digits(struct dd_buf *out, const struct decimal *number, int64_t from, int64_t to)
{
    char block[64];
    while (from < to) {
        size_t length = 0;
        while (from < to && length < sizeof block)
            block[length++] = digit_at(number, from++);
        dd_buf_add_bytes(out, block, length);
    }
}

int64_t decimal_padding(const struct decimal *number)
{
    if (number->point < 0)
        return -number->point;
    return number->point > decimal_digits(number) ? number->point - decimal_digits(number) : 0;
}

bool decimal_is_whole(const struct decimal *number)
{
    return number->point >= decimal_digits(number);
}

void decimal_add(struct dd_buf *out, const struct decimal *number, int scale)
{
    if (number->negative)
        dd_buf_add_char(out, '-');
    if (number->point > 0)
        add_digits(out, number, 0, number->point);
    else
        dd_buf_add_char(out, '0');
    int64_t end = number->point + scale;
    if (end < decimal_digits(number))
        end = decimal_digits(number);
    if (end > number->point) {
        dd_buf_add_char(out, '.');
        add_digits(out, number, number->point, end);
    }
}

void decimal_add_scientific(struct dd_buf *out, const struct decimal *number)
{
    const int64_t count = decimal_digits(number) ? decimal_digits(number) : 1;
    if (number->negative)
        dd_buf_add_char(out, '-');
    add_digits(out, number, 0, count);
    dd_buf_addf(out, "e%" PRId64, number->point - count);
}

bool decimal_floor(const struct decimal *number, int shift, int64_t *value)
{
    const int64_t end = number->point + shift;
    int64_t negated = 0; /* the negative numbers reach one further */
    for (int64_t position = 0; position < end; position++)
        if (__builtin_mul_overflow(negated, 10, &negated) ||
            __builtin_sub_overflow(negated, digit_at(number, position) - '0', &negated))
            return false;
    if (number->negative)
        return !__builtin_sub_overflow(negated, end < decimal_digits(number), value);
    return !__builtin_mul_overflow(negated, -1, value);
}

/* With sound operands, libcrypto's arithmetic fails only for want of memory. */
static void require(bool done)
{
    if (!done)
        dd_out_of_memory();
}

static void bignum_free(BIGNUM **number)
{
    BN_free(*number);
}

#define auto_bignum BIGNUM *DD_CLEANUP(bignum_free)

static BIGNUM *scaled(const struct decimal *number, int64_t scale)
{
    dd_auto_buf digits = {0};
    dd_buf_add(&digits, number->negative ? "-0" : "0");
    add_digits(&digits, number, 0, number->point + scale);
    BIGNUM *result = NULL;
    require(BN_dec2bn(&result, digits.data));
    return result;
}

bool decimal_within(const struct decimal *one, const struct decimal *other,
                    const struct decimal *amount)
{
    const struct decimal *const all[] = {one, other, amount};
    int64_t scale = 0;
    for (size_t i = 0; i < DD_COUNT(all); i++)
        if (decimal_digits(all[i]) - all[i]->point > scale)
            scale = decimal_digits(all[i]) - all[i]->point;
    auto_bignum difference = scaled(one, scale);
    auto_bignum subtrahend = scaled(other, scale);
    auto_bignum limit = scaled(amount, scale);
    require(BN_sub(difference, difference, subtrahend));
    return BN_ucmp(difference, limit) <= 0;
}

bool decimal_add_bits(struct dd_buf *out, const char *bits, size_t length)
{
    auto_bignum number = BN_new();
    require(number);
    for (size_t at = 0; at < length;) {
        BN_ULONG word = 0;
        int count = 0;
        for (; at < length && count < WORD_BITS; at++, count++) {
            if (bits[at] != '0' && bits[at] != '1')
                return false;
            word = word << 1 | (bits[at] == '1');
        }
        require(BN_lshift(number, number, count) && BN_add_word(number, word));
    }
    char *digits = BN_bn2dec(number);
    require(digits);
    dd_buf_add(out, digits);
    OPENSSL_free(digits);
    return length > 0;
}

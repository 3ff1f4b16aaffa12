/* The C library's strtod is the witness that a number is written as it was read. */
#include "libcommon/value/decimal.h"
#include "t/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    dd_auto_buf bits = {0};
    if (size < 4096 && decimal_add_bits(&bits, (const char *)data, size) && size < 64) {
        dd_auto_free char *binary = fuzz_text(data, size);
        REQUIRE(strtoull(binary, NULL, 2) == strtoull(bits.data, NULL, 10));
    }
    struct decimal number;
    if (!decimal_read((const char *)data, size, &number) || decimal_padding(&number) > 1000)
        return 0;
    dd_auto_free char *text = fuzz_text(data, size);
    dd_auto_buf plain = {0};
    dd_auto_buf scientific = {0};
    decimal_add(&plain, &number, (int)(size % 4));
    decimal_add_scientific(&scientific, &number);
    REQUIRE(strtod(plain.data, NULL) == strtod(text, NULL));

    struct decimal one;
    struct decimal other;
    REQUIRE(decimal_read(plain.data, plain.length, &one));
    REQUIRE(decimal_read(scientific.data, scientific.length, &other));
    REQUIRE(decimal_within(&one, &other, &(struct decimal){0}));
    int64_t whole = 0;
    if (decimal_floor(&number, 0, &whole) && decimal_is_whole(&number))
        REQUIRE(whole == strtoll(plain.data, NULL, 10));
    return 0;
}

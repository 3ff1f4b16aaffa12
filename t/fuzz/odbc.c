#include <stdlib.h>

#include "libcommon/connector/odbc/spelling.h"
#include "t/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    dd_auto_free char *text = fuzz_text(data, size);
    int64_t instant = 0;
    (void)dd_odbc_read_instant(text, &instant);

    /* A decimal keeps its value, and its plain spelling is its own. */
    dd_auto_buf plain = {0};
    dd_auto_buf again = {0};
    if (!dd_odbc_plain_decimal(text, &plain))
        return 0;
    REQUIRE(strtold(text, NULL) == strtold(plain.data, NULL));
    REQUIRE(!dd_odbc_plain_decimal(plain.data, &again) || strcmp(plain.data, again.data) == 0);
    return 0;
}

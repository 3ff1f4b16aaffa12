#include "libcommon/time/duration.h"
#include "t/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    dd_auto_free char *text = fuzz_text(data, size);
    struct dd_error err = {0};
    int64_t seconds = 0, again = 0;
    if (dd_duration_parse(text, &seconds, &err))
        return 0;
    dd_auto_buf written = {0};
    dd_duration_format(&written, seconds);
    REQUIRE(seconds >= 0 && seconds <= DD_DURATION_LIMIT);
    REQUIRE(dd_duration_parse(written.data, &again, &err) == 0 && again == seconds);
    return 0;
}

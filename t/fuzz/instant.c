#include "libcommon/time/instant.h"
#include "t/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    dd_auto_free char *text = fuzz_text(data, size);
    struct dd_error err = {0};
    dd_instant instant = 0, again = 0;
    if (dd_instant_parse_relative(text, 0, &instant, &err))
        return 0;
    REQUIRE(dd_instant_parse(dd_instant_text(instant).text, &again, &err) == 0 && again == instant);
    REQUIRE(dd_instant_parse(dd_instant_sql(instant).text, &again, &err) == 0 && again == instant);
    return 0;
}

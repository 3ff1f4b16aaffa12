#include "libcommon/settings/url.h"
#include "libcommon/core/json.h"
#include "libcommon/core/secret.h"
#include "t/fuzz/fuzz.h"

/* These replace the library's, whose list of every password ever tried would soon take all the
 * time. */
void dd_secret_remember(const char *secret)
{
    (void)secret;
}

void dd_secret_mask(struct dd_buf *text)
{
    (void)text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    dd_auto_free char *text = fuzz_text(data, size);
    struct dd_error err = {0};
    json_auto_t *settings = dd_url_parse(text, &err);
    dd_auto_free char *label = dd_url_label(text);
    REQUIRE(settings ? dd_json_text(settings, "scheme") != NULL : err.exit == DD_EXIT_USAGE);

    /* A password that the URL holds just once must be gone from its label. */
    const char *password = dd_json_text(settings, "password");
    const char *first = password && !strchr(text, '%') ? strstr(text, password) : NULL;
    if (first && !strstr(first + 1, password) && !strpbrk(password, "@:/"))
        REQUIRE(!strstr(label, password));
    return 0;
}

/* Letter case beyond ASCII, whatever locale the program runs in. */
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "libcommon/core/text.h"

static locale_t unicode;

static void load_locale(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

char *dd_text_change_case(const char *text, bool upper)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, load_locale);
    locale_t before = uselocale(unicode); /* without that locale, only ASCII changes */
    struct dd_buf changed = {0};
    for (size_t left = strlen(text), width = 0; left; text += width, left -= width) {
        wchar_t letter = 0;
        char bytes[16];
        size_t length = (size_t)-1;
        width = mbrtowc(&letter, text, left, &(mbstate_t){0});
        if (width <= left)
            length = wcrtomb(bytes, (wchar_t)(upper ? towupper : towlower)((wint_t)letter),
                             &(mbstate_t){0});
        if (length <= sizeof bytes)
            dd_buf_add_bytes(&changed, bytes, length);
        else
            dd_buf_add_bytes(&changed, text, width = 1);
    }
    (void)uselocale(before);
    return dd_buf_detach(&changed);
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

bool dd_text_same_but_case(const char *one, const char *other)
{
    if (is_ascii(one) || is_ascii(other))
        return strcasecmp(one, other) == 0;
    dd_auto_free char *lower_one = dd_text_change_case(one, false);
    dd_auto_free char *lower_other = dd_text_change_case(other, false);
    return strcmp(lower_one, lower_other) == 0;
}

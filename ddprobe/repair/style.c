#include "ddprobe/repair/style.h"

#include <ctype.h>
#include <string.h>

#include "libcommon/core/text.h"

static const char digits[] = "0123456789";

bool style_matters(const struct rule *rule)
{
    return rule->as == DD_TYPE_UUID || rule->as == DD_TYPE_BOOLEAN ||
           rule->as == DD_TYPE_TIMESTAMP || rule->spelling == SPELLED_HEX;
}

static char *imitate_hex(const char *text, const char *sample, bool is_uuid)
{
    dd_auto_buf out = {0};
    const bool has_hyphens = is_uuid && strchr(sample, '-');
    for (size_t count = 0; *text; text++) {
        if (*text == '-')
            continue;
        if (has_hyphens && count >= 8 && count <= 20 && count % 4 == 0)
            dd_buf_add_char(&out, '-');
        dd_buf_add_char(&out, *text);
        count++;
    }
    return dd_text_change_case(dd_buf_text(&out), strpbrk(sample, "ABCDEF"));
}

static char *imitate_truth(const char *text, const char *sample)
{
    static const char *const words[][2] = {
        {"false", "true"}, {"f", "t"}, {"no", "yes"}, {"n", "y"}, {"off", "on"},
    };
    for (size_t i = 0; i < DD_COUNT(words); i++) {
        if (strcasecmp(sample, words[i][0]) != 0 && strcasecmp(sample, words[i][1]) != 0)
            continue;
        const bool is_upper = isupper((unsigned char)sample[strlen(sample) - 1]);
        char *word = dd_text_change_case(words[i][dd_text_is(text, "1")], is_upper);
        if (isupper((unsigned char)*sample))
            *word = (char)toupper((unsigned char)*word);
        return word;
    }
    return dd_strdup(text);
}

/* Both start like 2026-07-29 10:00:00. A fraction that ends in 0 shows that its width is fixed. */
static char *imitate_moment(const char *text, const char *sample)
{
    enum {
        DATE_END = 10,
        SECONDS_END = 19,
    };
    if (strlen(text) < SECONDS_END || strlen(sample) < SECONDS_END || text[DATE_END] != ' ')
        return dd_strdup(text);
    const char *fraction = sample + SECONDS_END;
    const size_t width = *fraction == '.' ? 1 + strspn(fraction + 1, digits) : 0;
    struct dd_buf out = {0};
    dd_buf_add(&out, text);
    out.data[DATE_END] = sample[DATE_END];
    while (width && fraction[width - 1] == '0' && out.length < SECONDS_END + width)
        dd_buf_add_char(&out, out.length == SECONDS_END ? '.' : '0');
    dd_buf_add(&out, fraction + width);
    return dd_buf_detach(&out);
}

char *style_imitate(const struct rule *rule, const char *text, const char *sample)
{
    if (rule->as == DD_TYPE_BOOLEAN)
        return imitate_truth(text, sample);
    if (rule->as == DD_TYPE_TIMESTAMP)
        return imitate_moment(text, sample);
    return imitate_hex(text, sample, rule->as == DD_TYPE_UUID);
}

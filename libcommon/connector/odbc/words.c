#include "libcommon/connector/odbc/words.h"

#include <string.h>

#include "libcommon/core/secret.h"
#include "libcommon/core/text.h"

enum {
    POSSIBLY_CUT = 500 /* unixODBC cuts a message of about this length */
};

bool dd_odbc_in_class(const struct dd_diagnosis *diagnosis, const char *class)
{
    return strncmp(diagnosis->sqlstate, class, strlen(class)) == 0;
}

/* The query of a download's URL holds the signature that grants access to the rows. */
static void add_without_queries(struct dd_buf *out, const char *text)
{
    for (const char *url = NULL; (url = strstr(text, "://"));) {
        dd_buf_add_bytes(out, text, (size_t)(url - text) + strcspn(url, "? \t\n"));
        text = url + strcspn(url, " \t\n");
    }
    dd_buf_add(out, text);
}

/* Secrets are masked first, since their own spaces would be changed. */
void dd_odbc_add_words(struct dd_buf *words, const char *message)
{
    dd_auto_buf masked = {0};
    dd_buf_add(&masked, message);
    dd_secret_mask(&masked);
    const char *text = dd_buf_text(&masked);
    const char *end = strcasestr(text, "error trace");
    /* Half a secret would escape the mask, so the last word of a cut message is dropped. */
    if (!end && strlen(message) >= POSSIBLY_CUT && !(end = strrchr(text, ' ')))
        end = text;
    if (end)
        dd_buf_truncate(&masked, (size_t)(end - text));
    dd_auto_buf plain = {0};
    add_without_queries(&plain, dd_buf_text(&masked));
    dd_text_one_line(words, dd_buf_text(&plain));
}

void dd_odbc_hide_constants(struct dd_buf *words)
{
    const char *first = strchr(dd_buf_text(words), '\'');
    if (!first)
        return;
    const char *last = strrchr(first + 1, '\'');
    dd_auto_free char *rest = dd_strdup(last ? last + 1 : "");
    dd_buf_truncate(words, (size_t)(first - words->data));
    dd_buf_addf(words, "'...'%s", rest);
}

void dd_odbc_add_attribute(struct dd_buf *login, const char *keyword, const char *value)
{
    if (!value || !*value)
        return;
    dd_buf_separate(login, ";");
    dd_buf_addf(login, "%s=", keyword);
    if (!strpbrk(value, ";{}= \t\r\n")) {
        dd_buf_add(login, value);
        return;
    }
    dd_buf_add_char(login, '{');
    for (; *value; value++) {
        if (*value == '}')
            dd_buf_add_char(login, '}');
        dd_buf_add_char(login, *value);
    }
    dd_buf_add_char(login, '}');
}

/* A driver that quotes the connection string would show the secret in its escaped form. */
void dd_odbc_add_secret(struct dd_buf *login, const char *keyword, const char *value)
{
    const size_t start = login->length + strlen(";=") + strlen(keyword);
    dd_odbc_add_attribute(login, keyword, value);
    dd_secret_remember(value);
    if (login->length > start)
        dd_secret_remember(login->data + start);
}

char *dd_odbc_enclose(const char *text, char quote)
{
    struct dd_buf quoted = {0};
    dd_buf_add_char(&quoted, quote);
    for (; *text; text++) {
        if (*text == quote)
            dd_buf_add_char(&quoted, quote);
        dd_buf_add_char(&quoted, *text);
    }
    dd_buf_add_char(&quoted, quote);
    return dd_buf_detach(&quoted);
}

/* Backslashes are escapes to some engines, and braces and question marks to some drivers. */
bool dd_odbc_is_plain_text(const char *text)
{
    for (; *text; text++)
        if (*text < ' ' || *text > '~' || strchr("'\\{}?", *text))
            return false;
    return true;
}

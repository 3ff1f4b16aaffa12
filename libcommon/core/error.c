#include "libcommon/core/error.h"

#include <string.h>

#include "libcommon/core/buf.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/text.h"

/* Masks before cutting, so that the cut cannot leave half a secret behind. */
static void store(char *field, size_t size, struct dd_buf *text)
{
    dd_secret_mask(text);
    size_t length = dd_text_prefix(dd_buf_text(text), size - 1);
    memcpy(field, dd_buf_text(text), length);
    field[length] = '\0';
}

void dd_error_set(struct dd_error *err, enum dd_exit status, const char *format, ...)
{
    dd_auto_buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    dd_buf_vaddf(&text, format, arguments);
    va_end(arguments);
    err->exit = status;
    err->outage[0] = '\0';
    err->is_usage = false;
    store(err->message, sizeof err->message, &text);
}

void dd_error_prefix(struct dd_error *err, const char *format, ...)
{
    dd_auto_buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    dd_buf_vaddf(&text, format, arguments);
    va_end(arguments);
    dd_buf_addf(&text, ": %s", err->message);
    store(err->message, sizeof err->message, &text);
}

void dd_hint(struct dd_error *err, const char *format, ...)
{
    dd_auto_buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    dd_buf_vaddf(&text, format, arguments);
    va_end(arguments);
    store(err->hint, sizeof err->hint, &text);
}

void dd_blame(struct dd_error *err, const char *connection)
{
    size_t length = dd_text_prefix(connection, sizeof err->outage - 1);
    memcpy(err->outage, connection, length);
    err->outage[length] = '\0';
}

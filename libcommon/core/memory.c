#include "libcommon/core/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void dd_out_of_memory(void)
{
    /* Written without jansson, which would need memory. */
    (void)dprintf(STDERR_FILENO, "%s: out of memory\n", program_invocation_short_name);
    (void)dprintf(STDOUT_FILENO, "{\"v\":1,\"kind\":\"error\",\"program\":\"ddtools\","
                                 "\"message\":\"out of memory\",\"exit\":2}\n");
    _exit(2);
}

static void *or_die(void *memory)
{
    if (!memory)
        dd_out_of_memory();
    return memory;
}

void *dd_alloc(size_t count, size_t size)
{
    return or_die(calloc(count ? count : 1, size));
}

void *dd_resize(void *old, size_t count, size_t size)
{
    return or_die(reallocarray(old, count ? count : 1, size));
}

char *dd_strdup(const char *text)
{
    return or_die(strdup(text));
}

char *dd_strndup(const char *text, size_t length)
{
    return or_die(strndup(text, length));
}

char *dd_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_die(length < 0 ? NULL : text);
}

void dd_free_indirect(void *pointer_to_pointer)
{
    free(*(void **)pointer_to_pointer);
}

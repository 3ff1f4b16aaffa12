#include "libcommon/core/program.h"

#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "libcommon/core/error.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/text.h"

static const char *program_name = "ddtools";

static void *allocate_or_die(size_t size)
{
    void *memory = malloc(size ? size : 1);
    if (!memory)
        dd_out_of_memory();
    return memory;
}

/* A closed standard stream would lend its number to a database socket; this one fails writes. */
static void plug_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            _exit(DD_EXIT_ERROR);
}

void dd_program_start(const char *name)
{
    program_name = name;
    plug_closed_streams();
    json_set_alloc_funcs(allocate_or_die, free);
    (void)signal(SIGPIPE, SIG_IGN); /* cannot fail for a valid signal */
}

const char *dd_program_name(void)
{
    return program_name;
}

void dd_say(const char *format, ...)
{
    dd_auto_buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    dd_buf_vaddf(&text, format, arguments);
    va_end(arguments);
    dd_secret_mask(&text);

    dd_auto_buf line = {0};
    dd_text_printable(&line, dd_buf_text(&text));
    (void)fprintf(stderr, "%s: %s\n", program_name, dd_buf_text(&line)); /* nowhere to complain */
}

bool dd_color_wanted(int fd)
{
    const char *no_color = getenv("NO_COLOR");
    return isatty(fd) && !(no_color && *no_color) && !dd_text_is(getenv("TERM"), "dumb");
}

#include "ddconf/yaml/problems.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"

enum {
    LIST_LIMIT = 100000,
    TEXT_LIMIT = 600,
    GROWTH = 1024,
};

void problems_add(struct problems *problems, const char *file, int line, bool is_error,
                  const char *format, va_list arguments)
{
    problems->errors += is_error;
    if ((is_error ? problems->errors : problems->count) > LIST_LIMIT)
        return;
    dd_auto_buf text = {0};
    dd_buf_vaddf(&text, format, arguments);
    if (problems->count % GROWTH == 0)
        problems->list =
            dd_resize(problems->list, problems->count + GROWTH, sizeof(struct problem));
    problems->list[problems->count++] = (struct problem){
        .file = dd_strdup(file),
        .text = dd_strndup(text.data, dd_text_prefix(text.data, TEXT_LIMIT)),
        .line = line,
        .is_error = is_error,
    };
}

int problems_error(struct problems *problems, const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    problems_add(problems, file, line, true, format, arguments);
    va_end(arguments);
    return -1;
}

void problems_warn(struct problems *problems, const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    problems_add(problems, file, line, false, format, arguments);
    va_end(arguments);
}

void problems_rewind(struct problems *problems, const struct problems *earlier)
{
    while (problems->count > earlier->count) {
        struct problem *last = &problems->list[--problems->count];
        free(last->file);
        free(last->text);
    }
    problems->errors = earlier->errors;
}

char *problem_describe(const struct problem *problem)
{
    const char *label = problem->is_error ? "" : "warning: ";
    if (!problem->line)
        return dd_format("%s: %s%s", problem->file, label, problem->text);
    return dd_format("%s:%d: %s%s", problem->file, problem->line, label, problem->text);
}

static int by_place(const void *left, const void *right)
{
    const struct problem *a = left, *b = right;
    int order = strcmp(a->file, b->file);
    if (order == 0)
        order = a->line - b->line;
    return order ? order : strcmp(a->text, b->text);
}

static void report_one(const struct problem *problem)
{
    dd_auto_free char *text = problem_describe(problem);
    struct dd_error err = {0};
    if (problem->is_error) {
        dd_refuse(&err, "%s", text);
        dd_report(&err);
    } else {
        dd_say("%s", text);
    }
}

void problems_report(struct problems *problems)
{
    if (problems->count)
        qsort(problems->list, problems->count, sizeof(struct problem), by_place);
    for (size_t i = 0; i < problems->count; i++)
        if (i == 0 || by_place(&problems->list[i - 1], &problems->list[i]))
            report_one(&problems->list[i]);
    if (problems->errors > LIST_LIMIT)
        dd_say("and %zu more errors", problems->errors - LIST_LIMIT);
}

void problems_free(struct problems *problems)
{
    problems_rewind(problems, &(struct problems){0});
    free(problems->list);
    problems->list = NULL;
}

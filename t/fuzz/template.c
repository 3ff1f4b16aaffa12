#include "ddconf/yaml/template.h"
#include "t/fuzz/fuzz.h"

static size_t count_lines(const char *text)
{
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    dd_auto_free char *text = fuzz_text(data, size);
    REQUIRE(setenv("A", "{{ env_var['A'] }}${A}", 1) == 0);
    for (enum template_syntax syntax = TEMPLATE_JINJA; syntax <= TEMPLATE_SHELL; syntax++) {
        dd_auto_buf marked = {0};
        dd_auto_buf expanded = {0};
        if (template_mark(&marked, text, syntax))
            continue;
        REQUIRE(count_lines(marked.data) == count_lines(text));
        REQUIRE(template_is_marked(marked.data) || strcmp(marked.data, text) == 0);
        if (template_expand(&expanded, marked.data, &(struct dd_error){0}) == TEMPLATE_EXPANDED)
            REQUIRE(!template_is_marked(expanded.data));
    }
    return 0;
}

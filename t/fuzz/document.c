/* The first byte chooses the notation. Where jansson can read JSON exactly, it has the last word.
 */
#include <jansson.h>

#include "libcommon/value/document.h"
#include "t/fuzz/fuzz.h"

static json_t *load(const char *text, size_t length)
{
    return json_loadb(text, length, JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL,
                      NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    const char *text = (const char *)data + 1;
    static const struct dd_column fields[] = {{.name = "b"}, {.name = "a"}};
    static const struct dd_column record = {.members = fields, .member_count = DD_COUNT(fields)};
    const struct document_options options = {
        .notation = data[0] & 8 ? NOTATION_RECORD_TEXT : NOTATION_JSON + data[0] % 4,
        .any_order = data[0] & 4,
        .drops_repeats = data[0] & 16,
        .loose_json = data[0] & 32,
        .record = &record,
    };
    const struct document_options as_json = {.notation = NOTATION_JSON,
                                             .any_order = options.any_order};
    struct document_writer *writer = document_writer_new();
    dd_auto_buf once = {0};
    dd_auto_buf twice = {0};
    const bool is_read = document_add(writer, &once, text, size - 1, &options);
    REQUIRE(is_read || !once.length);

    /* The writer is used again, so whatever the first text left behind would show here. */
    const char *next = is_read ? once.data : "[1]";
    REQUIRE(document_add(writer, &twice, next, strlen(next), &as_json));
    REQUIRE(strcmp(next, twice.data) == 0);
    document_writer_free(writer);

    json_auto_t *before =
        options.notation == NOTATION_JSON && !options.any_order && !options.loose_json
            ? load(text, size - 1)
            : NULL;
    json_auto_t *after = before && is_read ? load(once.data, once.length) : NULL;
    REQUIRE(!before || !is_read || json_equal(before, after));
    return 0;
}

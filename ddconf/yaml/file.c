#include "ddconf/yaml/file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <string.h>
#include <unistd.h>

#include "ddconf/yaml/parse.h"
#include "ddconf/yaml/template.h"
#include "ddconf/yaml/value.h"
#include "libcommon/core/text.h"

#define BOM "\xEF\xBB\xBF"

enum {
    FILE_LIMIT = 16 * 1024 * 1024
};

int file_read(struct config *config, const char *path, struct dd_buf *bytes)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    int failure = fd < 0 || dd_buf_read(bytes, fd, FILE_LIMIT) ? errno : 0;
    if (fd >= 0)
        (void)close(fd);
    if (failure == EFBIG)
        return problems_error(&config->problems, path, 0, "the file is over the limit of 16 MiB");
    if (failure)
        return problems_error(&config->problems, path, 0, "cannot read it: %s", strerror(failure));
    return 0;
}

static int line_of(const char *text, const char *place)
{
    int line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

int file_jinja_line(const struct dd_buf *bytes)
{
    dd_auto_buf marked = {0};
    const char *statement = template_mark(&marked, dd_buf_text(bytes), TEMPLATE_JINJA);
    return statement ? line_of(bytes->data, statement) : 0;
}

static int fail_at(const struct document *document, const char *text, const char *place,
                   const char *message)
{
    return problems_error(&document->config->problems, document->path, line_of(text, place), "%s",
                          message);
}

static void replace(struct dd_buf *text, struct dd_buf *successor)
{
    dd_buf_free(text);
    *text = *successor;
    *successor = (struct dd_buf){0};
}

/* As YAML tells them apart: by a BOM, or by the zeros around a first character that is ASCII. */
static const char *wide_encoding(const struct dd_buf *bytes)
{
    const unsigned char *first = (const unsigned char *)bytes->data;
    if (bytes->length < 2)
        return NULL;
    if (bytes->length >= 4 && !first[0] && !first[1])
        return "UTF-32BE";
    if (bytes->length >= 4 && !first[2] && !first[3])
        return "UTF-32LE";
    if (!first[0] || (first[0] == 0xFE && first[1] == 0xFF))
        return "UTF-16BE";
    return !first[1] || (first[0] == 0xFF && first[1] == 0xFE) ? "UTF-16LE" : NULL;
}

/* On failure `bytes` holds as much as could be converted. */
static bool convert(struct dd_buf *bytes, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    dd_auto_buf text = {0};
    char *in = bytes->data;
    size_t left = bytes->length;
    bool opened = (intptr_t)converter != -1, going = opened;
    while (going && left) {
        char block[4096], *out = block;
        size_t room = sizeof block;
        going = iconv(converter, &in, &left, &out, &room) != (size_t)-1 || errno == E2BIG;
        dd_buf_add_bytes(&text, block, sizeof block - room);
    }
    if (opened)
        (void)iconv_close(converter);
    replace(bytes, &text);
    return going;
}

static int make_utf8(const struct document *document, struct dd_buf *bytes)
{
    const char *encoding = wide_encoding(bytes);
    bool converted = !encoding || convert(bytes, encoding);
    if (bytes->data && strncmp(bytes->data, BOM, strlen(BOM)) == 0) {
        memmove(bytes->data, bytes->data + strlen(BOM), bytes->length - strlen(BOM));
        dd_buf_truncate(bytes, bytes->length - strlen(BOM));
    }
    const char *text = dd_buf_text(bytes), *at = text, *end = text + bytes->length;
    for (size_t width = 0; *at && (width = dd_utf8_width(at, (size_t)(end - at)));)
        at += width;
    if (converted && at == end)
        return 0;
    return fail_at(document, text, at, "the text is neither UTF-8 nor UTF-16; save it as UTF-8");
}

static int unseal(const struct document *document, struct dd_buf *text)
{
    dd_auto_buf plain = {0};
    struct dd_error err = {0};
    if (vault_open(&document->config->vault, text->data, &plain, &err))
        return fail_at(document, text->data, text->data, err.message);
    replace(text, &plain);
    return make_utf8(document, text);
}

static int mark_templates(const struct document *document, struct dd_buf *text)
{
    dd_auto_buf marked = {0};
    const char *statement =
        template_mark(&marked, dd_buf_text(text),
                      document->config->is_one_file ? TEMPLATE_SHELL : TEMPLATE_JINJA);
    if (statement)
        return fail_at(document, text->data, statement, JINJA_UNSUPPORTED);
    replace(text, &marked);
    return 0;
}

int document_decode(struct document *document, struct config *config, const char *path,
                    struct dd_buf *bytes)
{
    document->config = config;
    document->path = document_own(document, dd_strdup(path));
    document->root = (struct node){.document = document, .key = "the file", .line = 1};
    if (make_utf8(document, bytes))
        return -1;
    /* As in PipelineWise, templates never reach what is encrypted. */
    if (vault_is_sealed(dd_buf_text(bytes)) ? unseal(document, bytes)
                                            : mark_templates(document, bytes))
        return -1;
    if (document_parse(document, dd_buf_text(bytes), bytes->length))
        return -1;
    if (document->root.kind == NODE_MAP || document->root.kind == NODE_NULL)
        return 0;
    if (!value_report_no_break_space(&document->root))
        node_error(&document->root, "the file must hold a mapping of keys to values");
    return -1;
}

int document_load(struct document *document, struct config *config, const char *path)
{
    dd_auto_buf bytes = {0};
    return file_read(config, path, &bytes) ? -1 : document_decode(document, config, path, &bytes);
}

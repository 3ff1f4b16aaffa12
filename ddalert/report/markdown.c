/*
 * The page as GitHub's Markdown. It is often read unrendered, so a character is escaped only where
 * it could mean something: public.order_items stays as it is.
 */
#include "ddalert/report/markup.h"

#include <ctype.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    BAR_CELLS = 72
};

static const char symbols[STATE_COUNT] = {
    [STATE_OUTSIDE] = '.',   [STATE_PASSED] = '=', [STATE_HEALED] = 'h', [STATE_ACCEPTED] = 'a',
    [STATE_UNCHECKED] = '.', [STATE_ERROR] = 'E',  [STATE_FAILED] = 'F',
};

/* Whether the character at `at` could start or end emphasis, a list or a link. */
static bool needs_backslash(const char *text, const char *at)
{
    const size_t offset = (size_t)(at - text);
    if (strchr("\\*[]|~#$", *at) || (offset == 0 && strchr("-+=_", *at)))
        return true;
    if (*at == '_')
        return !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    if (*at == ':')
        return at[1] == '/';
    if (*at == '.' && offset >= 3 && strncasecmp(at - 3, "www", 3) == 0)
        return true;
    const bool ends_number = (*at == '.' || *at == ')') && (at[1] == ' ' || !at[1]);
    return ends_number && strspn(text, "0123456789") == offset;
}

/* A second space, or a leading one, would be dropped or would start a block of code. */
static const char *entity_for(const char *text, const char *at)
{
    switch (*at) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '`':
        return "&#96;";
    case ' ':
        return at == text || at[-1] == ' ' ? "&nbsp;" : NULL;
    default:
        return NULL;
    }
}

/* No escape keeps an @ from making a mail link or a mention, so it goes in a code span. */
static void add_text(struct dd_buf *out, const char *before, const char *raw, const char *after)
{
    dd_auto_buf printable = {0};
    dd_text_printable(&printable, raw);
    const char *text = dd_buf_text(&printable);
    dd_buf_add(out, before);
    for (const char *at = text; *at; at++) {
        const char *entity = entity_for(text, at);
        const size_t signs = strspn(at, "@");
        if (entity) {
            dd_buf_add(out, entity);
        } else if (signs) {
            dd_buf_addf(out, "`%.*s`", (int)signs, at);
            at += signs - 1;
        } else {
            dd_buf_add(out, needs_backslash(text, at) ? "\\" : "");
            dd_buf_add_char(out, *at);
        }
    }
    dd_buf_add(out, after);
}

static void begin(struct dd_buf *out, enum state state, const char *headline, const char *lead)
{
    (void)state;
    add_text(out, "# ", headline, "\n\n");
    add_text(out, "", lead, "\n\n");
}

static void facts(struct dd_buf *out, json_t *pairs)
{
    const char *label = NULL;
    json_t *value = NULL;
    json_object_foreach(pairs, label, value) {
        add_text(out, "- **", label, ":** ");
        add_text(out, "", json_string_value(value), "\n");
    }
    dd_buf_add_char(out, '\n');
}

static void section(struct dd_buf *out, const char *title)
{
    add_text(out, "## ", title, "\n\n");
}

static void subject(struct dd_buf *out, enum state state, const char *status, const char *name)
{
    (void)state;
    add_text(out, "### ", status, ": ");
    add_text(out, "", name, "\n\n");
}

static void paragraph(struct dd_buf *out, const char *text)
{
    add_text(out, "", text, "\n\n");
}

static void list(struct dd_buf *out, const json_t *items)
{
    dd_json_each(items, item)
        add_text(out, "- ", json_string_value(item), "\n");
    dd_buf_add_char(out, '\n');
}

static void table_begin(struct dd_buf *out, const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        dd_buf_addf(out, "| %s ", columns[i].title);
    dd_buf_add(out, "|\n");
    for (size_t i = 0; i < count; i++)
        dd_buf_add(out, columns[i].style == COLUMN_NUMBER ? "|--:" : "|---");
    dd_buf_add(out, "|\n");
}

static void table_row(struct dd_buf *out, const struct row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        if (row->columns[i].style == COLUMN_STATE && row->state >= STATE_UNCHECKED)
            add_text(out, "| **", row->cells[i], "** ");
        else
            add_text(out, "| ", row->cells[i], " ");
    }
    dd_buf_add(out, "|\n");
}

static void table_end(struct dd_buf *out)
{
    dd_buf_add_char(out, '\n');
}

static void legend(struct dd_buf *out)
{
    for (enum state state = STATE_PASSED; state < STATE_COUNT; state++)
        dd_buf_addf(out, "`%c` %s%s", symbols[state], state_name(state),
                    state + 1 < STATE_COUNT ? ", " : "\n\n");
}

/* The block holds our own words and numbers only, so nothing in it can close the fence. */
static void bars(struct dd_buf *out, const struct bar *each, size_t count, const char *from,
                 const char *to)
{
    dd_buf_add(out, "```text\n");
    for (const struct bar *bar = each; bar < each + count; bar++) {
        dd_buf_addf(out, "%s: %s\n", bar->label, bar->caption);
        for (size_t i = 0; i < BAR_CELLS; i++)
            dd_buf_add_char(out, symbols[bar->cells[i]]);
        dd_buf_add_char(out, '\n');
    }
    dd_buf_addf(out, "%-*s%*s\n```\n\n", BAR_CELLS / 2, from, BAR_CELLS / 2, to);
}

static void end(struct dd_buf *out, const char *footer)
{
    add_text(out, "---\n\n", footer, "\n");
}

const struct markup markdown_markup = {
    .bar_cells = BAR_CELLS,
    .begin = begin,
    .facts = facts,
    .section = section,
    .subject = subject,
    .paragraph = paragraph,
    .list = list,
    .table_begin = table_begin,
    .table_row = table_row,
    .table_end = table_end,
    .legend = legend,
    .bars = bars,
    .end = end,
};

/* The page as HTML. Text from records goes only between tags, and never into an attribute. */
#include "ddalert/report/markup.h"

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

#include "ddalert/report/style.css.h"

enum {
    BAR_CELLS = 120
};

static const char *const column_classes[] = {
    [COLUMN_TEXT] = "text",   [COLUMN_NAME] = "name", [COLUMN_NUMBER] = "number",
    [COLUMN_WORD] = "word",   [COLUMN_KEY] = "key",   [COLUMN_VALUE] = "value",
    [COLUMN_STATE] = "state",
};

static void add_text(struct dd_buf *out, const char *before, const char *text, const char *after)
{
    dd_auto_buf printable = {0};
    dd_text_printable(&printable, text);
    dd_buf_add(out, before);
    for (const char *at = dd_buf_text(&printable); *at; at++) {
        if (*at == '&')
            dd_buf_add(out, "&amp;");
        else if (*at == '<')
            dd_buf_add(out, "&lt;");
        else if (*at == '>')
            dd_buf_add(out, "&gt;");
        else if (*at == '"')
            dd_buf_add(out, "&quot;");
        else
            dd_buf_add_char(out, *at);
    }
    dd_buf_add(out, after);
}

static void add_badge(struct dd_buf *out, enum state state, const char *text)
{
    dd_buf_addf(out, "<b class=\"badge %s\">", state_name(state));
    add_text(out, "", text, "</b>");
}

static void begin(struct dd_buf *out, enum state state, const char *headline, const char *lead)
{
    dd_buf_add(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                    "<meta http-equiv=\"Content-Security-Policy\""
                    " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
    add_text(out, "<title>", headline, " · ddtools report</title>\n");
    dd_buf_addf(out, "<style>\n%s</style>\n</head>\n<body>\n<header class=\"%s\">\n", style_css,
                state_name(state));
    add_text(out, "<h1>", headline, "</h1>\n");
    add_text(out, "<p>", lead, "</p>\n</header>\n");
}

static void facts(struct dd_buf *out, json_t *pairs)
{
    const char *label = NULL;
    json_t *value = NULL;
    dd_buf_add(out, "<dl>\n");
    json_object_foreach(pairs, label, value) {
        add_text(out, "<dt>", label, "</dt>");
        add_text(out, "<dd>", json_string_value(value), "</dd>\n");
    }
    dd_buf_add(out, "</dl>\n");
}

static void section(struct dd_buf *out, const char *title)
{
    add_text(out, "<h2>", title, "</h2>\n");
}

static void subject(struct dd_buf *out, enum state state, const char *status, const char *name)
{
    dd_buf_add(out, "<h3>");
    add_badge(out, state, status);
    add_text(out, " ", name, "</h3>\n");
}

static void paragraph(struct dd_buf *out, const char *text)
{
    add_text(out, "<p>", text, "</p>\n");
}

static void list(struct dd_buf *out, const json_t *items)
{
    dd_buf_add(out, "<ul>\n");
    dd_json_each(items, item)
        add_text(out, "<li>", json_string_value(item), "</li>\n");
    dd_buf_add(out, "</ul>\n");
}

static void table_begin(struct dd_buf *out, const struct column *columns, size_t count)
{
    dd_buf_add(out, "<table>\n<thead><tr>");
    for (size_t i = 0; i < count; i++)
        dd_buf_addf(out, "<th class=\"%s\">%s</th>", column_classes[columns[i].style],
                    columns[i].title);
    dd_buf_add(out, "</tr></thead>\n<tbody>\n");
}

/* A narrow screen has no room for the heading, so each cell carries its column's title. */
static void table_row(struct dd_buf *out, const struct row *row)
{
    dd_buf_add(out, "<tr>");
    for (size_t i = 0; i < row->count; i++) {
        const struct column *column = &row->columns[i];
        dd_buf_addf(out, "<td class=\"%s\" data-title=\"%s\">", column_classes[column->style],
                    column->title);
        if (column->style == COLUMN_STATE)
            add_badge(out, row->state, row->cells[i]);
        else
            add_text(out, "", row->cells[i], "");
        dd_buf_add(out, "</td>");
    }
    dd_buf_add(out, "</tr>\n");
}

static void table_end(struct dd_buf *out)
{
    dd_buf_add(out, "</tbody>\n</table>\n");
}

static void legend(struct dd_buf *out)
{
    dd_buf_add(out, "<div class=\"legend\">");
    for (enum state state = STATE_PASSED; state < STATE_COUNT; state++)
        dd_buf_addf(out, "<span><span class=\"bar\"><i class=\"%s\"></i></span> %s</span> ",
                    state_name(state), state_name(state));
    dd_buf_add(out, "</div>\n");
}

static void add_bar(struct dd_buf *out, const struct bar *bar)
{
    add_text(out, "<p><b>", bar->label, "</b> ");
    add_text(out, "", bar->caption, "</p>\n<div class=\"bar\" aria-hidden=\"true\">");
    for (size_t first = 0, end = 0; first < BAR_CELLS; first = end) {
        const enum state state = bar->cells[first];
        while (end < BAR_CELLS && bar->cells[end] == state)
            end++;
        dd_buf_addf(out, "<i class=\"%s\" style=\"flex:%zu\"></i>",
                    state == STATE_OUTSIDE ? "outside" : state_name(state), end - first);
    }
    dd_buf_add(out, "</div>\n");
}

static void bars(struct dd_buf *out, const struct bar *each, size_t count, const char *from,
                 const char *to)
{
    dd_buf_add(out, "<figure>\n");
    for (size_t i = 0; i < count; i++)
        add_bar(out, &each[i]);
    add_text(out, "<figcaption><span>", from, "</span> ");
    add_text(out, "<span>", to, "</span></figcaption>\n</figure>\n");
}

static void end(struct dd_buf *out, const char *footer)
{
    add_text(out, "<footer>", footer, "</footer>\n</body>\n</html>\n");
}

const struct markup html_markup = {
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

#include "libcommon/connector/odbc/dialect.h"
#include "libcommon/value/cell.h"
#include "t/unit/unit.h"

/* What a driver's text becomes, or "refused" if it stays text. */
static void expect_cell(enum dd_type wanted, const char *text, const char *printed)
{
    struct dd_cell cell = {.type = DD_TYPE_TEXT, .bytes = text, .length = strlen(text)};
    dd_auto_buf room = {0};
    dd_auto_buf out = {0};
    dd_cell_convert(&cell, wanted, &room);
    dd_cell_print(&out, &cell);
    EXPECT_TEXT(cell.type == wanted ? out.data : "refused", printed);
}

static void a_decimal_has_one_spelling(void)
{
    static const char *const cases[][2] = {
        {"0", "0"},           {"-0.00", "0"},         {".23", "0.23"},   {"-.050", "-0.05"},
        {"+007.50", "7.5"},   {"100", "100"},         {"100.", "100"},   {"1.0e+05", "100000"},
        {"1E-3", "0.001"},    {"-12.34e1", "-123.4"}, {"0e99", "0"},     {"1,5", "refused"},
        {"", "refused"},      {"-.", "refused"},      {"1e", "refused"}, {"1e999999", "refused"},
        {"1.2.3", "refused"}, {"NaN", "NaN"},         {"1 ", "refused"},
    };
    for (size_t i = 0; i < DD_COUNT(cases); i++)
        expect_cell(DD_TYPE_DECIMAL, cases[i][0], cases[i][1]);
}

static void an_offset_is_taken_off(void)
{
    static const char *const cases[][2] = {
        {"2026-01-01 05:45:00.25+05:45", "2026-01-01 00:00:00.25"},
        {"2025-12-31 16:00:00-08", "2026-01-01 00:00:00"},
        {"2026-01-01 00:00:00.1234560 -03:30", "2026-01-01 03:30:00.123456"},
        {"0044-03-15 05:41:16+05:41:16 BC", "0044-03-15 00:00:00 BC"},
        {"2026-01-01 00:00:00.1234567", "refused"},
        {"2026-01-01 00:00:00+5", "refused"},
        {"2026-01-01 00:00:00+0545", "2025-12-31 18:15:00"},
        {"2026-01-01 00:00:00+05:", "refused"},
        {"-infinity", "-infinity"},
    };
    for (size_t i = 0; i < DD_COUNT(cases); i++)
        expect_cell(DD_TYPE_TIMESTAMP, cases[i][0], cases[i][1]);
}

/* The numbers and names are those of SQL Server's documentation. */
static void sql_servers_types_are_known(void)
{
    static const struct {
        const char *number, *name, *digits;
        enum dd_type type;
    } cases[] = {
        {"4", "int identity", "0", DD_TYPE_INTEGER},
        {"3", "money", "4", DD_TYPE_DECIMAL},
        {"2", "numeric", "0", DD_TYPE_INTEGER},
        {"-7", "bit", NULL, DD_TYPE_BOOLEAN},
        {"-11", "uniqueidentifier", NULL, DD_TYPE_UUID},
        {"-2", "timestamp", NULL, DD_TYPE_BINARY},
        {"-154", "time", "7", DD_TYPE_TIME},
        {"-155", "datetimeoffset", "7", DD_TYPE_TIMESTAMP},
        {"-152", "xml", NULL, DD_TYPE_OTHER},
        {"-1", "text", NULL, DD_TYPE_TEXT},
    };
    for (size_t i = 0; i < DD_COUNT(cases); i++) {
        const char *const row[] = {"c", cases[i].number, cases[i].name, "0", cases[i].digits, "0"};
        struct dd_column column = {0};
        EXPECT_INT(dd_odbc_read_column(row, DD_COUNT(row), &column), 0);
        EXPECT_INT(column.type, cases[i].type);
        EXPECT_INT(column.zoned, strcmp(cases[i].name, "datetimeoffset") == 0);
    }
}

int main(void)
{
    RUN(a_decimal_has_one_spelling);
    RUN(an_offset_is_taken_off);
    RUN(sql_servers_types_are_known);
    return DONE;
}

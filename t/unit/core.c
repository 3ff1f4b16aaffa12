#include <errno.h>
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "libcommon/command/options.h"
#include "libcommon/core/json.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "t/unit/unit.h"

static void buffers_grow_and_stay_terminated(void)
{
    dd_auto_buf buf = {0};
    EXPECT_TEXT(dd_buf_text(&buf), "");
    for (int i = 0; i < 1000; i++) {
        dd_buf_separate(&buf, ",");
        dd_buf_addf(&buf, "%03d", i);
        EXPECT(strlen(buf.data) == buf.length);
    }
    dd_buf_truncate(&buf, 7);
    dd_buf_truncate(&buf, 70);
    dd_auto_free char *text = dd_buf_detach(&buf);
    dd_auto_free char *nothing = dd_buf_detach(&buf);
    EXPECT_TEXT(text, "000,001");
    EXPECT_TEXT(nothing, "");
}

static int read_five_bytes(size_t limit)
{
    int ends[2] = {0};
    dd_auto_buf buf = {0};
    EXPECT(pipe(ends) == 0 && write(ends[1], "12345", 5) == 5 && close(ends[1]) == 0);
    int failure = dd_buf_read(&buf, ends[0], limit) ? errno : 0;
    EXPECT(close(ends[0]) == 0);
    return failure;
}

static void reading_stops_at_its_limit(void)
{
    EXPECT_INT(read_five_bytes(5), 0);
    EXPECT_INT(read_five_bytes(4), EFBIG);
    EXPECT_INT(dd_buf_read(&(struct dd_buf){0}, -1, 5), -1);
}

static void only_true_utf8_is_valid(void)
{
    const char *const good[] = {"", "a", "é", "€", "\xF4\x8F\xBF\xBF"};
    const char *const bad[] = {"\x80",     "\xC0\xAF",     "\xE0\x80\xAF",     "\xC3",
                               "\xC3\x28", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xFF"};
    for (size_t i = 0; i < DD_COUNT(good); i++)
        EXPECT(dd_utf8_valid(good[i], strlen(good[i])));
    for (size_t i = 0; i < DD_COUNT(bad); i++)
        EXPECT(!dd_utf8_valid(bad[i], strlen(bad[i])));
    EXPECT(dd_text_prefix("a€b", 3) == 1 && dd_text_prefix("a€b", 4) == 4);
    EXPECT(dd_text_prefix("a€b", 99) == 5);
}

static void text_is_made_safe_to_show(void)
{
    dd_auto_buf shown = {0};
    dd_auto_buf line = {0};
    dd_text_printable(&shown, "é\033[\x7F\xC2\x9B\xFF\n");
    EXPECT_TEXT(shown.data, "é\\x1b[\\x7f\\xc2\\x9b\\xff\\x0a");
    dd_text_one_line(&line, "\n a\r\n\tb  c ");
    EXPECT_TEXT(line.data, "a b c");
}

static void integers_are_whole_and_fit(void)
{
    const char *const bad[] = {NULL, "", "-", " 1", "+1", "1 ", "1.0", "9223372036854775808"};
    int64_t value = 0;
    EXPECT(dd_text_integer("-9223372036854775808", &value) && value == INT64_MIN);
    for (size_t i = 0; i < DD_COUNT(bad); i++)
        EXPECT(!dd_text_integer(bad[i], &value));
}

static void hex_reads_back(void)
{
    dd_auto_buf hex = {0};
    dd_auto_buf bytes = {0};
    dd_hex_encode(&hex, "\0\xAB\xFF", 3);
    EXPECT_TEXT(hex.data, "00abff");
    EXPECT(dd_hex_decode(&bytes, "00aBFf", 6) && memcmp(bytes.data, "\0\xAB\xFF", 3) == 0);
    EXPECT(!dd_hex_decode(&bytes, "abc", 3) && !dd_hex_decode(&bytes, "0g", 2));
}

static void json_helpers_never_fail(void)
{
    json_auto_t *object = json_pack("{s:[sn], s:i, s:b}", "list", "a", "n", 5, "on", 1);
    dd_json_set_text(object, "bad", "a\xFF");
    dd_json_set(object, "nul", dd_json_bytes("a\0b", 3));
    EXPECT_TEXT(dd_json_text(object, "bad"), "a\xEF\xBF\xBD");
    EXPECT(!dd_json_text(object, "nul") && !dd_json_text(object, "n") && !dd_json_text(NULL, "n"));
    EXPECT(dd_json_integer(object, "n", 0) == 5 && dd_json_integer(object, "bad", -1) == -1);
    EXPECT(dd_json_flag(object, "on") && !dd_json_flag(object, "n"));
    const json_t *list = json_object_get(object, "list");
    EXPECT(dd_json_contains(list, "a") && !dd_json_contains(list, NULL));
    dd_auto_buf text = {0};
    dd_json_join(&text, list, "|");
    dd_json_dump(&text, list, 0);
    EXPECT_TEXT(text.data, "a|NULL[\"a\",null]");
}

static void errors_mask_secrets_even_at_the_cut(void)
{
    struct dd_error err = {0};
    dd_secret_remember("hunter2");
    dd_secret_remember("hunter2-longer");
    dd_secret_remember("ab");
    dd_secret_remember("");
    dd_hint(&err, "try hunter2");
    EXPECT_INT(dd_refuse(&err, "xhunter2-longer, ab, table"), -1);
    EXPECT_INT(dd_wrap(&err, "step %d", 1), -1);
    EXPECT_TEXT(err.message, "step 1: x***, ***, table");
    EXPECT_TEXT(err.hint, "try ***");
    EXPECT_INT(err.exit, DD_EXIT_USAGE);
    dd_fail(&err, "%*shunter2", (int)sizeof err.message - 5, "");
    EXPECT(!strstr(err.message, "hun") && err.exit == DD_EXIT_ERROR);
}

/* What the command line came to, or the error; the caller frees it. */
static char *parsed(const char *line)
{
    dd_auto_free char *words = dd_format("program %s", line);
    char *argv[16] = {0};
    int argc = 0;
    for (char *rest = words; rest;)
        argv[argc++] = strsep(&rest, " ");
    bool all = false;
    const char *config = "";
    int64_t jobs = 0, wait = 0;
    json_auto_t *keys = NULL;
    const struct dd_option options[] = {
        {"all", .flag = &all},          {"config", "DIR", .letter = 'C', .text = &config},
        {"jobs", "N", .number = &jobs}, {"wait", "D", .seconds = &wait},
        {"key", "A,B", .list = &keys},
    };
    struct dd_error err = {0};
    optind = 0;
    int first = dd_options_parse(&(struct dd_command){"", "", options, DD_COUNT(options)}, argc,
                                 argv, &err);
    if (first < 0)
        return dd_strdup(err.message);
    return dd_format("%d %s %" PRId64 " %" PRId64 " %zu %s", all, config, jobs, wait,
                     json_array_size(keys), first < argc ? argv[first] : "-");
}

static void command_lines(void)
{
    const char *const cases[][2] = {
        {"x --all -Cdir --jobs=4 --wait 1m --key a,b --key c", "1 dir 4 60 3 x"},
        {"--jobs -1", "--jobs: '-1' is not a whole number of 0 or more"},
        {"--key a,,b", "--key: the list has an empty item"},
        {"--config", "--config needs a value"},
        {"--all=1", "--all takes no value"},
        {"--pasword=private", "unknown option --pasword"},
        {"-z", "unknown option -z"},
    };
    for (size_t i = 0; i < DD_COUNT(cases); i++) {
        dd_auto_free char *got = parsed(cases[i][0]);
        EXPECT_TEXT(got, cases[i][1]);
    }
}

static void the_first_signal_is_kept(void)
{
    EXPECT_INT(dd_stop_fd(), -1);
    EXPECT_INT(dd_signals_catch(&(struct dd_error){0}), 0);
    struct pollfd stop = {dd_stop_fd(), POLLIN, 0};
    EXPECT(!dd_stop_signal() && poll(&stop, 1, 0) == 0);
    EXPECT(raise(SIGTERM) == 0 && raise(SIGHUP) == 0);
    EXPECT(dd_stop_signal() == SIGTERM && poll(&stop, 1, 0) == 1);
    EXPECT_TEXT(dd_stop_signal_name(), "SIGTERM");
}

int main(void)
{
    RUN(buffers_grow_and_stay_terminated);
    RUN(reading_stops_at_its_limit);
    RUN(only_true_utf8_is_valid);
    RUN(text_is_made_safe_to_show);
    RUN(integers_are_whole_and_fit);
    RUN(hex_reads_back);
    RUN(json_helpers_never_fail);
    RUN(errors_mask_secrets_even_at_the_cut);
    RUN(command_lines);
    RUN(the_first_signal_is_kept);
    return DONE;
}

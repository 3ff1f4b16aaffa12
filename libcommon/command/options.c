#include "libcommon/command/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/time/duration.h"

enum {
    CODE_HELP = 'h',
    CODE_VERSION = 256,
    CODE_FIRST
};

static _Noreturn void print_and_exit(const char *text)
{
    exit(fputs(text, stdout) < 0 || fflush(stdout) ? DD_EXIT_ERROR : DD_EXIT_OK);
}

static void describe_option(struct dd_buf *out, const struct dd_option *option)
{
    dd_auto_free char *form =
        dd_format("%s %s", option->name, option->value_name ? option->value_name : "");
    if (option->section)
        dd_buf_addf(out, "\n%s\n", option->section);
    if (option->letter)
        dd_buf_addf(out, "  -%c, --%-22s %s\n", option->letter, form, option->help);
    else
        dd_buf_addf(out, "      --%-22s %s\n", form, option->help);
}

static _Noreturn void show_help(const struct dd_command *command)
{
    dd_auto_buf out = {0};
    dd_buf_addf(&out, "usage: %s\n\n%s\n", command->synopsis, command->summary);
    if (!command->option_count || !command->options->section)
        dd_buf_add_char(&out, '\n');
    for (size_t i = 0; i < command->option_count; i++)
        describe_option(&out, &command->options[i]);
    describe_option(&out, &(struct dd_option){"help", NULL, "print this text", .letter = 'h'});
    describe_option(&out, &(struct dd_option){"version", .help = "print the version"});
    dd_buf_addf(&out,
                "\nExit status: 0 fine, 1 drift, 2 error, 3 bad config or usage. See %s(1).\n",
                dd_program_name());
    print_and_exit(dd_buf_text(&out));
}

static _Noreturn void show_version(void)
{
    dd_auto_free char *text = dd_format("%s (ddtools) " DD_VERSION "\n", dd_program_name());
    print_and_exit(text);
}

static int add_items(json_t **list, const char *value, struct dd_error *err)
{
    if (!*list)
        *list = json_array();
    do {
        value += strspn(value, " ");
        size_t length = strcspn(value, ",");
        size_t trimmed = length;
        while (trimmed && value[trimmed - 1] == ' ')
            trimmed--;
        if (!trimmed)
            return dd_refuse(err, "the list has an empty item");
        dd_json_append(*list, dd_json_bytes(value, trimmed));
        value += length;
    } while (*value++);
    return 0;
}

static int store(const struct dd_option *option, const char *value, struct dd_error *err)
{
    if (option->flag)
        *option->flag = true;
    if (option->text)
        *option->text = value;
    if (option->number && (!dd_text_integer(value, option->number) || *option->number < 0))
        return dd_refuse(err, "'%s' is not a whole number of 0 or more", value);
    if (option->seconds)
        return dd_duration_parse(value, option->seconds, err);
    if (option->each && !*option->each)
        *option->each = json_array();
    if (option->each)
        dd_json_append(*option->each, dd_json_string(value));
    return option->list ? add_items(option->list, value, err) : 0;
}

/* The values are not repeated, since they might hold a password. */
static void warn_of_repeat(const struct dd_option *option, const char *before, const char *value)
{
    if (option->warn_if_replaced && before && !dd_text_is(before, value))
        dd_say("warning: --%s was given more than once; only the last counts", option->name);
}

static int code_of(const struct dd_command *command, size_t index)
{
    return command->options[index].letter ? command->options[index].letter
                                          : CODE_FIRST + (int)index;
}

static struct option *getopt_tables(const struct dd_command *command, struct dd_buf *letters)
{
    struct option *table = dd_alloc(command->option_count + 3, sizeof *table);
    table[0] = (struct option){"help", no_argument, NULL, CODE_HELP};
    table[1] = (struct option){"version", no_argument, NULL, CODE_VERSION};
    dd_buf_add(letters, ":h");
    for (size_t i = 0; i < command->option_count; i++) {
        const struct dd_option *option = &command->options[i];
        table[i + 2] = (struct option){option->name, !option->flag, NULL, code_of(command, i)};
        if (option->letter)
            dd_buf_addf(letters, "%c%s", option->letter, option->flag ? "" : ":");
    }
    return table;
}

static int refuse_word(int code, const char *word, struct dd_error *err)
{
    int length = (int)strcspn(word, "="); /* the value might hold a password */
    dd_hint(err, "try '%s --help'", dd_program_name());
    if (code == ':')
        return dd_refuse(err, "%.*s needs a value", length, word);
    if (optopt && optopt < CODE_VERSION && strncmp(word, "--", 2) != 0)
        return dd_refuse(err, "unknown option -%c", optopt);
    if (optopt)
        return dd_refuse(err, "%.*s takes no value", length, word);
    return dd_refuse(err, "unknown option %.*s", length, word);
}

static int parse(const struct dd_command *command, int argc, char **argv, struct dd_error *err)
{
    dd_auto_buf letters = {0};
    dd_auto_free struct option *table = getopt_tables(command, &letters);
    dd_auto_free const char **given = dd_alloc(command->option_count, sizeof *given);
    for (int code = 0; (code = getopt_long(argc, argv, letters.data, table, NULL)) != -1;) {
        if (code == CODE_HELP)
            show_help(command);
        if (code == CODE_VERSION)
            show_version();
        if (code == '?' || code == ':')
            return refuse_word(code, argv[optind - 1], err);
        for (size_t i = 0; i < command->option_count; i++) {
            const struct dd_option *option = &command->options[i];
            if (code != code_of(command, i))
                continue;
            warn_of_repeat(option, given[i], optarg);
            given[i] = optarg;
            if (store(option, optarg, err))
                return dd_wrap(err, "--%s", option->name);
        }
    }
    return optind;
}

int dd_options_parse(const struct dd_command *command, int argc, char **argv, struct dd_error *err)
{
    const int first = parse(command, argc, argv, err);
    return first < 0 ? dd_blame_usage(err) : first;
}

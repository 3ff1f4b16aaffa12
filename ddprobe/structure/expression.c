/*
 * A server prints an expression from its parse tree, and each engine and version does that in its
 * own way; a dump and restore alone can move casts and parentheses. So an expression is read as
 * tokens, without quotes, qualifiers, character sets and the parentheses that decide
 * nothing, and with one spelling for each of the commonest idioms. Casts count only within one
 * dialect, and not where they merely give a constant its type or a dump may move them.
 *
 * Equal tokens then mean the same. Within one dialect, unequal ones mean something else. Between
 * two, that is certain only if they differ in a single comparison, number or plain string.
 */
#include "ddprobe/structure/expression.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

#define DIGITS "0123456789"

enum {
    DEPTH_LIMIT = 64 /* deeper parentheses are all dropped */
};

enum binding {
    BINDS_OR,
    BINDS_AND,
    BINDS_NOT,
    BINDS_COMPARISON,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_CALL, /* any other word, before a parenthesis */
    BINDS_NOTHING,
};

struct reader {
    const char *at;
    const json_t *columns;
    struct expression tokens;
    size_t depth, arrays; /* that are open here */
    char previous;        /* the character before the token that is being read */
    struct {
        size_t start;
        enum binding loosest; /* of the operators that stand directly in it */
    } groups[DEPTH_LIMIT];
};

static const char *const synonyms[][2] = {
    {"true", "1"},
    {"false", "0"},
    {"!=", "<>"},
    {"~~", "like"},
    {"current_timestamp", "now"},
    {"localtimestamp", "now"},
    {"transaction_timestamp", "now"},
    {"curdate", "current_date"},
    {"uuid_generate_v4", "gen_random_uuid"},
};

static void insert(struct expression *list, size_t at, enum token_kind kind, const char *text)
{
    list->tokens = dd_resize(list->tokens, list->count + 1, sizeof *list->tokens);
    memmove(&list->tokens[at + 1], &list->tokens[at], (list->count++ - at) * sizeof *list->tokens);
    list->tokens[at] = (struct token){.kind = kind, .text = dd_strdup(text)};
}

static void drop_last(struct expression *list, size_t count)
{
    while (count--) {
        free(list->tokens[--list->count].text);
        free(list->tokens[list->count].quoted);
        free(list->tokens[list->count].casts);
    }
}

/* Whether the token `back` places from the end is of that kind, and says `text` if that is given.
 */
static bool ends_in(const struct expression *list, size_t back, enum token_kind kind,
                    const char *text)
{
    if (back > list->count)
        return false;
    const struct token *token = &list->tokens[list->count - back];
    return token->kind == kind && (!text || dd_text_is(token->text, text));
}

/* The length of the number that starts the text, or 0. */
static size_t number_length(const char *text)
{
    const size_t sign = *text == '-';
    const size_t whole = strspn(text + sign, DIGITS);
    const size_t fraction = text[sign + whole] == '.' ? strspn(text + sign + whole + 1, DIGITS) : 0;
    return whole ? sign + whole + (fraction ? fraction + 1 : 0) : 0;
}

static void add_number(struct expression *list, const char *text, size_t length)
{
    if (memchr(text, '.', length)) {
        while (text[length - 1] == '0')
            length--;
        length -= text[length - 1] == '.';
    }
    dd_auto_free char *number = dd_strndup(text, length);
    insert(list, list->count, TOKEN_NUMBER, number);
}

static bool is_letter(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           character & 0x80;
}

/* Reads a word, or whatever stands in quotes. The caller frees it. */
static char *read_word(struct reader *reader)
{
    struct dd_buf word = {0};
    const char quote = *reader->at;
    if (is_letter(quote)) {
        while (is_letter(*reader->at))
            dd_buf_add_char(&word, *reader->at++);
        return dd_buf_detach(&word);
    }
    for (reader->at++; *reader->at; reader->at++) {
        if (*reader->at == quote && *++reader->at != quote)
            break;
        dd_buf_add_char(&word, *reader->at);
    }
    return dd_buf_detach(&word);
}

static bool at_name(const struct reader *reader)
{
    return is_letter(*reader->at) || *reader->at == '"' || *reader->at == '`';
}

static bool skip_text(struct reader *reader, const char *text)
{
    const bool is_there = strncmp(reader->at, text, strlen(text)) == 0;
    reader->at += is_there ? strlen(text) : 0;
    return is_there;
}

/* Such as public.mood, character varying(20)[] or timestamp(0) with time zone. Returns where it
 * starts, less its schema. */
static const char *skip_type(struct reader *reader)
{
    const char *start = reader->at;
    while (at_name(reader)) {
        start = reader->at;
        free(read_word(reader));
        if (!skip_text(reader, "."))
            break;
    }
    (void)(skip_text(reader, " varying") || skip_text(reader, " precision"));
    if (*reader->at == '(') {
        reader->at += strcspn(reader->at, ")");
        (void)skip_text(reader, ")");
    }
    (void)(skip_text(reader, " with time zone") || skip_text(reader, " without time zone"));
    (void)skip_text(reader, "[]");
    return start;
}

/* A server prints a constant as its type holds it, unless a size or a rounding is still to come. */
static bool alters_constant(const struct token *constant, const char *type)
{
    const bool is_whole =
        dd_text_is(type, "smallint") || dd_text_is(type, "integer") || dd_text_is(type, "bigint");
    return strchr(type, '(') || (is_whole && strchr(constant->text, '.'));
}

/* A dump moves the cast of an array to its elements. */
static void read_cast(struct reader *reader)
{
    const char *start = skip_type(reader);
    dd_auto_free char *type = dd_strndup(start, (size_t)(reader->at - start));
    if (!reader->tokens.count || reader->arrays || reader->previous == ']')
        return;
    struct token *last = &reader->tokens.tokens[reader->tokens.count - 1];
    const bool is_of_group = reader->previous == ')';
    if (!is_of_group && last->kind != TOKEN_COLUMN && !dd_text_is(last->text, "now") &&
        !alters_constant(last, type))
        return;
    char *casts =
        dd_format("%s%s::%s", last->casts ? last->casts : "", is_of_group ? ")" : "", type);
    free(last->casts);
    last->casts = casts;
}

/* A server may quote a number, and pad a text. A leading zero makes it a text. */
static void read_string(struct reader *reader)
{
    char *quoted = read_word(reader);
    dd_auto_free char *text = dd_strdup(quoted);
    size_t length = strlen(text);
    while (length > 1 && text[length - 1] == ' ')
        text[--length] = '\0';
    const char *digits = text + (*text == '-');
    if (length && number_length(text) == length &&
        !(digits[0] == '0' && isdigit((unsigned char)digits[1])))
        add_number(&reader->tokens, text, length);
    else
        insert(&reader->tokens, reader->tokens.count, TOKEN_STRING, text);
    reader->tokens.tokens[reader->tokens.count - 1].quoted = quoted;
}

static enum binding binding_of(const char *word)
{
    static const char *const words[] = {
        [BINDS_OR] = " or ",      [BINDS_AND] = " and ",
        [BINDS_NOT] = " not ",    [BINDS_COMPARISON] = " = <> < <= > >= like in is between ",
        [BINDS_SUM] = " + - || ", [BINDS_PRODUCT] = " * / % ",
    };
    dd_auto_free char *spaced = dd_format(" %s ", word);
    enum binding binding = 0;
    while (binding < BINDS_CALL && !strstr(words[binding], spaced))
        binding++;
    return binding;
}

static void add_word(struct reader *reader, const char *word)
{
    struct expression *list = &reader->tokens;
    for (size_t i = 0; i < DD_COUNT(synonyms); i++)
        if (dd_text_is(word, synonyms[i][0]))
            word = synonyms[i][1];
    if (reader->depth && reader->depth <= DEPTH_LIMIT && binding_of(word) < BINDS_CALL) {
        enum binding *loosest = &reader->groups[reader->depth - 1].loosest;
        *loosest = MIN(*loosest, binding_of(word));
    }

    if (dd_text_is(word, "array") && ends_in(list, 1, TOKEN_WORD, "any") &&
        ends_in(list, 2, TOKEN_COMPARISON, "=")) {
        drop_last(list, 2);
        insert(list, list->count, TOKEN_WORD, "in");
    } else if (dd_text_is(word, "array") && ends_in(list, 1, TOKEN_WORD, "all") &&
               ends_in(list, 2, TOKEN_COMPARISON, "<>")) {
        drop_last(list, 2);
        insert(list, list->count, TOKEN_WORD, "not");
        insert(list, list->count, TOKEN_WORD, "in");
    } else if (dd_text_is(word, "and") && ends_in(list, 2, TOKEN_WORD, "between") &&
               ends_in(list, 3, TOKEN_COLUMN, NULL)) {
        struct token *between = &list->tokens[list->count - 2];
        const char *column = between[-1].text;
        free(between->text);
        *between = (struct token){.kind = TOKEN_COMPARISON, .text = dd_strdup(">=")};
        insert(list, list->count, TOKEN_WORD, "and");
        insert(list, list->count, TOKEN_COLUMN, column);
        insert(list, list->count, TOKEN_COMPARISON, "<=");
    } else if (isdigit((unsigned char)*word)) {
        insert(list, list->count, TOKEN_NUMBER, word);
    } else {
        insert(list, list->count, word[strspn(word, "<=>")] ? TOKEN_WORD : TOKEN_COMPARISON, word);
    }
}

static void read_name(struct reader *reader)
{
    dd_auto_free char *name = read_word(reader);
    const bool is_charset = *name == '_' && *reader->at == '\'';
    const bool is_bit = dd_text_is(name, "b") &&
                        (strncmp(reader->at, "'0'", 3) == 0 || strncmp(reader->at, "'1'", 3) == 0);
    if (is_charset || is_bit || skip_text(reader, "."))
        return;
    const char *column = *reader->at == '(' ? NULL : dd_json_text(reader->columns, name);
    dd_auto_free char *word = dd_text_change_case(name, false);
    if (column)
        insert(&reader->tokens, reader->tokens.count, TOKEN_COLUMN, column);
    else if (*word)
        add_word(reader, word);
}

static void open_group(struct reader *reader)
{
    reader->at++;
    if (++reader->depth > DEPTH_LIMIT)
        return;
    reader->groups[reader->depth - 1].start = reader->tokens.count;
    reader->groups[reader->depth - 1].loosest = BINDS_NOTHING;
}

/* An OR or a sum may be split by what follows it. Anything else only by the word before it. */
static bool needs_parentheses(enum binding loosest, const struct token *before)
{
    if (loosest == BINDS_OR || loosest == BINDS_SUM)
        return true;
    if (!before || before->kind != TOKEN_WORD)
        return false;
    return loosest < binding_of(before->text) ||
           (loosest == BINDS_PRODUCT && binding_of(before->text) == BINDS_PRODUCT);
}

static void close_group(struct reader *reader)
{
    reader->at++;
    if (!reader->depth || --reader->depth >= DEPTH_LIMIT)
        return;
    struct expression *list = &reader->tokens;
    const size_t start = reader->groups[reader->depth].start;
    const char after = reader->at[strspn(reader->at, ")")];
    const bool is_whole = start == 0 && (after == '\0' || after == ',');
    if (!is_whole && start <= list->count &&
        needs_parentheses(reader->groups[reader->depth].loosest,
                          start ? &list->tokens[start - 1] : NULL)) {
        insert(list, start, TOKEN_WORD, "(");
        insert(list, list->count, TOKEN_WORD, ")");
    }
}

/* A minus after a value subtracts, and anywhere else it is a sign. */
static bool at_number(const struct reader *reader)
{
    const struct expression *list = &reader->tokens;
    const size_t length = number_length(reader->at);
    const bool follows_value =
        ends_in(list, 1, TOKEN_COLUMN, NULL) || ends_in(list, 1, TOKEN_NUMBER, NULL);
    return length && !is_letter(reader->at[length]) && !(*reader->at == '-' && follows_value);
}

static void read_token(struct reader *reader)
{
    const char first = *reader->at;
    if (isspace((unsigned char)first) || first == ',') {
        reader->at++;
    } else if (first == '(' || first == '[') {
        reader->arrays += first == '[';
        open_group(reader);
    } else if (first == ')' || first == ']') {
        reader->arrays -= first == ']' && reader->arrays;
        close_group(reader);
    } else if (first == '\'') {
        read_string(reader);
    } else if (skip_text(reader, "::")) {
        read_cast(reader);
    } else if (at_number(reader)) {
        add_number(&reader->tokens, reader->at, number_length(reader->at));
        reader->at += number_length(reader->at);
    } else if (at_name(reader)) {
        read_name(reader);
    } else {
        const size_t length = strspn(reader->at, "<=>!~|&@");
        dd_auto_free char *symbol = dd_strndup(reader->at, length ? length : 1);
        reader->at += strlen(symbol);
        add_word(reader, symbol);
    }
    reader->previous = reader->at[-1];
}

struct expressions expressions_read(const char *sql, const json_t *columns)
{
    struct expressions list = {0};
    for (struct reader reader = {.at = sql, .columns = columns}; sql && *reader.at;) {
        reader.tokens = (struct expression){0};
        while (*reader.at && (reader.depth || !skip_text(&reader, ",")))
            read_token(&reader);
        list.each = dd_resize(list.each, list.count + 1, sizeof *list.each);
        list.each[list.count++] = reader.tokens;
    }
    return list;
}

void expressions_free(struct expressions *list)
{
    for (size_t i = 0; i < list->count; i++) {
        drop_last(&list->each[i], list->each[i].count);
        free(list->each[i].tokens);
    }
    free(list->each);
}

void expression_assign(struct expression *expression, const char *type)
{
    char *casts = expression->count ? expression->tokens[expression->count - 1].casts : NULL;
    char *last = casts ? strrchr(casts, ':') : NULL;
    if (!last || !dd_text_is(last + 1, type))
        return;
    last -= strlen(":");
    const bool is_of_group = last > casts && last[-1] == ')';
    if (is_of_group || expression->count == 1)
        last[-is_of_group] = '\0';
}

static bool is_same_token(const struct token *one, const struct token *other)
{
    return one->kind == other->kind && dd_text_is(one->text, other->text);
}

static bool mentions(const struct expressions *list, const struct token *column)
{
    for (size_t i = 0; i < list->count; i++)
        for (size_t k = 0; k < list->each[i].count; k++)
            if (is_same_token(&list->each[i].tokens[k], column))
                return true;
    return false;
}

static bool columns_are_among(const struct expressions *some, const struct expressions *all)
{
    for (size_t i = 0; i < some->count; i++)
        for (size_t k = 0; k < some->each[i].count; k++)
            if (some->each[i].tokens[k].kind == TOKEN_COLUMN &&
                !mentions(all, &some->each[i].tokens[k]))
                return false;
    return true;
}

bool expressions_share_columns(const struct expressions *one, const struct expressions *other)
{
    return columns_are_among(one, other) && columns_are_among(other, one);
}

/* Unlike a date, a document or an escape, which each engine spells in its own way. */
static bool is_plain_string(const struct token *token)
{
    return token->kind == TOKEN_STRING && !strpbrk(token->text, "\\-:") &&
           (!*token->text || isalpha((unsigned char)*token->text));
}

static bool differ_for_certain(const struct token *one, const struct token *other)
{
    if (one->kind == TOKEN_WORD)
        return dd_text_is(one->text, "now") && other->kind == TOKEN_STRING;
    if (one->kind == TOKEN_STRING)
        return is_plain_string(one) && is_plain_string(other);
    return one->kind != TOKEN_COLUMN && one->kind == other->kind;
}

enum likeness expression_likeness(const struct expression *one, const struct expression *other,
                                  bool one_dialect)
{
    struct expression both[] = {*one, *other};
    if (!expressions_share_columns(&(struct expressions){both, 1},
                                   &(struct expressions){both + 1, 1}))
        return UNRELATED;
    const enum likeness in_doubt = one_dialect ? CHANGED : UNKNOWABLE;
    if (one->count != other->count)
        return in_doubt;
    enum likeness likeness = EQUIVALENT;
    for (size_t i = 0; i < one->count; i++) {
        const struct token *ours = &one->tokens[i], *theirs = &other->tokens[i];
        if (one_dialect && ours->quoted && theirs->quoted &&
            !dd_text_is(ours->quoted, theirs->quoted))
            return CHANGED;
        if (one_dialect && !one->ignores_casts &&
            !dd_text_is(ours->casts ? ours->casts : "", theirs->casts ? theirs->casts : ""))
            return CHANGED;
        if (is_same_token(ours, theirs))
            continue;
        if (likeness == CHANGED || !differ_for_certain(ours, theirs))
            return in_doubt;
        likeness = CHANGED;
    }
    return likeness;
}

bool expression_is(const struct expression *expression, const char *const *texts)
{
    size_t count = 0;
    for (; texts[count]; count++) {
        if (count == expression->count)
            return false;
        const struct token *token = &expression->tokens[count];
        const struct token wanted = {.kind = TOKEN_WORD, .text = (char *)texts[count]};
        if (*texts[count] ? !is_same_token(token, &wanted) : token->kind != TOKEN_COLUMN)
            return false;
    }
    return count == expression->count;
}

#include "libcommon/core/secret.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

/* A shorter secret is masked only as a whole word, or "a" would shred every message. */
enum {
    DISTINCTIVE_LENGTH = 6
};

struct secret {
    struct secret *next;
    char *text;
};

static struct secret *_Atomic secrets;

void dd_secret_remember(const char *secret)
{
    if (!secret || !*secret)
        return;
    for (const struct secret *known = secrets; known; known = known->next)
        if (strcmp(known->text, secret) == 0)
            return;
    struct secret *added = dd_alloc(1, sizeof *added);
    added->text = dd_strdup(secret);
    while (!atomic_compare_exchange_weak(&secrets, &added->next, added))
        continue;
}

static size_t longest_secret_at(const char *text, size_t at)
{
    size_t longest = 0;
    for (const struct secret *known = secrets; known; known = known->next) {
        size_t length = strlen(known->text);
        if (length <= longest || strncmp(text + at, known->text, length) != 0)
            continue;
        bool inside_word = (at && isalnum((unsigned char)text[at - 1])) ||
                           isalnum((unsigned char)text[at + length]);
        if (length >= DISTINCTIVE_LENGTH || !inside_word)
            longest = length;
    }
    return longest;
}

void dd_secret_mask(struct dd_buf *text)
{
    struct dd_buf masked = {0};
    for (size_t at = 0; at < text->length;) {
        size_t length = longest_secret_at(text->data, at);
        if (length)
            dd_buf_add(&masked, "***");
        else
            dd_buf_add_char(&masked, text->data[at]);
        at += length ? length : 1;
    }
    dd_buf_free(text);
    *text = masked;
}

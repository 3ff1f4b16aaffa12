/* The questions of the known-answer test, worded for one link. */
#ifndef DDPROBE_QUIZ_H
#define DDPROBE_QUIZ_H

#include "ddprobe/columns/rule.h"
#include "libcommon/connector/session.h"

/* What a wrong answer casts doubt on. */
enum topic {
    TOPIC_BASICS, /* all hashing */
    TOPIC_HASH,   /* these two are about one sample */

    TOPIC_LITERAL,
    TOPIC_MOMENTS,
    TOPIC_POSITION,
    TOPIC_NATIVE_HASH,
    TOPIC_JOINED_HASH,
};

struct question {
    enum topic topic;
    const char *name;
    size_t sample;
    char *sql;    /* an expression; NULL where the dialect lacks a phrase */
    char *answer; /* NULL for the native hash: all that matters is that two servers agree */
};

struct quiz {
    struct question *questions;
    size_t count;
};

/* Free the quiz even after a failure. */
int quiz_make(struct quiz *quiz, const struct dd_session *session, struct dd_error *err);
void quiz_free(struct quiz *quiz);

#endif

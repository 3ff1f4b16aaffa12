/* A unit test is a program that prints TAP: main() calls RUN for each test and returns DONE. */
#ifndef DD_UNIT_H
#define DD_UNIT_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    int run, failed;
    bool failing;
    uint64_t random;
} unit;

#define EXPECT(truth) unit_expect(truth, #truth, __FILE__, __LINE__)
#define EXPECT_INT(got, want) unit_expect_int(got, want, __FILE__, __LINE__)
#define EXPECT_TEXT(got, want) unit_expect_text(got, want, false, __FILE__, __LINE__)
#define EXPECT_CONTAINS(got, part) unit_expect_text(got, part, true, __FILE__, __LINE__)
#define RUN(test) unit_run(test, #test)
#define DONE unit_done()

static inline void unit_expect(bool truth, const char *what, const char *file, int line)
{
    if (!truth)
        printf("# %s:%d: expected %s\n", file, line, what);
    unit.failing |= !truth;
}

static inline void unit_expect_int(int64_t got, int64_t want, const char *file, int line)
{
    if (got != want)
        printf("# %s:%d: got %" PRId64 ", want %" PRId64 "\n", file, line, got, want);
    unit.failing |= got != want;
}

static inline void unit_expect_text(const char *got, const char *want, bool part, const char *file,
                                    int line)
{
    bool holds = got && (part ? strstr(got, want) != NULL : strcmp(got, want) == 0);
    if (!holds)
        printf("# %s:%d: got '%s', want '%s'\n", file, line, got ? got : "(null)", want);
    unit.failing |= !holds;
}

/* A number below `bound`, from a sequence that each test starts at $DD_SEED. */
static inline uint64_t unit_random(uint64_t bound)
{
    unit.random = unit.random * UINT64_C(6364136223846793005) + 1;
    return (unit.random ^ unit.random >> 32) % bound;
}

static inline void unit_run(void (*test)(void), const char *name)
{
    const char *seed = getenv("DD_SEED");
    unit.random = seed ? strtoull(seed, NULL, 10) : 1;
    unit.failing = false;
    test();
    unit.failed += unit.failing;
    printf("%s %d %s\n", unit.failing ? "not ok" : "ok", ++unit.run, name);
}

static inline int unit_done(void)
{
    printf("1..%d\n", unit.run);
    return unit.failed != 0;
}

#endif

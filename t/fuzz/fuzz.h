/* A fuzz target is one function. libFuzzer drives it under clang, and replay.c under any compiler.
 */
#ifndef DD_FUZZ_H
#define DD_FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/core/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What must hold for any input. */
#define REQUIRE(truth) fuzz_require(truth, #truth, __FILE__, __LINE__)

static inline void fuzz_require(bool truth, const char *what, const char *file, int line)
{
    if (truth)
        return;
    (void)fprintf(stderr, "%s:%d: required %s\n", file, line, what);
    abort();
}

/* The input up to its first NUL, which the caller frees. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    return dd_strndup(size ? (const char *)data : "", size);
}

#endif

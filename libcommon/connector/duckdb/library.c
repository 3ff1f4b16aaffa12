#include "library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Before this version, the text of a list did not tell NULL from 'NULL'. */
#define OLDEST_VERSION "v1.3"

#define SYMBOL(name)                                                                               \
    {                                                                                              \
        "duckdb_" #name, &duck.name                                                                \
    }

struct duck_library duck;

static const struct {
    const char *name;
    void *slot;
} symbols[] = {
    SYMBOL(library_version),
    SYMBOL(free),
    SYMBOL(create_config),
    SYMBOL(set_config),
    SYMBOL(destroy_config),
    SYMBOL(create_instance_cache),
    SYMBOL(get_or_create_from_cache),
    SYMBOL(close),
    SYMBOL(connect),
    SYMBOL(interrupt),
    SYMBOL(disconnect),
    SYMBOL(query),
    SYMBOL(prepare),
    SYMBOL(prepare_error),
    SYMBOL(destroy_prepare),
    SYMBOL(execute_prepared_streaming),
    SYMBOL(result_error),
    SYMBOL(column_count),
    SYMBOL(column_type),
    SYMBOL(destroy_result),
    SYMBOL(fetch_chunk),
    SYMBOL(data_chunk_get_size),
    SYMBOL(data_chunk_get_vector),
    SYMBOL(destroy_data_chunk),
    SYMBOL(vector_get_data),
    SYMBOL(vector_get_validity),
};

int duck_fail(struct dd_fault *fault, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
    return -1;
}

void duck_hint(struct dd_fault *fault, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fault->hint, sizeof fault->hint, format, arguments);
    va_end(arguments);
}

static int load(struct dd_fault *fault)
{
    const char *chosen = getenv("DD_LIBDUCKDB");
    const char *path = chosen && *chosen ? chosen : "libduckdb.so";
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return duck_fail(fault, "libduckdb is missing or unusable: %s", dlerror());
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return duck_fail(fault, "%s lacks %s", path, symbols[i].name);
        memcpy(symbols[i].slot, &address, sizeof address);
    }
    if (strverscmp(duck.library_version(), OLDEST_VERSION) < 0)
        return duck_fail(fault, "%s is DuckDB %s, which is too old", path, duck.library_version());
    duck.cache = duck.create_instance_cache();
    return 0;
}

int duck_load(struct dd_fault *fault)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    (void)pthread_mutex_lock(&lock);
    int failed = duck.cache ? 0 : load(fault);
    (void)pthread_mutex_unlock(&lock);
    if (failed)
        duck_hint(fault, "install libduckdb.so, " OLDEST_VERSION
                         " or later, where the loader looks, or set DD_LIBDUCKDB to its path");
    return failed;
}

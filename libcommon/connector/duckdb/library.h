/* The part of DuckDB's C API that is used. The library is found at run time, and has no header. */
#ifndef DD_DUCKDB_LIBRARY_H
#define DD_DUCKDB_LIBRARY_H

#include <stdint.h>

#include "ddconnector.h"

struct duck_cache;
struct duck_config;
struct duck_database;
struct duck_connection;
struct duck_statement;
struct duck_chunk;
struct duck_vector;

struct duck_result {
    uint64_t unused_counts[3];
    void *unused_pointers[2];
    void *internal;
};

/* The numbers of those types that are read from vectors. */
enum duck_type {
    DUCK_INTEGER = 4,
    DUCK_BIGINT = 5,
    DUCK_FLOAT = 10,
    DUCK_DOUBLE = 11,
    DUCK_TIMESTAMP = 12,
    DUCK_DATE = 13,
    DUCK_TIME = 14,
    DUCK_VARCHAR = 17,
    DUCK_BLOB = 18,
    DUCK_UUID = 27,
    DUCK_TIMESTAMP_TZ = 31,
};

/* A VARCHAR or a BLOB in a vector. Short ones lie in the structure itself. */
union duck_string {
    struct {
        uint32_t length;
        char text[12];
    } near;
    struct {
        uint32_t length;
        char prefix[4];
        const char *text;
    } far;
};

/* Each is duckdb_NAME. Those that return an int return 0 for success. */
struct duck_library {
    const char *(*library_version)(void);
    void (*free)(void *memory);
    int (*create_config)(struct duck_config **config);
    int (*set_config)(struct duck_config *config, const char *name, const char *value);
    void (*destroy_config)(struct duck_config **config);
    struct duck_cache *(*create_instance_cache)(void);
    int (*get_or_create_from_cache)(struct duck_cache *cache, const char *path,
                                    struct duck_database **database, struct duck_config *config,
                                    char **error);
    void (*close)(struct duck_database **database);
    int (*connect)(struct duck_database *database, struct duck_connection **connection);
    void (*interrupt)(struct duck_connection *connection);
    void (*disconnect)(struct duck_connection **connection);
    int (*query)(struct duck_connection *connection, const char *sql, struct duck_result *result);
    int (*prepare)(struct duck_connection *connection, const char *sql,
                   struct duck_statement **statement);
    const char *(*prepare_error)(struct duck_statement *statement);
    void (*destroy_prepare)(struct duck_statement **statement);
    int (*execute_prepared_streaming)(struct duck_statement *statement, struct duck_result *result);
    const char *(*result_error)(struct duck_result *result);
    uint64_t (*column_count)(struct duck_result *result);
    enum duck_type (*column_type)(struct duck_result *result, uint64_t column);
    void (*destroy_result)(struct duck_result *result);
    struct duck_chunk *(*fetch_chunk)(struct duck_result result);
    uint64_t (*data_chunk_get_size)(struct duck_chunk *chunk);
    struct duck_vector *(*data_chunk_get_vector)(struct duck_chunk *chunk, uint64_t column);
    void (*destroy_data_chunk)(struct duck_chunk **chunk);
    void *(*vector_get_data)(struct duck_vector *vector);
    uint64_t *(*vector_get_validity)(struct duck_vector *vector);

    /* Links to one file share a database: closing a second one would drop the file's lock. */
    struct duck_cache *cache;
};

/* Filled in by the first duck_load() that succeeds. */
extern struct duck_library duck;

/* Opens $DD_LIBDUCKDB, else the loader's libduckdb.so. Safe from any thread. */
int duck_load(struct dd_fault *fault);
/* Words a fault, and returns -1. */
int duck_fail(struct dd_fault *fault, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void duck_hint(struct dd_fault *fault, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif

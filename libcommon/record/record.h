/* What all records share: a version, a kind, and the exit status that each stands for. */
#ifndef DD_RECORD_H
#define DD_RECORD_H

#include <jansson.h>
#include <stdbool.h>

#include "libcommon/core/error.h"

enum {
    DD_RECORD_VERSION = 1,
    DD_RECORD_LIMIT = 1024 * 1024,
    DD_JOB_LIMIT = 120 * 1000, /* fits one xargs argument */
    DD_NESTING_LIMIT = 64,
};

/* The first three are in order of severity. The others prove nothing, and alarm nobody. */
enum dd_status {
    DD_PASS,
    DD_FAIL,
    DD_ERROR,
    DD_SKIPPED,
    DD_PENDING, /* only a later run can tell whether its differences were lag */
};

const char *dd_status_name(enum dd_status status);
/* The `status` of a result or of one of its checks; anything unrecognized is DD_ERROR. */
enum dd_status dd_status_of(const json_t *object);

json_t *dd_record_new(const char *kind);
bool dd_record_is(const json_t *record, const char *kind);
/* Parses one record. No error quotes the text, which might hold anything. */
json_t *dd_record_parse(const char *text, size_t length, struct dd_error *err);
/* The exit status of a program that makes or passes on this record. */
enum dd_exit dd_record_exit(const json_t *record);

/* A copy of a job or definition as a result with no `results` yet. `reason` may be NULL. */
json_t *dd_result_new(const json_t *job, enum dd_status status, const char *reason);
json_t *dd_error_record(const struct dd_error *err);
void dd_error_from_record(struct dd_error *err, const json_t *record);

#endif

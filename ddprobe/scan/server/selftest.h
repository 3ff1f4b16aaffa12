/*
 * Known answers: proof, on each new link, that its server encodes, hashes and reads constants as we
 * assume. A wrong answer is noted in the session, and rules out only what depends on it.
 */
#ifndef DDPROBE_SELFTEST_H
#define DDPROBE_SELFTEST_H

#include "ddprobe/scan/scope.h"

/* Tests the link unless it has been tested. It fails only if the link does. */
int self_test(struct dd_session *session, struct dd_error *err);

/* The rest are about tested links. These two give the name of a question, or NULL. */
const char *self_test_any_fault(const struct dd_session *session);
const char *self_test_fault_in_hash(const struct dd_session *session, const struct field *field,
                                    enum dd_side side);
/* Fails if the scope has a window, and the link cannot be trusted with its bounds. */
int self_test_allows_window(const struct scope *scope, const struct dd_session *session,
                            struct dd_error *err);
/* Whether two links have a native hash, and it gave both the same answer. */
bool self_test_hashes_alike(const struct dd_session *one, const struct dd_session *other);

/* Tests the link, and fails if it cannot even be trusted to stream that side's fields. */
int self_test_for_streaming(const struct scope *scope, struct dd_session *session,
                            struct dd_error *err);

#endif

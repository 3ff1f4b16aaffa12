/* Known answers: proof, on each new link, that its server encodes and hashes as we assume. */
#ifndef DDPROBE_SELFTEST_H
#define DDPROBE_SELFTEST_H

#include "libcommon/connector/session.h"

/* Tests the link unless it has been tested. A failure names the type rule that went wrong. */
int self_test(struct dd_session *session, struct dd_error *err);
/* Whether two tested links have a native hash, and it gave both the same answer. */
bool self_test_hashes_alike(const struct dd_session *one, const struct dd_session *other);

#endif

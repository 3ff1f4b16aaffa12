/* Passes the faulty connector's questions on to PostgreSQL's, whose link is first in its own. */
#include "libcommon/connector/builtin.h"

static int link_ask(void *handle, const struct dd_question *question, dd_row_sink *sink,
                    void *context, struct dd_fault *fault)
{
    return dd_postgres_extension.ask(*(void **)handle, question, sink, context, fault);
}

const struct dd_extension ddconnector_extension = {
    .size = sizeof(struct dd_extension),
    .ask = link_ask,
};

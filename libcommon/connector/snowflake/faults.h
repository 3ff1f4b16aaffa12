/* Putting the errors of Snowflake and its driver into words. */
#ifndef DD_SNOWFLAKE_FAULTS_H
#define DD_SNOWFLAKE_FAULTS_H

#include "libcommon/connector/ddconnector.h"

#define DD_SNOWFLAKE_INSTALL_HINT                                                                  \
    "install Snowflake's ODBC driver (its package is snowflake-odbc), or set driver to the "       \
    "name that `odbcinst -q -d` lists or to the library's path"

/* An ODBC diagnostic record. */
struct dd_diagnosis {
    const char *sqlstate;
    long code;
    const char *message;
    bool logging_in;
};

/* Returns -1. The message is kept only where it cannot quote a row's value. */
int dd_snowflake_fault(const struct dd_diagnosis *diagnosis, struct dd_fault *fault);

#endif

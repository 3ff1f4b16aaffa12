/* Putting the errors of Snowflake and its driver into words. */
#ifndef DD_SNOWFLAKE_FAULTS_H
#define DD_SNOWFLAKE_FAULTS_H

#include "libcommon/connector/odbc/odbc.h"

#define DD_SNOWFLAKE_INSTALL_HINT                                                                  \
    "install Snowflake's ODBC driver (its package is snowflake-odbc), or set driver to the "       \
    "name that `odbcinst -q -d` lists or to the library's path"

/* The message is kept only where it cannot quote a row's value. */
dd_odbc_explainer dd_snowflake_fault;

#endif

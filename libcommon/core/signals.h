/* SIGTERM, SIGINT and SIGHUP only set a flag; the loops that wait act on it. */
#ifndef DD_SIGNALS_H
#define DD_SIGNALS_H

#include "libcommon/core/error.h"

/* Until this is called those signals kill the program. Blocking calls then fail with EINTR. */
int dd_signals_catch(struct dd_error *err);
/* The first signal caught, or 0. */
int dd_stop_signal(void);
/* "SIGTERM" and the like, for messages. */
const char *dd_stop_signal_name(void);
/* For poll(): readable, and staying so, once a signal was caught; -1 before dd_signals_catch(). */
int dd_stop_fd(void);

#endif

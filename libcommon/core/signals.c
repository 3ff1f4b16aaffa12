#include "libcommon/core/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t caught;
static int wake[2] = {-1, -1};

static void note_signal(int number)
{
    int saved = errno;
    if (!caught) {
        caught = number;
        (void)!write(wake[1], "", 1);
    }
    errno = saved;
}

int dd_signals_catch(struct dd_error *err)
{
    const struct sigaction action = {.sa_handler = note_signal};
    struct sigaction hangup = {0};
    if (pipe2(wake, O_CLOEXEC | O_NONBLOCK) || sigaction(SIGTERM, &action, NULL) ||
        sigaction(SIGINT, &action, NULL) || sigaction(SIGHUP, NULL, &hangup) ||
        (hangup.sa_handler != SIG_IGN && sigaction(SIGHUP, &action, NULL))) /* respect nohup */
        return dd_fail(err, "cannot catch signals: %s", strerror(errno));
    return 0;
}

int dd_stop_signal(void)
{
    return caught;
}

const char *dd_stop_signal_name(void)
{
    return caught == SIGINT ? "SIGINT" : caught == SIGHUP ? "SIGHUP" : "SIGTERM";
}

int dd_stop_fd(void)
{
    return wake[0];
}

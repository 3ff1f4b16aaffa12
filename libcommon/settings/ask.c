#include "libcommon/settings/ask.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libcommon/core/json.h"
#include "libcommon/record/record.h"

static char *locate_ddconf(void)
{
    dd_auto_free char *self = realpath("/proc/self/exe", NULL);
    const char *slash = self ? strrchr(self, '/') : NULL;
    dd_auto_free char *beside = slash ? dd_format("%.*s/ddconf", (int)(slash - self), self) : NULL;
    return dd_strdup(beside && access(beside, X_OK) == 0 ? beside : "ddconf");
}

/* Returns an errno value. Standard error is dropped: ddconf's error record says the same. */
static int spawn(pid_t *child, const char *const *argv, int output)
{
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!failure)
        failure =
            posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure)
        failure =
            posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (!failure)
        failure = posix_spawnp(child, argv[0], &actions, NULL, (char *const *)argv, environ);
    (void)posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static int capture(const char *const *argv, size_t limit, struct dd_buf *output, int *status,
                   struct dd_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return dd_fail(err, "cannot run %s: %s", argv[0], strerror(errno));
    pid_t child = 0;
    int failure = spawn(&child, argv, ends[1]);
    (void)close(ends[1]);
    if (!failure && dd_buf_read(output, ends[0], limit))
        failure = errno;
    (void)close(ends[0]);
    while (child && waitpid(child, status, 0) < 0)
        if (errno != EINTR)
            return dd_fail(err, "cannot wait for %s: %s", argv[0], strerror(errno));
    return failure ? dd_fail(err, "cannot run %s: %s", argv[0], strerror(failure)) : 0;
}

int dd_capture(const char *const *argv, struct dd_buf *output, int *status, struct dd_error *err)
{
    return capture(argv, DD_RECORD_LIMIT, output, status, err);
}

int dd_ask_definitions(const char *config, struct dd_buf *lines, struct dd_error *err)
{
    dd_auto_free char *program = locate_ddconf();
    const char *argv[] = {program, config ? "-C" : NULL, config, NULL};
    return capture(argv, (size_t)32 * DD_RECORD_LIMIT, lines, &(int){0}, err);
}

json_t *dd_ask_ddconf(const char *config, const char *option, const char *value,
                      struct dd_error *err)
{
    dd_auto_free char *program = locate_ddconf();
    const char *with_config[] = {program, "-C", config, option, value, NULL};
    const char *without_config[] = {program, option, value, NULL};
    dd_auto_buf output = {0};
    int status = 0;
    if (dd_capture(config ? with_config : without_config, &output, &status, err))
        return NULL;

    json_auto_t *answer = json_loads(dd_buf_text(&output), JSON_DISABLE_EOF_CHECK, NULL);
    if (dd_record_is(answer, "error"))
        dd_error_from_record(err, answer);
    else if (status != 0 || !json_is_object(answer))
        dd_fail(err, "ddconf %s ended without an answer", option);
    else
        return json_incref(answer);
    return NULL;
}

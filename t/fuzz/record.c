/* The input as a stream of records, each decoded as a job and worded as an alert. */
#include <sys/mman.h>
#include <unistd.h>

#include "ddalert/service.h"
#include "ddalert/wording.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/input.h"
#include "libcommon/record/job.h"
#include "t/fuzz/fuzz.h"

static void use(const json_t *record)
{
    struct dd_job job;
    if (dd_job_decode(record, &job, &(struct dd_error){0}) == 0)
        REQUIRE(job.definition.check && job.definition.timeout_seconds > 0);

    const struct alert alert = alert_decode(record);
    dd_auto_buf text = {0};
    wording_alert(&text, &alert, (struct wording){.shows_keys = true});
    wording_row(&text, record);
    REQUIRE(dd_utf8_valid(text.data, text.length) && !strpbrk(text.data, "\033\r"));
    for (enum service_id id = SERVICE_SLACK; id < SERVICE_COUNT; id++) {
        json_auto_t *body = services[id].compose(&alert, "#data");
        REQUIRE(body != NULL);
        const char *message = dd_json_text(body, "text");
        REQUIRE(id != SERVICE_SLACK || (strlen(message) <= 4000 && !strchr(message, '<')));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", 0);
    REQUIRE(fd > STDIN_FILENO && pwrite(fd, data, size, 0) == (ssize_t)size);
    REQUIRE(dup2(fd, STDIN_FILENO) == STDIN_FILENO && close(fd) == 0);
    dd_auto_input input = {0};
    for (int got = 1; got;) {
        json_auto_t *record = NULL;
        struct dd_error err = {0};
        got = dd_input_next(&input, &record, &err);
        REQUIRE(got >= 0 || err.exit >= DD_EXIT_ERROR);
        if (got > 0)
            use(record);
    }
    return 0;
}

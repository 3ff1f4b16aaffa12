/* Feeds each file named on the command line to the fuzz target that this is linked with. */
#include <fcntl.h>
#include <unistd.h>

#include "libcommon/core/buf.h"
#include "t/fuzz/fuzz.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        dd_auto_buf input = {0};
        int fd = open(argv[i], O_RDONLY);
        REQUIRE(fd >= 0 && dd_buf_read(&input, fd, SIZE_MAX / 2) == 0 && close(fd) == 0);
        LLVMFuzzerTestOneInput((const uint8_t *)dd_buf_text(&input), input.length);
    }
    return argc < 2;
}

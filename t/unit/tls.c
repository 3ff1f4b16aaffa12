#include <unistd.h>

#include "libcommon/core/json.h"
#include "libcommon/settings/ini.h"
#include "libcommon/settings/tls.h"
#include "t/unit/unit.h"

static void only_this_machine_is_near(void)
{
    static const char *const near[] = {"localhost", "LOCALHOST", "127.0.0.1",
                                       "127.9.8.7", "::1",       "/run/postgresql,::1"};
    static const char *const far[] = {"localhost.invalid",
                                      "127.0.0.1.invalid",
                                      "128.0.0.1",
                                      "10.0.0.127",
                                      "0.0.0.0",
                                      "::2",
                                      "db",
                                      "localhost,db",
                                      "db,/tmp"};
    for (size_t i = 0; i < DD_COUNT(near); i++)
        EXPECT_INT(dd_reach_of(near[i]), DD_REACH_LOOPBACK);
    for (size_t i = 0; i < DD_COUNT(far); i++)
        EXPECT_INT(dd_reach_of(far[i]), DD_REACH_NETWORK);
    EXPECT_INT(dd_reach_of(NULL), DD_REACH_SOCKET);
    EXPECT_INT(dd_reach_of("/tmp,@abstract"), DD_REACH_SOCKET);
}

static void option_files_keep_passwords_whole(void)
{
    char path[] = "/tmp/ddtools-ini.XXXXXX";
    const int fd = mkstemp(path);
    EXPECT(dprintf(fd,
                   "stray=1\n[client]\r\n a = p#q=r \r\nb=x # why\nc='x # \\'y' # why\n"
                   "d=\\s\\\\\\q\\\n; e=1\nskip_ssl # why\nf=\n[other]\na=0\n!include %s\n",
                   path) > 0);
    json_auto_t *options = json_object();
    dd_ini_read(options, path, (const char *const[]){"client", NULL});
    EXPECT(close(fd) == 0 && unlink(path) == 0);
    EXPECT_TEXT(dd_json_text(options, "a"), "p#q=r");
    EXPECT_TEXT(dd_json_text(options, "b"), "x");
    EXPECT_TEXT(dd_json_text(options, "c"), "x # 'y");
    EXPECT_TEXT(dd_json_text(options, "d"), " \\\\q\\");
    EXPECT_TEXT(dd_json_text(options, "f"), "");
    EXPECT(dd_json_flag(options, "skip-ssl"));
    EXPECT_INT((int64_t)json_object_size(options), 6);
}

int main(void)
{
    RUN(only_this_machine_is_near);
    RUN(option_files_keep_passwords_whole);
    return DONE;
}

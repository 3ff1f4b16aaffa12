#include "ddconf/example.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libcommon/core/program.h"

static const char settings[] =
    "# Check this folder with: ddconf -C FOLDER --validate\n"
    "# Every key is described in ddtools-config(5).\n"
    "\n"
    "# A PostgreSQL database of its own, which keeps the runs and the watermarks.\n"
    "backend_db:\n"
    "  host: localhost\n"
    "  port: 5432\n"
    "  dbname: ddtools\n"
    "  user: ddtools\n"
    "  # A password may also come from ~/.pgpass, or be an Ansible Vault value.\n"
    "  # password: \"{{ env_var['DD_BACKEND_PASSWORD'] }}\"\n"
    "  # ddl_user: ddtools_owner # creates the tables, so that user needs only CONNECT\n"
    "  # ddl_password: \"{{ env_var['DD_OWNER_PASSWORD'] }}\"\n"
    "  # sslmode: verify-full\n"
    "\n"
    "# Alerts are always printed. They also go to each handler given here.\n"
    "alert_handlers:\n"
    "  group: check # one alert for each table in a run, however many of its windows failed\n"
    "  # slack: {token: \"{{ env_var['SLACK_TOKEN'] }}\", channel: \"#data\"}\n"
    "  # victorops: {base_url: \"{{ env_var['VICTOROPS_URL'] }}\", routing_key: data}\n"
    "  # webhook: {url: \"{{ env_var['ALERT_URL'] }}\"}\n";

static const char target[] = "# The copy. A role that may only SELECT is enough.\n"
                             "id: dwh\n"
                             "type: target-postgres # or target-snowflake, target-duckdb\n"
                             "db_conn:\n"
                             "  host: localhost\n"
                             "  port: 5432\n"
                             "  dbname: dwh\n"
                             "  user: reader\n"
                             "  # password: \"{{ env_var['DWH_PASSWORD'] }}\"\n";

static const char tap[] =
    "# The source, and which of its tables to check.\n"
    "id: shop\n"
    "type: tap-postgres # or tap-mysql\n"
    "target: dwh\n"
    "db_conn:\n"
    "  host: localhost\n"
    "  port: 5432\n"
    "  dbname: shop\n"
    "  user: reader\n"
    "  # password: \"{{ env_var['SHOP_PASSWORD'] }}\"\n"
    "  # replica_host: standby.example.com # scan a standby instead\n"
    "# slack_alert_channel: \"#shop\"\n"
    "\n"
    "# Every six hours (UTC), check the rows last changed from 15 to 3 hours before.\n"
    "# End the window further back than replication lags, and keep it at least as\n"
    "# wide as the time between two runs.\n"
    "data_diff_defaults:\n"
    "  frequency: \"0 */6 * * *\"\n"
    "  window_start: -15h\n"
    "  window_end: -3h\n"
    "  statement_timeout: 5min\n"
    "  checks: [schema_compatibility, row_count, row_checksum]\n"
    "  compare_columns: \"*\" # or a list, such as [amount, status]\n"
    "  # Windows cannot see a lost delete of an old row, so compare whole tables every night.\n"
    "  audit_frequency: \"30 2 * * *\"\n"
    "  # Watch differing rows for this long, in case the copy is only a moment behind.\n"
    "  settle: 1min\n"
    "  # Send an alert only if a second comparison, this much later, fails too.\n"
    "  confirm_after: 15min\n"
    "  # Keep trying a failed comparison for this long. A pass unblocks the table.\n"
    "  retry_failed: 3d\n"
    "\n"
    "schemas:\n"
    "  - source_schema: public\n"
    "    target_schema: repl_shop\n"
    "    tables:\n"
    "      - table_name: orders\n"
    "        data_diff:\n"
    "          key_column: id\n"
    "          timestamp_column: updated_at # 'ddconf | ddpreflight' says if it needs an index\n"
    "      # - table_name: countries # has no timestamp, so it is only audited\n"
    "      #   data_diff: {key_column: code}\n"
    "      - table_name: sessions # has no data_diff, so it is not checked\n";

static const struct {
    const char *name, *text;
} files[] = {
    {.name = "config.yml", .text = settings},
    {.name = "target_dwh.yml", .text = target},
    {.name = "tap_shop.yml", .text = tap},
};

static int write_file(const char *path, const char *text, struct dd_error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600); /* it will hold passwords */
    int failure = fd < 0 || dprintf(fd, "%s", text) < 0 ? errno : 0;
    if (fd >= 0 && close(fd))
        failure = errno;
    return failure ? dd_fail(err, "cannot write %s: %s", path, strerror(failure)) : 0;
}

int example_write(const char *folder, struct dd_error *err)
{
    if (mkdir(folder, 0777) && errno != EEXIST)
        return dd_refuse(err, "cannot make the folder %s: %s", folder, strerror(errno));
    for (size_t i = 0; i < DD_COUNT(files); i++) {
        dd_auto_free char *path = dd_format("%s/%s", folder, files[i].name);
        if (access(path, F_OK) == 0)
            return dd_refuse(err, "%s already exists; nothing was written", path);
    }
    for (size_t i = 0; i < DD_COUNT(files); i++) {
        dd_auto_free char *path = dd_format("%s/%s", folder, files[i].name);
        if (write_file(path, files[i].text, err))
            return -1;
    }
    dd_say("wrote a project in %s; edit it, then run: ddconf -C %s --validate", folder, folder);
    return 0;
}

#include "libcommon/connector/mysql/options.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/secret.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/ini.h"

static void read_file(json_t *written, const char *folder, const char *name)
{
    static const char *const groups[] = {"client", "client-server", "client-mariadb", NULL};
    dd_auto_free char *path = folder ? dd_format("%s/%s", folder, name) : NULL;
    if (path)
        dd_ini_read(written, path, groups);
}

static bool take_prefix(const char **key, const char *prefix)
{
    const bool found = strncmp(*key, prefix, strlen(prefix)) == 0;
    *key += found ? strlen(prefix) : 0;
    return found;
}

/* Such as loose-skip-ssl, which is ssl=0. */
static void add_option(json_t *options, const char *key, json_t *value)
{
    static const char *const aliases[][2] = {
        {"db", "database"},
        {"unix-socket", "socket"},
        {"servername", "host"},
        {"passwd", "password"},
        {"timeout", "connect-timeout"},
        {"ssl-enforce", "ssl"},
        {"ssl-verify-peer", "ssl-verify-server-cert"},
        {"ssl-fplist", "ssl-fp-list"},
        {"server-public-key-path", "server-public-key"},
    };
    (void)take_prefix(&key, "loose-");
    (void)take_prefix(&key, "enable-");
    const bool is_negated = take_prefix(&key, "skip-") || take_prefix(&key, "disable-");
    dd_auto_free char *spelled = take_prefix(&key, "tls-") ? dd_format("ssl-%s", key) : NULL;
    if (spelled)
        key = spelled;
    for (size_t i = 0; i < DD_COUNT(aliases); i++)
        if (dd_text_is(key, aliases[i][0]))
            key = aliases[i][1];
    dd_json_remove(options, key);
    if (!json_is_string(value) || json_string_length(value))
        dd_json_set(options, key, is_negated ? json_false() : json_incref(value));
}

json_t *my_options_read(void)
{
    const char *home = getenv("MARIADB_HOME");
    json_auto_t *written = json_object();
    read_file(written, "/etc", "my.cnf");
    read_file(written, "/etc/mysql", "my.cnf");
    read_file(written, home ? home : getenv("MYSQL_HOME"), "my.cnf");
    read_file(written, getenv("HOME"), ".my.cnf");

    json_t *options = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(written, key, value)
        add_option(options, key, value);
    dd_secret_remember(dd_json_text(options, "password"));
    return options;
}

static int read_flag(bool *flag, const char *key, const json_t *value, struct dd_error *err)
{
    *flag = json_is_true(value);
    if (json_is_string(value) && !dd_text_flag(json_string_value(value), flag))
        return dd_refuse(err, "%s in a MySQL option file must be 1 or 0", key);
    return 0;
}

static int read_mode(const char **mode, const char *text, struct dd_error *err)
{
    static const char *const names[] = {[DD_TLS_DISABLE] = "DISABLED",
                                        [DD_TLS_PREFER] = "PREFERRED",
                                        [DD_TLS_REQUIRE] = "REQUIRED",
                                        [DD_TLS_VERIFY_CA] = "VERIFY_CA",
                                        [DD_TLS_VERIFY_FULL] = "VERIFY_IDENTITY"};
    for (size_t i = 0; text && i < DD_COUNT(names); i++) {
        *mode = dd_tls_mode_names[i];
        if (names[i] && strcasecmp(text, names[i]) == 0)
            return 0;
    }
    dd_hint(err, "write DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY");
    return dd_refuse(err, "unknown ssl-mode in a MySQL option file");
}

bool my_options_pin(const json_t *options)
{
    return dd_json_text(options, "ssl-fp") || dd_json_text(options, "ssl-fp-list");
}

int my_options_wish(struct dd_tls_wish *wish, const json_t *options, enum dd_reach reach,
                    struct dd_error *err)
{
    *wish = (struct dd_tls_wish){
        .origin = "a MySQL option file",
        .names_authority = dd_json_text(options, "ssl-ca") || dd_json_text(options, "ssl-capath"),
        .implies_tls = dd_json_text(options, "ssl-cert") || dd_json_text(options, "ssl-key"),
    };
    bool waives_verifying = false, flag = false;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)options, key, value) {
        if (dd_text_is(key, "ssl-mode")) {
            if (read_mode(&wish->mode, json_string_value(value), err))
                return -1;
        } else if (dd_text_is(key, "ssl")) {
            if (read_flag(&flag, key, value, err))
                return -1;
            if (flag)
                wish->implies_tls = true;
            else
                wish->mode = dd_tls_mode_names[DD_TLS_DISABLE];
        } else if (dd_text_is(key, "ssl-verify-server-cert")) {
            if (read_flag(&flag, key, value, err))
                return -1;
            if (flag)
                wish->mode = dd_tls_mode_names[DD_TLS_VERIFY_FULL];
            waives_verifying = !flag;
        }
    }
    /* A fingerprint takes an authority's place. Waiving the check does not waive encryption. */
    const bool needs_tls = reach == DD_REACH_NETWORK || wish->names_authority;
    if (!wish->mode && (my_options_pin(options) || (waives_verifying && needs_tls)))
        wish->mode = dd_tls_mode_names[DD_TLS_REQUIRE];
    return 0;
}

int my_options_apply(MYSQL *connection, const json_t *options, const struct dd_tls *tls)
{
    static const struct {
        const char *key;
        enum mysql_option option;
        enum dd_tls_mode least_mode;
    } passed_on[] = {
        {"init-command", MYSQL_INIT_COMMAND, DD_TLS_DISABLE},
        {"plugin-dir", MYSQL_PLUGIN_DIR, DD_TLS_DISABLE},
        {"default-auth", MYSQL_DEFAULT_AUTH, DD_TLS_DISABLE},
        {"restricted-auth", MARIADB_OPT_RESTRICTED_AUTH, DD_TLS_DISABLE},
        {"server-public-key", MYSQL_SERVER_PUBLIC_KEY, DD_TLS_DISABLE},
        {"bind-address", MYSQL_OPT_BIND, DD_TLS_DISABLE},
        {"ssl-cert", MYSQL_OPT_SSL_CERT, DD_TLS_ALLOW},
        {"ssl-key", MYSQL_OPT_SSL_KEY, DD_TLS_ALLOW},
        {"ssl-passphrase", MARIADB_OPT_TLS_PASSPHRASE, DD_TLS_ALLOW},
        {"ssl-cipher", MYSQL_OPT_SSL_CIPHER, DD_TLS_ALLOW},
        {"ssl-version", MARIADB_OPT_TLS_VERSION, DD_TLS_ALLOW},
        {"ssl-ca", MYSQL_OPT_SSL_CA, DD_TLS_REQUIRE},
        {"ssl-capath", MYSQL_OPT_SSL_CAPATH, DD_TLS_REQUIRE},
        {"ssl-crl", MYSQL_OPT_SSL_CRL, DD_TLS_REQUIRE},
        {"ssl-crlpath", MYSQL_OPT_SSL_CRLPATH, DD_TLS_REQUIRE},
        {"ssl-fp", MARIADB_OPT_TLS_PEER_FP, DD_TLS_REQUIRE},
        {"ssl-fp-list", MARIADB_OPT_TLS_PEER_FP_LIST, DD_TLS_REQUIRE},
    };
    for (size_t i = 0; i < DD_COUNT(passed_on); i++) {
        const enum mysql_option option = passed_on[i].option;
        const char *value = dd_json_text(options, passed_on[i].key);
        /* A folder of authorities would be trusted beside ours, and not in its place. */
        if (option == MYSQL_OPT_SSL_CAPATH && tls->ca.path)
            continue;
        if (value && tls->mode >= passed_on[i].least_mode &&
            mysql_options(connection, option, value))
            return -1;
    }
    const json_t *compress = json_object_get(options, "compress");
    bool compresses = false;
    if (read_flag(&compresses, "compress", compress, &(struct dd_error){0}) || !compresses)
        return 0;
    return mysql_options(connection, MYSQL_OPT_COMPRESS, NULL);
}

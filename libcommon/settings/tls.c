/*
 * The first of these that names a mode decides: our own settings, the engine's files and variables,
 * DD_SSLMODE, and the default, which is verify-full once the bytes leave this machine.
 *
 * Naming a certificate asks for TLS as well. After that, no mode that could end in plain text is
 * taken from further down the list, and `prefer` is not taken from the same place either.
 */
#include "libcommon/settings/tls.h"

#include <arpa/inet.h>
#include <errno.h>
#include <openssl/x509.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

const char *const dd_tls_mode_names[] = {"disable", "allow",     "prefer",
                                         "require", "verify-ca", "verify-full"};

static enum dd_reach reach_of_host(const char *host)
{
    struct in_addr four = {0};
    struct in6_addr six = {0};
    if (!*host || *host == '/' || *host == '@')
        return DD_REACH_SOCKET;
    if (strcasecmp(host, "localhost") == 0)
        return DD_REACH_LOOPBACK;
    if (inet_pton(AF_INET, host, &four) == 1 && ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET)
        return DD_REACH_LOOPBACK;
    if (inet_pton(AF_INET6, host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six))
        return DD_REACH_LOOPBACK;
    return DD_REACH_NETWORK;
}

enum dd_reach dd_reach_of(const char *hosts)
{
    enum dd_reach farthest = DD_REACH_SOCKET;
    dd_auto_free char *copy = dd_strdup(hosts ? hosts : "");
    for (char *rest = copy; rest;) {
        const enum dd_reach reach = reach_of_host(strsep(&rest, ","));
        farthest = MAX(farthest, reach);
    }
    return farthest;
}

static int read_our_wish(struct dd_tls_wish *wish, const json_t *settings, struct dd_error *err)
{
    const char *ssl = dd_json_text(settings, "ssl");
    bool wanted = false;
    if (ssl && !dd_text_flag(ssl, &wanted)) {
        dd_hint(err, "to choose a mode, set sslmode");
        return dd_refuse(err, "ssl must be true or false");
    }
    *wish = (struct dd_tls_wish){
        .mode = dd_json_text(settings, "sslmode"),
        .origin = "the connection's settings",
        .names_authority = dd_json_text(settings, "ssl_ca"),
        .implies_tls =
            wanted || dd_json_text(settings, "ssl_cert") || dd_json_text(settings, "ssl_key"),
    };
    if (wanted && !wish->mode)
        wish->mode = dd_tls_mode_names[DD_TLS_VERIFY_FULL];
    return 0;
}

static int read_mode(enum dd_tls_mode *mode, const struct dd_tls_wish *wish, struct dd_error *err)
{
    for (*mode = DD_TLS_DISABLE; *mode <= DD_TLS_VERIFY_FULL; ++*mode)
        if (strcasecmp(wish->mode, dd_tls_mode_names[*mode]) == 0)
            return 0;
    dd_hint(err, "write disable, allow, prefer, require, verify-ca or verify-full");
    return dd_refuse(err, "unknown sslmode '%s' in %s", wish->mode, wish->origin);
}

static int choose_mode(struct dd_tls *tls, const struct dd_tls_wish *const *wishes, size_t count,
                       enum dd_reach reach, struct dd_error *err)
{
    const char *asked_by = NULL;
    bool has_authority = false;
    tls->mode = reach == DD_REACH_NETWORK ? DD_TLS_VERIFY_FULL : DD_TLS_PREFER;
    for (size_t i = 0; i < count && !tls->origin; i++) {
        const struct dd_tls_wish *wish = wishes[i];
        if (wish->mode && *wish->mode) {
            if (read_mode(&tls->mode, wish, err))
                return -1;
            tls->origin = wish->origin;
            if (tls->mode == DD_TLS_DISABLE && !asked_by)
                return 0;
        }
        if (!asked_by && (wish->names_authority || wish->implies_tls))
            asked_by = wish->origin;
        has_authority = has_authority || wish->names_authority;
    }
    if (asked_by && tls->mode < DD_TLS_REQUIRE) {
        tls->mode = has_authority ? DD_TLS_VERIFY_FULL : DD_TLS_REQUIRE;
        tls->origin = asked_by;
    }
    return 0;
}

/* libpq passes over a file that is not there, and would then verify nothing. */
static int open_pem(struct dd_pem *pem, const json_t *settings, const char *key,
                    struct dd_error *err)
{
    if (dd_pem_open(pem, dd_json_text(settings, key), err))
        return -1;
    if (!pem->path || access(pem->path, R_OK) == 0)
        return 0;
    /* The value is left out, since it may be a key that has lost its first line. */
    return dd_refuse(err, "cannot read the file that %s names: %s", key, strerror(errno));
}

const char *dd_tls_system_store(void)
{
    const char *chosen = getenv(X509_get_default_cert_file_env());
    return chosen ? chosen : X509_get_default_cert_file();
}

int dd_tls_choose(struct dd_tls *tls, const json_t *settings, const struct dd_tls_wish *theirs,
                  enum dd_reach reach, struct dd_error *err)
{
    struct dd_tls_wish ours = {0};
    const struct dd_tls_wish everywhere = {
        .mode = reach == DD_REACH_SOCKET ? NULL : getenv("DD_SSLMODE"), .origin = "DD_SSLMODE"};
    const struct dd_tls_wish *const wishes[] = {&ours, theirs, &everywhere};
    if (read_our_wish(&ours, settings, err) ||
        choose_mode(tls, wishes, DD_COUNT(wishes), reach, err))
        return -1;
    tls->is_explicit = ours.mode;
    if (tls->mode == DD_TLS_DISABLE)
        return 0;
    if (open_pem(&tls->ca, settings, "ssl_ca", err) ||
        open_pem(&tls->cert, settings, "ssl_cert", err) ||
        open_pem(&tls->key, settings, "ssl_key", err))
        return -1;
    /* Anyone can get a public authority to sign for some name, so then the name must be ours. */
    if (tls->mode >= DD_TLS_VERIFY_CA && !ours.names_authority && !theirs->names_authority &&
        !theirs->has_usual_authority) {
        tls->mode = DD_TLS_VERIFY_FULL;
        tls->ca.path = dd_tls_system_store();
    }
    return 0;
}

void dd_tls_free(struct dd_tls *tls)
{
    dd_pem_close(&tls->ca);
    dd_pem_close(&tls->cert);
    dd_pem_close(&tls->key);
}

int dd_tls_explain(const struct dd_tls *tls, enum dd_tls_offer offer, struct dd_error *err)
{
    static const struct {
        const char *what, *remedy;
    } offers[] = {
        [DD_OFFER_NO_TLS] = {"no TLS",
                             "to connect in clear, set sslmode=disable; or turn on TLS at the "
                             "server, and set ssl_ca to its authority's certificate"},
        [DD_OFFER_UNKNOWN_AUTHORITY] = {"a certificate that is not trusted",
                                        "set ssl_ca to the certificate of the server's authority; "
                                        "or, to encrypt without verifying, set sslmode=require and "
                                        "no ssl_ca"},
        [DD_OFFER_OTHER_NAME] = {"a certificate for another name",
                                 "connect by a name in the certificate; or set sslmode=verify-ca, "
                                 "with ssl_ca, to check only who signed it"},
    };
    const char *mode = dd_tls_mode_names[tls->mode];
    if (tls->origin) {
        dd_hint(err, "%s", offers[offer].remedy);
        return dd_wrap(err, "the server offered %s, and sslmode is %s (from %s)",
                       offers[offer].what, mode, tls->origin);
    }
    dd_hint(err, "%s. DD_SSLMODE sets the mode of every connection that has none",
            offers[offer].remedy);
    return dd_wrap(err, "the server offered %s, and sslmode is %s (the default)",
                   offers[offer].what, mode);
}

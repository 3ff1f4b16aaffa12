/* How much TLS a connection needs. It is decided here, once, for every engine and the backend. */
#ifndef DD_TLS_H
#define DD_TLS_H

#include <jansson.h>
#include <stdbool.h>

#include "libcommon/core/error.h"
#include "libcommon/settings/pem.h"

/* From the weakest to the strictest, with libpq's meanings. */
enum dd_tls_mode {
    DD_TLS_DISABLE,
    DD_TLS_ALLOW,
    DD_TLS_PREFER,
    DD_TLS_REQUIRE,
    DD_TLS_VERIFY_CA,
    DD_TLS_VERIFY_FULL,
};

extern const char *const dd_tls_mode_names[DD_TLS_VERIFY_FULL + 1];

/* How far a connection's bytes travel. */
enum dd_reach {
    DD_REACH_SOCKET,
    DD_REACH_LOOPBACK,
    DD_REACH_NETWORK,
};

/* What the URL or the config says, or else what the engine's own files and variables do. */
struct dd_tls_wish {
    const char *mode;   /* one of dd_tls_mode_names, or NULL */
    const char *origin; /* where the wish was made, for messages */
    bool names_authority;
    bool has_usual_authority; /* one that the library finds by itself, which asks for nothing */
    bool implies_tls;         /* by naming a client certificate, say */
};

/* Start it as {0}. */
struct dd_tls {
    enum dd_tls_mode mode;
    const char *origin; /* of the mode; NULL for the default */
    bool is_explicit;   /* our own settings name a mode */
    struct dd_pem ca, cert, key;
};

#define dd_auto_tls struct dd_tls DD_CLEANUP(dd_tls_free)

/* The farthest of these hosts, which are joined by commas. No name is looked up. */
enum dd_reach dd_reach_of(const char *hosts);

/* The file of the authorities that this machine trusts. */
const char *dd_tls_system_store(void);

/*
 * Settles the mode, and opens the certificates that `settings` name. `ca` is the system's store if
 * one is needed and nobody named another.
 */
int dd_tls_choose(struct dd_tls *tls, const json_t *settings, const struct dd_tls_wish *theirs,
                  enum dd_reach reach, struct dd_error *err);
void dd_tls_free(struct dd_tls *tls);

/* What a server offered that the mode does not accept. */
enum dd_tls_offer {
    DD_OFFER_NO_TLS,
    DD_OFFER_UNKNOWN_AUTHORITY,
    DD_OFFER_OTHER_NAME,
};

/* Adds that offer to the library's words in `err`, with the setting to add. Returns -1. */
int dd_tls_explain(const struct dd_tls *tls, enum dd_tls_offer offer, struct dd_error *err);

#endif

/* Ansible Vault, formats 1.1 and 1.2. */
#ifndef DDCONF_VAULT_H
#define DDCONF_VAULT_H

#include <stdbool.h>

#include "libcommon/core/buf.h"
#include "libcommon/core/error.h"

/* Set the first; the password is fetched once, when something is first decrypted. */
struct vault {
    const char *password_file; /* may be NULL */
    struct dd_buf password;
    struct dd_error failure; /* why there is no password, once that is known */
};

struct vault_envelope {
    struct dd_buf salt, mac, ciphertext;
};

bool vault_is_sealed(const char *text);
int vault_envelope_parse(const char *text, struct vault_envelope *envelope, struct dd_error *err);
void vault_envelope_free(struct vault_envelope *envelope);
/* Appends the plain text of `sealed` to `out`. */
int vault_open(struct vault *vault, const char *sealed, struct dd_buf *out, struct dd_error *err);
void vault_free(struct vault *vault);

#endif

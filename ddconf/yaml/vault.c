/*
 * After the header comes hex, which decodes to three more lines of hex: a salt, an HMAC and the
 * ciphertext. PBKDF2 stretches the password and the salt into `struct keys`. The HMAC is checked
 * first, which is how a wrong password is noticed, and then AES-256-CTR gives the padded text.
 */
#include "ddconf/yaml/vault.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <string.h>

#include "ddconf/yaml/password.h"
#include "libcommon/core/text.h"

#define BLANKS " \t\r\n"
#define MAGIC "$ANSIBLE_VAULT;"

enum {
    ITERATIONS = 10000,
    BLOCK_SIZE = 16,
    MAC_SIZE = 32,
};

struct keys {
    unsigned char cipher[32], mac[32], counter[BLOCK_SIZE];
};

bool vault_is_sealed(const char *text)
{
    return strncmp(text + strspn(text, BLANKS), MAGIC, strlen(MAGIC)) == 0;
}

/* Returns what follows the header, or NULL. YAML may have folded the line break into a space. */
static const char *skip_header(const char *text)
{
    static const char *const headers[] = {MAGIC "1.1;AES256", MAGIC "1.2;AES256"};
    text += strspn(text, BLANKS);
    for (size_t i = 0; i < DD_COUNT(headers); i++) {
        size_t length = strlen(headers[i]);
        if (strncmp(text, headers[i], length) == 0 && strchr(";" BLANKS, text[length]))
            return text + strcspn(text, strchr(text, '\n') && text[length] == ';' ? "\n" : BLANKS);
    }
    return NULL;
}

static bool decode_body(const char *body, struct dd_buf *fields)
{
    dd_auto_buf hex = {0};
    for (size_t length = 0; *(body += strspn(body, BLANKS)); body += length)
        dd_buf_add_bytes(&hex, body, length = strcspn(body, BLANKS));
    return dd_hex_decode(fields, hex.data, hex.length);
}

static bool decode_fields(const struct dd_buf *fields, struct vault_envelope *envelope)
{
    const char *salt = dd_buf_text(fields);
    const char *mac = strchr(salt, '\n');
    const char *ciphertext = mac ? strchr(++mac, '\n') : NULL;
    if (!ciphertext)
        return false;
    ciphertext++;
    return dd_hex_decode(&envelope->salt, salt, (size_t)(mac - 1 - salt)) &&
           dd_hex_decode(&envelope->mac, mac, (size_t)(ciphertext - 1 - mac)) &&
           dd_hex_decode(&envelope->ciphertext, ciphertext,
                         fields->length - (size_t)(ciphertext - salt));
}

int vault_envelope_parse(const char *text, struct vault_envelope *envelope, struct dd_error *err)
{
    const char *body = skip_header(text);
    dd_auto_buf fields = {0};
    if (!body)
        return dd_refuse(err, "the vault header is not that of format 1.1 or 1.2 with AES256");
    if (!decode_body(body, &fields) || !decode_fields(&fields, envelope) ||
        !envelope->salt.length || envelope->mac.length != MAC_SIZE ||
        !envelope->ciphertext.length || envelope->ciphertext.length % BLOCK_SIZE)
        return dd_refuse(err, "the vault text is damaged: cut short, or not hexadecimal");
    return 0;
}

void vault_envelope_free(struct vault_envelope *envelope)
{
    dd_buf_free(&envelope->salt);
    dd_buf_free(&envelope->mac);
    dd_buf_free(&envelope->ciphertext);
}

static int authenticate(const struct dd_buf *password, const struct vault_envelope *envelope,
                        struct keys *keys, struct dd_error *err)
{
    unsigned char mac[MAC_SIZE];
    if (!PKCS5_PBKDF2_HMAC(password->data, (int)password->length,
                           (const unsigned char *)envelope->salt.data, (int)envelope->salt.length,
                           ITERATIONS, EVP_sha256(), sizeof *keys, (unsigned char *)keys) ||
        !HMAC(EVP_sha256(), keys->mac, sizeof keys->mac,
              (const unsigned char *)envelope->ciphertext.data, envelope->ciphertext.length, mac,
              NULL))
        return dd_fail(err, "libcrypto cannot derive the vault's keys");
    if (CRYPTO_memcmp(mac, envelope->mac.data, MAC_SIZE))
        return dd_refuse(err, "cannot decrypt: wrong vault password, or the text is damaged");
    return 0;
}

static int decrypt_in_place(const struct keys *keys, struct dd_buf *text, struct dd_error *err)
{
    unsigned char *bytes = (unsigned char *)text->data;
    int length = 0;
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    bool done = cipher &&
                EVP_DecryptInit_ex(cipher, EVP_aes_256_ctr(), NULL, keys->cipher, keys->counter) &&
                EVP_DecryptUpdate(cipher, bytes, &length, bytes, (int)text->length);
    EVP_CIPHER_CTX_free(cipher);
    if (!done)
        return dd_fail(err, "libcrypto cannot decrypt AES-256-CTR");
    size_t padding = bytes[text->length - 1];
    if (padding < 1 || padding > BLOCK_SIZE)
        return dd_refuse(err, "the vault text is damaged: its padding is wrong");
    dd_buf_truncate(text, text->length - padding);
    return 0;
}

static int need_password(struct vault *vault, struct dd_error *err)
{
    if (!vault->password.length && !vault->failure.exit &&
        vault_password_fetch(vault->password_file, &vault->password, &vault->failure))
        dd_buf_free(&vault->password);
    *err = vault->failure;
    return vault->password.length ? 0 : -1;
}

int vault_open(struct vault *vault, const char *sealed, struct dd_buf *out, struct dd_error *err)
{
    struct vault_envelope DD_CLEANUP(vault_envelope_free) envelope = {0};
    struct keys keys;
    bool failed = vault_envelope_parse(sealed, &envelope, err) || need_password(vault, err) ||
                  authenticate(&vault->password, &envelope, &keys, err) ||
                  decrypt_in_place(&keys, &envelope.ciphertext, err);
    OPENSSL_cleanse(&keys, sizeof keys);
    if (failed)
        return -1;
    dd_buf_add_bytes(out, envelope.ciphertext.data, envelope.ciphertext.length);
    return 0;
}

void vault_free(struct vault *vault)
{
    if (vault->password.data)
        OPENSSL_cleanse(vault->password.data, vault->password.length);
    dd_buf_free(&vault->password);
}

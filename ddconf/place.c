#include "ddconf/place.h"

#include <openssl/sha.h>
#include <string.h>

#include "ddconf/yaml/value.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/attributes.h"

enum {
    DIGEST_BYTES = 8
};

static bool describe(struct dd_buf *out, const struct node *connection)
{
    static const char *const keys[] = {"account", "host",   "port",     "socket",
                                       "dsn",     "dbname", "database", "path"};
    for (size_t i = 0; i < DD_COUNT(keys); i++) {
        const struct node *node = node_get(connection, keys[i]);
        if (!node)
            continue;
        const char *text = value_text(node);
        if (!text)
            return false;
        const bool may_hold_secret = dd_text_is(keys[i], "dsn") && strchr(text, '=');
        dd_auto_free char *shown = may_hold_secret ? dd_attributes_label(text) : dd_strdup(text);
        if (!shown)
            return false;
        dd_buf_addf(out, "%s\n", shown);
    }
    return true;
}

const char *place_of(const struct node *root)
{
    struct config *config = root->document->config;
    const struct problems problems = config->problems;
    const enum secrets secrets = config->secrets;
    dd_auto_buf text = {0};
    config->secrets = SECRETS_SKIPPED;
    const bool is_known = describe(&text, node_get(root, "db_conn"));
    config->secrets = secrets;
    problems_rewind(&config->problems, &problems);
    if (!is_known)
        return NULL;

    unsigned char digest[SHA256_DIGEST_LENGTH];
    struct dd_buf hex = {0};
    if (!SHA256((const unsigned char *)dd_buf_text(&text), text.length, digest))
        dd_out_of_memory();
    dd_hex_encode(&hex, digest, DIGEST_BYTES);
    return document_own(root->document, dd_buf_detach(&hex));
}

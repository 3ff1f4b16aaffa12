#include "ddconf/yaml/vault.h"
#include "t/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    dd_auto_free char *text = fuzz_text(data, size);
    struct vault_envelope envelope = {0};
    if (vault_envelope_parse(text, &envelope, &(struct dd_error){0}) == 0)
        REQUIRE(vault_is_sealed(text) && envelope.salt.length && envelope.mac.length == 32 &&
                envelope.ciphertext.length >= 16);
    vault_envelope_free(&envelope);
    return 0;
}

/* SHA-256, as FIPS 180-4 defines it. */
#ifndef ISTI_BASE_SHA256_H
#define ISTI_BASE_SHA256_H

#include "base/internal.h"

typedef struct isti_digest {
    uint8_t bytes[32];
} isti_digest;

/* Room for a digest in hexadecimal, and its terminator. */
#define ISTI_DIGEST_TEXT_BYTES 65

typedef struct isti_sha256 {
    uint32_t state[8];
    uint64_t length;
    uint8_t block[64];
} isti_sha256;

isti_sha256 isti_sha256_begin(void);
void isti_sha256_add(isti_sha256 *hash, const void *bytes, size_t count);
isti_digest isti_sha256_end(isti_sha256 hash);

/* Parts of a key. Each marks its own end, so that two different lists never give the same bytes. */
void isti_sha256_add_number(isti_sha256 *hash, uint64_t number);
void isti_sha256_add_part(isti_sha256 *hash, const void *bytes, size_t count);
void isti_sha256_add_text(isti_sha256 *hash, const char *text);

void isti_digest_print(const isti_digest *digest, char text[ISTI_DIGEST_TEXT_BYTES]);

#endif

/* The expected digests come from Python's hashlib. */
#include "base/sha256.h"
#include "check.h"

static void check_digest(isti_sha256 hash, const char *expected) {
    char text[ISTI_DIGEST_TEXT_BYTES];
    isti_digest digest = isti_sha256_end(hash);
    isti_digest_print(&digest, text);
    CHECK(strcmp(text, expected) == 0);
}

static void a_short_text_has_its_digest(void) {
    isti_sha256 hash = isti_sha256_begin();
    isti_sha256_add(&hash, "abc", 3);
    check_digest(hash, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

static void every_length_has_its_digest_however_it_is_split(void) {
    uint8_t bytes[300] = {0};
    isti_sha256 of_digests = isti_sha256_begin();
    for (size_t length = 0; length < sizeof bytes; length++) {
        isti_sha256 hash = isti_sha256_begin();
        isti_sha256_add(&hash, bytes, length / 3);
        isti_sha256_add(&hash, bytes + length / 3, length - length / 3);
        isti_digest digest = isti_sha256_end(hash);
        isti_sha256_add(&of_digests, &digest, sizeof digest);
        bytes[length] = (uint8_t)(length * 7 % 251);
    }
    check_digest(of_digests, "35c6b5439515e743ab02715b54e01009ca52b6e596d342fd26c560cf4719bffd");
}

int main(void) {
    RUN(a_short_text_has_its_digest);
    RUN(every_length_has_its_digest_however_it_is_split);
    return 0;
}

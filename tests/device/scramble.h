/* Launching the device tests' kernel. */
#ifndef TESTS_DEVICE_SCRAMBLE_H
#define TESTS_DEVICE_SCRAMBLE_H

#include "fixtures.h"
#include "kernels.h"

IST_DECLARE_PROGRAM(device_test_program);

static inline void scramble(uint32_t *values, uint64_t count, uint32_t rounds, ist_stream *stream) {
    ist_kernel *kernel = get_kernel(ist_stream_device(stream), device_test_program(), "scramble");
    scramble_arguments arguments = {values, rounds};
    CHECK_OK(ist_launch(kernel, count, IST_TYPED(scramble_arguments, &arguments), NULL, stream));
}

static inline void write_word(uint32_t *address, uint32_t word, ist_stream *stream) {
    CHECK_OK(isti_raw_copy(&word, sizeof word, stream, address));
}

static inline uint32_t read_word(const uint32_t *address, ist_stream *stream) {
    uint32_t word = 0;
    CHECK_OK(isti_raw_copy(address, sizeof word, stream, &word));
    return word;
}

/* Another user of the driver made the blocks: one of each kind but the host's, of at least two words. */
static inline void check_foreign_blocks(uint32_t *const blocks[], ist_stream *stream) {
    for (ist_memory_kind kind = IST_MEMORY_DEVICE; kind <= IST_MEMORY_MANAGED; kind++) {
        uint32_t *inside = blocks[kind] + 1;
        CHECK(ist_space_of(inside).device == ist_stream_device(stream));
        CHECK_EQUAL(ist_space_of(inside).kind, kind);
        write_word(inside, 2, stream);
        scramble(inside, 1, 1, stream);
        CHECK_EQUAL(read_word(inside, stream), scrambled(2, 1));
    }
}

#endif

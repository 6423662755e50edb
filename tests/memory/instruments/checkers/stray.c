/* stray SPEC FAULT: uses a resource's blocks for a checker to watch. FAULT is none, overrun or after_free.
 * The host touches host memory, and a kernel any other. */
#include "memory/checker.h"
#include "memory/late_kernel.h"
#include "memory/rig.h"

/* A whole number of any cache's granules, so that only a gap keeps an overrun out of the next block. */
#define BYTES ((size_t)1024)

const ist_program *STRAY_PROGRAM(void);

static ist_resource *resource;
static ist_kernel *kernel;

static void touch(uint8_t *start, size_t bytes, ist_stream *stream) {
    if (kernel)
        CHECK_OK(
            ist_launch(kernel, bytes, IST_TYPED(late_arguments, &(late_arguments){start, 1}), NULL, stream));
    for (size_t i = 0; !kernel && i < bytes; i++)
        ((volatile uint8_t *)start)[i] = 1;
}

/* Blocks are freed with their work still queued, and go to another stream in other sizes. */
static void behave(ist_stream *streams[2]) {
    for (size_t round = 0; round < 8; round++) {
        ist_stream *stream = streams[round / 2 % 2];
        size_t bytes = round % 3 == 0 ? 3 * BYTES + round : BYTES - round;
        uint8_t *block = allocate(resource, bytes, stream);
        touch(block, bytes, stream);
        if (round == 5)
            CHECK(holds_only(block, bytes, 1, stream));
        ist_deallocate(resource, block, bytes, stream);
    }
}

static void misbehave(const char *fault, ist_stream *stream) {
    uint8_t *blocks[3];
    for (size_t i = 0; i < 3; i++)
        blocks[i] = allocate(resource, BYTES, stream);
    printf("the blocks have %zu bytes at %p, %p and %p; the fault is on the second\n", BYTES,
           (void *)blocks[0], (void *)blocks[1], (void *)blocks[2]);
    touch(blocks[1], BYTES + (strcmp(fault, "overrun") == 0), stream);
    ist_deallocate(resource, blocks[1], BYTES, stream);
    if (strcmp(fault, "after_free") == 0)
        touch(blocks[1], 1, stream);
    CHECK_OK(ist_stream_wait(stream));
    ist_deallocate(resource, blocks[0], BYTES, stream);
    ist_deallocate(resource, blocks[2], BYTES, stream);
}

static void describe(ist_space space) {
    const char *tool = getenv("NVTX_INJECTION64_PATH");
    isti_checker *checker = isti_checker_create(space);
    printf("%s: %s checker; NVTX_INJECTION64_PATH is %s\n", ist_resource_spec(resource), checker ? "a" : "no",
           tool ? tool : "not set");
    isti_checker_release(checker);
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 3);
    setvbuf(stdout, NULL, _IONBF, 0);
    ist_misuse_set_handler(forbid_misuse, NULL);
    CHECK_OK(ist_resource_parse(arguments[1], &resource));
    ist_space space = ist_resource_space(resource);
    describe(space);
    if (space.kind != IST_MEMORY_HOST)
        kernel = get_kernel(space.device, STRAY_PROGRAM(), "write_late");
    ist_stream *streams[2] = {new_stream(space.device), new_stream(space.device)};
    behave(streams);
    CHECK_OK(ist_resource_trim(resource, 0));
    behave(streams);
    misbehave(arguments[2], streams[0]);
    ist_resource_release(resource);
    ist_stream_release(streams[0]);
    ist_stream_release(streams[1]);
    if (is_emulated(space.device))
        printf("launches: %" PRIu64 "\n", counters_of(space.device).launches);
    puts("finished");
}

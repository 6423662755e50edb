/* A resource of your own, which zeroes each block, and a name for it in specs.  Usage: own_resource [DEVICE]
 */
#include <isthmus/isthmus.h>

#include <stdio.h>
#include <string.h>

#define BYTES 1000

/* The state is just the upstream, which the library keeps alive. */
static ist_status allocate(void *upstream, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    IST_TRY(ist_allocate(upstream, bytes, alignment, stream, out));
    ist_status status = ist_fill(0, bytes, stream, *out);
    if (status != IST_OK)
        ist_deallocate(upstream, *out, bytes, stream);
    return status;
}

static ist_status deallocate(void *upstream, void *block, size_t bytes, ist_stream *stream) {
    return ist_deallocate_upstream(upstream, block, bytes, stream);
}

static ist_status create_zeroed(void *context, ist_resource *const *upstreams, size_t count,
                                ist_resource **out) {
    static const ist_resource_table table = {"zeroed", allocate, deallocate, .is_transparent = true};
    (void)context;
    if (count != 1)
        return ist_fail(IST_INVALID_ARGUMENT, "zeroed takes one resource, not %zu", count);
    return ist_resource_create(&table, upstreams[0], ist_resource_space(upstreams[0]), upstreams, 1, out);
}

/* Reads a new block, and leaves it dirty for the pool to hand out again. */
static ist_status read_new_block(ist_resource *resource, char contents[BYTES]) {
    void *block = NULL;
    IST_TRY(ist_allocate(resource, BYTES, 0, NULL, &block));
    ist_status status = ist_copy(block, BYTES, NULL, contents);
    if (status == IST_OK)
        status = ist_fill(0xff, BYTES, NULL, block);
    ist_deallocate(resource, block, BYTES, NULL);
    return status;
}

int main(int argc, char **argv) {
    char spec[100], contents[BYTES], zeros[BYTES] = {0};
    snprintf(spec, sizeof spec, "limit(zeroed(pool(%s)), max=1MiB)", argc > 1 ? argv[1] : "auto");
    ist_resource *resource = NULL;
    if (ist_spec_define_factory("zeroed", create_zeroed, NULL) != IST_OK ||
        ist_resource_parse(spec, &resource) != IST_OK || read_new_block(resource, contents) != IST_OK ||
        read_new_block(resource, contents) != IST_OK) {
        fprintf(stderr, "own_resource: %s\n", ist_last_error());
        return 1;
    }
    bool is_clean = memcmp(contents, zeros, BYTES) == 0;
    printf("%s: a reused block is %s\n", ist_resource_spec(resource), is_clean ? "zeroed" : "dirty");
    ist_resource_release(resource);
    return !is_clean;
}

#include "data/operations/samples.h"

/* It runs last, since the rig's pools may draw on the default resource. */
static void no_temporary_block_is_left(void) {
    ist_resource *pool = NULL;
    CHECK_OK(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &pool));
    release_pool(pool);
}

int main(int argc, char **argv) {
    start_tests(argc, argv);
    test_elementwise();
    test_reductions();
    test_placement();
    end_tests();
    RUN(no_temporary_block_is_left);
}

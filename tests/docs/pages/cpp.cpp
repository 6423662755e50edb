#include "harness.h"

/* page: * */

IST_ARGUMENTS(saxpy_arguments, (float, a), (IST_CONST_SPAN(float), x), (IST_SPAN(float), y));
#define saxpy_program PAGE_PROGRAM

#ifdef KERNELS
IST_KERNEL(saxpy, saxpy_arguments, arguments, i) {
    ist_item(arguments.y, i) += arguments.a * ist_item(arguments.x, i);
}
#else
static void wrap(std::pmr::memory_resource &source) {
    /* page: std::pmr */
    CHECK(isthmus::block<int>(pool, 3, nullptr).data() != nullptr && pool.measure().reserved_bytes > 0);
}

static ist_status run_page(void) {
    size_t count = 4;
    /* page: C++ */
    CHECK(ist_space_of(values.data()).kind == IST_MEMORY_MANAGED && values[999] == 1);

    /* page: Blocks */
    stream.wait();
    CHECK(pool.measure().live_blocks == 2);

    /* page: Containers and launches */
    CHECK(y.download(stream) == std::vector<float>(count, 4));

    /* page: Placed arrays */
    CHECK(sum_of(energies.part()) == 4);

    wrap(*std::pmr::new_delete_resource());
    return IST_OK;
}
#endif

/* Loading and launching kernels. kernel.h says what each call does. */
#ifndef ISTHMUS_CPP_KERNEL_HPP
#define ISTHMUS_CPP_KERNEL_HPP

#include <isthmus/cpp/view.hpp>
#include <isthmus/kernel.h>

namespace isthmus {

/* The kernel lasts as long as its program, so it needs no owner. */
inline ist_kernel *load_kernel(ist_device *device, const ist_program *program, const char *name) {
    ist_kernel *kernel = nullptr;
    check(ist_kernel_load(device, program, name, &kernel));
    return kernel;
}

template <class Arguments>
void launch(ist_kernel *kernel, uint64_t count, const Arguments &arguments, ist_stream *on = nullptr,
            const ist_launch_options &options = {}) {
    check(ist_launch(kernel, count, type_of<Arguments>(), &arguments, &options, on));
}

template <class Arguments>
void launch_grid(ist_kernel *kernel, const ist_grid &grid, const Arguments &arguments,
                 ist_stream *on = nullptr, const ist_launch_options &options = {}) {
    check(ist_launch_grid(kernel, &grid, type_of<Arguments>(), &arguments, &options, on));
}

} // namespace isthmus

#endif

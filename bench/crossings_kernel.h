#ifndef BENCH_CROSSINGS_KERNEL_H
#define BENCH_CROSSINGS_KERNEL_H

#include <isthmus/mesh_view.h>

#define UNDECIDED_TRIANGLE (-2)

IST_ARGUMENTS(first_arguments, (IST_MESH_VIEW, mesh), (IST_CONST_POINTER(float), starts),
              (IST_CONST_POINTER(float), ends), (IST_POINTER(int32_t), triangles));

#endif

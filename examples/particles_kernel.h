/* What the kernel and the program that launches it share. */
#ifndef PARTICLES_KERNEL_H
#define PARTICLES_KERNEL_H

#include <isthmus/mesh_view.h>

IST_RECORD(history, (double, length_inside), (int32_t, entries), (int32_t, is_undecided));

/* The solid lies within `radius` of the origin. */
IST_ARGUMENTS(fly_arguments, (IST_MESH_VIEW, solid), (double, radius), (double, free_path),
              (IST_SPAN(history), histories));

#endif

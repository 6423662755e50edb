/* Launching the operations' kernels on views that the stream's device can use. */
#ifndef ISTI_DATA_OPERATIONS_LAUNCH_H
#define ISTI_DATA_OPERATIONS_LAUNCH_H

#include <isthmus/kernel.h>
#include <isthmus/part.h>

#include "data/operations/map_kernels.h"

IST_DECLARE_PROGRAM(isti_map_program);
IST_DECLARE_PROGRAM(isti_fold_program);

static inline size_t isti_entry_bytes(const ist_strided_view *view) {
    return view->components * view->item_bytes;
}

static inline bool isti_is_packed(const ist_strided_view *view) {
    return view->count <= 1 || view->stride == (ptrdiff_t)isti_entry_bytes(view);
}

/* The kernels' code for a type, or 0 unless it is a number or bool. */
uint32_t isti_number_type(const ist_type *type);

/* Of a view of numbers. An only component stands for all that are asked for. */
isti_numbers isti_numbers_of(const ist_strided_view *view);

/* The entries in a run on the stream's device. */
uint32_t isti_lanes_on(const ist_stream *stream);

/* Launches `items` that work on about `numbers` numbers in all. */
ist_status isti_launch_runs(const ist_program *program, const char *kernel, uint64_t items, uint64_t numbers,
                            const ist_type *type, const void *arguments, ist_stream *stream);

/* Launches a kernel of isti_map_program for each component of each run. It sets the map's lanes. */
ist_status isti_launch_map(const char *kernel, isti_map map, ist_stream *stream);

/* Makes each component an entry, if the map's numbers all lie side by side. */
void isti_map_flatten(isti_map *map);

/* Copies the entries of views that differ only in their addresses and strides. */
ist_status isti_copy_entries(const ist_strided_view *source, ist_stream *stream, const ist_strided_view *out);

#endif

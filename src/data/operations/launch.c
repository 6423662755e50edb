#include "data/operations/launch.h"

#include "base/checked.h"

/* Fewer take one thread less time than it takes to wake the others. */
#define FEWEST_SHARED_NUMBERS 65536

/* Fewer items would leave most of a GPU's multiprocessors without a block. */
#define FEWEST_ITEMS_IN_FULL_BLOCKS 65536
#define SMALL_BLOCK_SIZE 32

_Static_assert((int)ISTI_INT8 == IST_INT8 && (int)ISTI_FLOAT64 == IST_FLOAT64, "the codes are ist_scalar's");

uint32_t isti_number_type(const ist_type *type) {
    return type->kind == IST_TYPE_NUMBER ? type->scalar : type->kind == IST_TYPE_BOOL ? ISTI_BOOL : 0;
}

static isti_numbers numbers_in_units(const ist_strided_view *view, uint32_t type, size_t unit) {
    return (isti_numbers){view->data, view->stride / (ptrdiff_t)unit, isti_entry_bytes(view) > unit, type,
                          (uint32_t)unit};
}

isti_numbers isti_numbers_of(const ist_strided_view *view) {
    return numbers_in_units(view, isti_number_type(view->item), view->item_bytes);
}

uint32_t isti_lanes_on(const ist_stream *stream) {
    return ist_stream_device(stream) == ist_device_cpu() ? ISTI_CPU_LANES : ISTI_GPU_LANES;
}

ist_status isti_launch_runs(const ist_program *program, const char *kernel, uint64_t items, uint64_t numbers,
                            const ist_type *type, const void *arguments, ist_stream *stream) {
    ist_kernel *loaded = NULL;
    IST_TRY(ist_kernel_load(ist_stream_device(stream), program, kernel, &loaded));
    ist_launch_options options = {.threads = numbers < FEWEST_SHARED_NUMBERS ? 1 : 0,
                                  .block_size = items < FEWEST_ITEMS_IN_FULL_BLOCKS ? SMALL_BLOCK_SIZE : 0};
    return ist_launch(loaded, items, type, arguments, &options, stream);
}

ist_status isti_launch_map(const char *kernel, isti_map map, ist_stream *stream) {
    map.lanes = isti_lanes_on(stream);
    uint64_t runs = isti_divide_up(map.count, map.lanes);
    uint64_t items = map.formula.operation == ISTI_MAGNITUDE ? runs : runs * map.components;
    return isti_launch_runs(isti_map_program(), kernel, items, map.count * map.components,
                            IST_TYPED(isti_map, &map), stream);
}

void isti_map_flatten(isti_map *map) {
    isti_numbers *all[] = {&map->a, &map->b, &map->out};
    for (size_t k = 0; k < ISTI_LENGTH(all); k++)
        if (all[k]->step != (int64_t)map->components || all[k]->component_step != 1)
            return;
    for (size_t k = 0; k < ISTI_LENGTH(all); k++)
        all[k]->step = 1;
    map->count *= map->components;
    map->components = 1;
}

ist_status isti_copy_entries(const ist_strided_view *source, ist_stream *stream,
                             const ist_strided_view *out) {
    size_t bits = (uintptr_t)source->data | (uintptr_t)out->data | (size_t)source->stride |
                  (size_t)out->stride | isti_entry_bytes(out) | sizeof(uint64_t);
    size_t unit = bits & -bits;
    isti_numbers from = numbers_in_units(source, 0, unit);
    isti_map map = {.a = from,
                    .b = from,
                    .out = numbers_in_units(out, 0, unit),
                    .count = out->count,
                    .components = isti_entry_bytes(out) / unit};
    isti_map_flatten(&map);
    return isti_launch_map("map_bits", map, stream);
}

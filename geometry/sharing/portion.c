#include "sharing/portion.h"

#include "base/checked.h"

#include <isthmus/copy.h>

/* Of each array's copy. */
#define MOST_COPIED_BYTES ((size_t)64 << 20)

static ptrdiff_t stride_of(const ist_pipeline_array *array) {
    return array->items.stride ? array->items.stride : (ptrdiff_t)array->item_bytes;
}

static size_t step_of(const ist_pipeline_array *array) {
    ptrdiff_t stride = stride_of(array);
    return stride < 0 ? -(size_t)stride : (size_t)stride;
}

static ist_status prepare_array(const ist_pipeline_array *array, uint64_t *most_items) {
    ist_space space = ist_space_of(array->items.data);
    if (space.kind == IST_MEMORY_DEVICE) {
        /* A copy back would overwrite what lies between the items. */
        if (array->access != IST_READ && step_of(array) != array->item_bytes)
            return ist_fail(
                IST_INVALID_ARGUMENT,
                "several devices can write an output in the memory of %s only if its items are adjacent, "
                "and these have %zu bytes at a stride of %td",
                ist_device_name(space.device), array->item_bytes, stride_of(array));
        *most_items = isti_min(*most_items, isti_max(MOST_COPIED_BYTES / step_of(array), 1));
    }
    return ist_stream_wait(ist_stream_default(space.device));
}

ist_status isti_portions_prepare(const isti_query *whole, uint64_t *most_items) {
    *most_items = UINT64_MAX;
    if (whole->options.stream)
        IST_TRY(ist_stream_wait(whole->options.stream));
    for (int k = 0; k < ISTI_COLUMNS && whole->count; k++)
        if (whole->arrays[k].items.data)
            IST_TRY(prepare_array(&whole->arrays[k], most_items));
    return IST_OK;
}

static ist_status stand_in(const isti_query *query, ist_pipeline_array *array, isti_stand_in *out) {
    size_t span = (query->count - 1) * step_of(array), below = stride_of(array) < 0 ? span : 0;
    *out = (isti_stand_in){(char *)array->items.data - below, .bytes = span + array->item_bytes};
    IST_TRY(ist_allocate(query->placement->resource, out->bytes, 0, NULL, &out->copy));
    array->items.data = (char *)out->copy + below;
    return array->access == IST_READ ? ist_copy(out->original, out->bytes, NULL, out->copy) : IST_OK;
}

ist_status isti_portion_begin(const isti_query *whole, const isti_portion *portion, isti_portion_query *out) {
    *out = (isti_portion_query){*whole};
    isti_query *query = &out->query;
    query->count = portion->count;
    query->placement = NULL;
    query->options.devices = NULL;
    query->options.device = portion->device;
    query->options.stream = NULL;
    query->options.threads = portion->threads;
    query->options.progress = NULL;
    IST_TRY(isti_query_place(query));
    query->options.progress = portion->progress;
    query->options.progress_context = portion->progress_context;
    for (int k = 0; k < ISTI_COLUMNS; k++) {
        ist_pipeline_array *array = &query->arrays[k];
        if (!array->items.data)
            continue;
        array->items.data = (char *)array->items.data + (ptrdiff_t)portion->first * stride_of(array);
        ist_space space = ist_space_of(array->items.data);
        if (space.kind == IST_MEMORY_DEVICE && space.device != portion->device)
            IST_TRY(stand_in(query, array, &out->stand_ins[k]));
    }
    return IST_OK;
}

ist_status isti_portion_end(isti_portion_query *part, ist_status status) {
    for (int k = 0; k < ISTI_COLUMNS; k++) {
        const isti_stand_in *own = &part->stand_ins[k];
        if (!own->copy)
            continue;
        if (status == IST_OK && part->query.arrays[k].access != IST_READ) {
            status = ist_copy(own->copy, own->bytes, NULL, own->original);
            if (status == IST_OK)
                status = ist_stream_wait(ist_stream_default(ist_space_of(own->original).device));
        }
        ist_deallocate(part->query.placement->resource, own->copy, own->bytes, NULL);
    }
    return status;
}

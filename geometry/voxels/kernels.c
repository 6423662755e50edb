/* Tracing, with a thread for each segment. */
#include "tally.h"

IST_KERNEL(count_crossings, isti_trace, trace, item) {
    double start[3], end[3];
    isti_walk walk;
    uint32_t count = 0;
    if (isti_take_segment(&trace, (int64_t)item, start, end) &&
        isti_walk_begin(&trace.grid, isti_whole_box(&trace.grid), start, end, &walk))
        for (; isti_walk_goes_on(&walk); count++)
            isti_walk_step(&walk, &trace.grid);
    trace.sizes[trace.first + item] = count;
}

IST_KERNEL(list_crossings, isti_trace, trace, item) {
    double start[3], end[3];
    isti_walk walk;
    if (!isti_read_segment(&trace, (int64_t)item, start, end) ||
        !isti_walk_begin(&trace.grid, isti_whole_box(&trace.grid), start, end, &walk))
        return;
    for (int64_t k = trace.offsets[trace.first + item]; isti_walk_goes_on(&walk); k++) {
        trace.crossings[k].voxel = isti_walk_voxel(&walk, &trace.grid);
        trace.crossings[k].length = isti_walk_step(&walk, &trace.grid);
    }
}

IST_FN int64_t segment_of(const isti_trace *trace, uint64_t item) {
    uint32_t bits = trace->order ? *trace->bundle_bits : 0;
    uint64_t bundle = item >> bits;
    if (trace->order && bundle < trace->count >> bits)
        item += (trace->order[bundle] - bundle) << bits;
    return (int64_t)item;
}

IST_FN void project(const isti_trace *trace, uint64_t item, isti_tally_mode mode, bool is_double) {
    double start[3], end[3];
    int64_t segment = segment_of(trace, item);
    isti_numbers values = trace->parts[ISTI_TRACE_VALUES];
    isti_tally tally;
    tally.mode = mode;
    tally.turned = trace->turned;
    tally.image = trace->parts[ISTI_TRACE_IMAGE];
    tally.image.is_double = is_double;
    tally.value = mode == ISTI_GATHER ? 0 : isti_number(values, segment, 0);
    if (isti_take_segment(trace, segment, start, end))
        isti_tally_segment(&tally, &trace->grid, isti_whole_box(&trace->grid), start, end);
    if (mode == ISTI_GATHER)
        isti_set_number(values, segment, tally.value);
}

IST_LEAN_KERNEL(project_floats, isti_trace, trace, item) {
    project(&trace, item, ISTI_GATHER, false);
}

IST_KERNEL(project_doubles, isti_trace, trace, item) {
    project(&trace, item, ISTI_GATHER, true);
}

IST_LEAN_KERNEL(back_project_floats, isti_trace, trace, item) {
    project(&trace, item, ISTI_SCATTER_ATOMICALLY, false);
}

IST_KERNEL(back_project_doubles, isti_trace, trace, item) {
    project(&trace, item, ISTI_SCATTER_ATOMICALLY, true);
}

/* Looking at data wherever it lies: printing it, comparing two copies, and checking a struct's layout.
 *
 * The calls take parts: ist_part_of(ist_vector_ref(hits), NULL) for a container, and
 * ist_part_of(ist_span_ref(IST_TYPED(node, pointer), count), NULL) for your own memory in any space. The
 * whole of a table, an image or a state is here its rows, that of a jagged vector its rows of items, that of
 * a fixed vector or a stack the items that it holds, and that of params all their members.
 *
 * They block, and follow the work on `stream`, or for null on the default stream of the data's device. They
 * read through windows of a few MiB, and change nothing: no placed array moves or is refreshed. */
#ifndef ISTHMUS_INSPECT_H
#define ISTHMUS_INSPECT_H

#include <isthmus/kernel.h>
#include <isthmus/part.h>
#include <isthmus/prelude/layout.h>

#include <stdio.h>

/* A pointer into `part` shows as &name[index]. Give the copies of one array the same name. */
typedef struct ist_known_array {
    const char *name;
    ist_part part;
} ist_known_array;

typedef struct ist_print_options {
    bool is_json;
    const char *name; /* of what is printed, which is itself a known array; null is "items" */
    uint64_t first;
    uint64_t count; /* the most items or rows; 0 means all from `first` on */
    const ist_known_array *known;
    size_t known_count;
    /* Whose copy of a placed array or of params to print, even if it is stale. The CPU stands for the host.
     * Null means one that is current, and for params that of their resource. Other data has one copy, and a
     * copy that the data lacks is refused. */
    ist_device *copy;
    uint64_t reserved[8];
} ist_print_options;

/* Prints each item field by field, and flushes the file. After a failure, some of it may be there. */
IST_API ist_status ist_part_print(ist_part part, const ist_print_options *options, ist_stream *stream,
                                  FILE *file);

/* The same into a string of UTF-8, which you release with free(). */
IST_API ist_status ist_part_print_to_string(ist_part part, const ist_print_options *options,
                                            ist_stream *stream, char **out);

typedef struct ist_compare_options {
    const char *name; /* of both parts, which are themselves known arrays; null is "items" */
    const ist_known_array *known;
    size_t known_count;
    /* As `copy` above, for each part. If neither is set and both parts are the same, they are the host's copy
     * and the device's. Two sides that turn out to be the same memory are refused. */
    ist_device *copies[2];
    /* Unless both are 0, floats are equal if |a - b| <= absolute + relative * max(|a|, |b|), or both NaN. */
    double absolute_tolerance, relative_tolerance;
    uint64_t reserved[8];
} ist_compare_options;

/* Each text is cut to fit. If nothing differs, `index` is 0 and only `text` has any. */
typedef struct ist_comparison {
    uint64_t count;           /* items or rows, of the longer part */
    uint64_t differing_count; /* including those that one part lacks, or lost to an overflow */
    uint64_t index;           /* of the first that differs */
    char path[256];           /* of its first value that differs, such as "nodes[12].box.low[1]" */
    char values[2][128];      /* that value in each part, as it is printed */
    char hint[384];           /* the pattern of a common fault, if the data has it; else "" */
    char text[1280];          /* all of that, in one line */
    uint64_t reserved[8];
} ist_comparison;

/* Compares two parts of one type, in any spaces and layouts. A difference is a result, and no failure.
 *
 * Values are equal if their bits are, and padding does not count. Pointers are also equal if they point to
 * the same place in known arrays of one name. But a pointer from device memory into pageable memory equals
 * only another such. */
IST_API ist_status ist_parts_compare(ist_part first, ist_part second, const ist_compare_options *options,
                                     ist_stream *stream, ist_comparison *out);

/* Runs the kernel that IST_LAYOUT_KERNEL(T) added to a module's source, where T is the record's name. It
 * fails with IST_BAD_DATA, naming the first difference, unless the fields, offsets, sizes and alignments on
 * the module's device are those of the descriptor, at every depth. */
IST_API ist_status ist_module_check_layout(ist_module *module, const ist_type *record, ist_stream *stream);

#ifdef __CUDACC__
/* The same in a .cu file of your own that has IST_LAYOUT_KERNEL(T). `stream` is not null, and belongs to the
 * runtime's current device. */
#define ist_cuda_check_layout(T, stream)                                                                     \
    isti_check_layout(IST_TYPE(T), stream, nullptr,                                                          \
                      [](void *, uint64_t *isti_words, uint64_t isti_room, ist_stream *isti_stream) {        \
                          isti_layout_notes isti_notes = {isti_words, isti_room};                            \
                          uint64_t isti_first = 0;                                                           \
                          uint32_t isti_count = 1;                                                           \
                          void *isti_arguments[] = {&isti_notes, &isti_first, &isti_count};                  \
                          return isti_launch_alone(ist_entry_layout_of_##T, isti_arguments, isti_stream);    \
                      })

/* Nothing below is for users. */

extern "C++" template <class Kernel>
ist_status isti_launch_alone(Kernel *kernel, void **arguments, ist_stream *stream) {
    auto handle = static_cast<cudaStream_t>(ist_stream_handle(stream));
    cudaError_t result = cudaLaunchKernel(kernel, 1, 1, arguments, 0, handle);
    return result == cudaSuccess ? IST_OK
                                 : ist_fail(IST_DEVICE_ERROR, "a layout kernel could not be launched: %s",
                                            cudaGetErrorString(result));
}
#endif

/* For the macro above. The function queues one run of a layout kernel, with room for so many words. */
typedef ist_status isti_layout_launcher(void *context, uint64_t *words, uint64_t room, ist_stream *stream);
IST_API ist_status isti_check_layout(const ist_type *record, ist_stream *stream, void *context,
                                     isti_layout_launcher *launch);

/* The programs built into libisthmus, from index 0, and then null. They are for looking at: their names and
 * kernels change between versions. */
IST_API const ist_program *ist_builtin_program(size_t index);

#endif

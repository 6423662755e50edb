#include "data/transpose.h"

#include <isthmus/copy.h>
#include <isthmus/kernel.h>
#include <isthmus/pinned.h>

#include "base/threads.h"
#include "data/column.h"
#include "data/transpose_kernel.h"
#include "transfer/strided.h"

#include <stdlib.h>

/* The records that a host thread converts at a time. They stay in its cache while it visits each column. */
#define HOST_STEP_BYTES (128 << 10)

/* The records that pass through a buffer at a time. */
#define RELAY_BYTES (16 << 20)

IST_DECLARE_PROGRAM(isti_transpose_program);

static uint64_t rows_in(size_t bytes, const isti_transposition *work) {
    return isti_max(bytes / work->row->bytes, 1);
}

/* The offset of the first row to convert, in the column at `*next`, which moves on. */
static size_t place_rows(const isti_transposition *work, const ist_field *field, size_t *next) {
    return isti_column_place(field, work->capacity, next) + work->first * isti_column_width(field);
}

/* On the host */

static void convert_range(void *context, uint64_t begin, uint64_t end) {
    const isti_transposition *work = context;
    const ist_type *row = work->row;
    char *records = work->records + begin * row->bytes;
    if (work->is_to_records && isti_type_traits_of(row)->has_padding)
        memset(records, 0, (end - begin) * row->bytes);
    size_t next = work->offset;
    for (const ist_field *field = row->fields; field < row->fields + row->field_count; field++) {
        size_t width = isti_column_width(field);
        char *cells = work->storage->data + place_rows(work, field, &next) + begin * width;
        ist_strided column = {cells, (ptrdiff_t)width},
                    fields = {records + field->offset, (ptrdiff_t)row->bytes};
        if (work->is_to_records)
            isti_strided_copy(column, end - begin, width, fields);
        else
            isti_strided_copy(fields, end - begin, width, column);
    }
}

static ist_status convert_on_host(isti_transposition work, ist_stream *stream) {
    (void)stream;
    isti_parallel_for(work.count, rows_in(HOST_STEP_BYTES, &work), 0, convert_range, &work);
    return IST_OK;
}

/* On a device */

static isti_strip strip_of(char *data, size_t pitch, size_t place, size_t bytes) {
    size_t unit = ((uintptr_t)data | pitch | place | bytes) % sizeof(uint32_t) ? 1 : sizeof(uint32_t);
    return (isti_strip){.data = data,
                        .pitch = (uint32_t)(pitch / unit),
                        .inverse = (uint32_t)isti_divide_up(UINT64_C(1) << ISTI_INVERSE_SHIFT, bytes / unit),
                        .place = (uint16_t)(place / unit),
                        .length = (uint16_t)(bytes / unit),
                        .is_of_words = unit > 1};
}

/* Fills in the window that begins at a byte of the record, and gives its end. */
static size_t frame(const isti_transposition *work, char *block, size_t begin, isti_window *out) {
    const ist_type *row = work->row;
    size_t end = isti_min(begin + ISTI_WINDOW_BYTES, row->bytes), next = work->offset, covered = 0;
    *out = (isti_window){.row_count = (uint32_t)work->count};
    for (const ist_field *field = row->fields; field < row->fields + row->field_count; field++) {
        size_t width = isti_column_width(field), offset = place_rows(work, field, &next);
        size_t from = isti_max(field->offset, begin), to = isti_min(field->offset + width, end);
        if (from >= to)
            continue;
        if (out->column_count == ISTI_WINDOW_COLUMNS) {
            end = from;
            break;
        }
        out->columns[out->column_count++] =
            strip_of(block + offset + (from - field->offset), width, from - begin, to - from);
        covered += to - from;
    }
    out->records = strip_of(work->records + begin, row->bytes, 0, end - begin);
    out->has_gaps = covered < end - begin;
    out->tile_pitch = (uint32_t)isti_divide_up(end - begin, sizeof(uint32_t)) | 1;
    out->tile_rows = ISTI_TILE_WORDS / out->tile_pitch / ISTI_TILE_ROW_STEP * ISTI_TILE_ROW_STEP;
    return end;
}

static ist_status convert_on_device(isti_transposition work, ist_stream *stream) {
    ist_device *device = ist_stream_device(stream);
    ist_kernel *kernel = NULL;
    void *block = NULL, *records = NULL;
    IST_TRY(ist_kernel_load(device, isti_transpose_program(),
                            work.is_to_records ? "to_records" : "to_columns", &kernel));
    IST_TRY(ist_device_address(device, work.storage->data, &block));
    IST_TRY(ist_device_address(device, work.records, &records));
    work.records = records;
    for (size_t begin = 0; begin < work.row->bytes;) {
        isti_window window;
        begin = frame(&work, block, begin, &window);
        ist_grid grid = {.blocks = {isti_divide_up(work.count, window.tile_rows), 1, 1},
                         .block_size = {ISTI_TILE_THREADS, 1, 1}};
        IST_TRY(ist_launch_grid(kernel, &grid, IST_TYPED(isti_window, &window), NULL, stream));
    }
    return IST_OK;
}

/* Records that are out of reach */

typedef ist_status converter(isti_transposition work, ist_stream *stream);

static size_t relay_bytes_of(const isti_transposition *work) {
    return isti_min(work->count, rows_in(RELAY_BYTES, work)) * work->row->bytes;
}

static ist_status relay(const isti_transposition *work, converter *convert, char *buffer,
                        ist_stream *stream) {
    isti_transposition part = *work;
    part.records = buffer;
    for (uint64_t done = 0; done < work->count; done += part.count) {
        part.first = work->first + done;
        part.count = isti_min(work->count - done, rows_in(RELAY_BYTES, work));
        char *records = work->records + done * work->row->bytes;
        size_t bytes = part.count * work->row->bytes;
        if (!work->is_to_records)
            IST_TRY(ist_copy(records, bytes, stream, buffer));
        IST_TRY(convert(part, stream));
        if (work->is_to_records)
            IST_TRY(ist_copy(buffer, bytes, stream, records));
    }
    return IST_OK;
}

static ist_status relay_through_host(const isti_transposition *work, ist_stream *stream) {
    char *buffer = isti_new(relay_bytes_of(work), 1, "converting a table's rows");
    ist_status status = buffer ? relay(work, convert_on_host, buffer, stream) : IST_OUT_OF_MEMORY;
    free(buffer);
    return status;
}

static ist_status relay_through_device(const isti_transposition *work, ist_stream *stream) {
    isti_storage buffer;
    IST_TRY(isti_storage_allocate_on(ist_stream_device(stream), relay_bytes_of(work), stream, &buffer));
    ist_status status = relay(work, convert_on_device, buffer.data, stream);
    isti_storage_release(&buffer, stream);
    return status;
}

/* Under coarse-grained SVM, only copies reach pinned memory. */
static bool is_out_of_kernels_reach(ist_space space, const void *block) {
    void *address = NULL;
    return space.kind == IST_MEMORY_PINNED &&
           ist_device_address(space.device, block, &address) == IST_UNAVAILABLE;
}

ist_status isti_transpose(isti_transposition work, ist_stream *stream) {
    ist_space own = work.storage->space, other = work.space;
    if (work.count == 0)
        return IST_OK;
    if (own.kind == IST_MEMORY_HOST)
        return other.kind == IST_MEMORY_HOST ? convert_on_host(work, stream)
                                             : relay_through_host(&work, stream);
    if (own.kind == IST_MEMORY_PINNED && other.kind == IST_MEMORY_HOST) {
        IST_TRY(ist_stream_wait(stream));
        return convert_on_host(work, stream);
    }
    if (is_out_of_kernels_reach(own, work.storage->data)) {
        IST_TRY(ist_stream_wait(stream));
        return relay_through_host(&work, stream);
    }
    ist_stream *on = NULL;
    IST_TRY(isti_stream_enter(own.device, stream, &on));
    ist_status status = other.device == own.device && !is_out_of_kernels_reach(other, work.records)
                            ? convert_on_device(work, on)
                            : relay_through_device(&work, on);
    return isti_storage_leave(work.storage, status, stream, on);
}

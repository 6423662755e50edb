#include "data/rows.h"

#include <isthmus/copy.h>
#include <isthmus/graph.h>
#include <isthmus/kernel.h>
#include <isthmus/pinned.h>

#include "base/checked.h"
#include "base/failure.h"
#include "data/rows_kernels.h"
#include "device/raw.h"
#include "record/type.h"

#include <inttypes.h>

/* More than any memory holds, and few enough that no size in bytes wraps. */
#define MOST_ROWS (UINT64_C(1) << 56)

IST_DECLARE_PROGRAM(isti_rows_program);

ist_rows ist_rows_even(uint64_t size, uint64_t count) {
    return (ist_rows){ISTI_ROWS_EVEN, count, size};
}

ist_rows ist_rows_of_sizes(const ist_type *integer, const void *sizes, uint64_t count) {
    return (ist_rows){ISTI_ROWS_SIZES, count, 0, integer, sizes};
}

ist_rows ist_rows_of_offsets(const ist_type *integer, const void *offsets, uint64_t count) {
    return (ist_rows){ISTI_ROWS_OFFSETS, count, 0, integer, offsets};
}

ist_rows isti_rows_needed(const ist_tally *tallies, uint64_t count) {
    return (ist_rows){ISTI_ROWS_NEEDED, count, 0, IST_TYPE(uint64_t), tallies};
}

ist_rows isti_rows_granted(const ist_tally *tallies, uint64_t count) {
    return (ist_rows){ISTI_ROWS_GRANTED, count, 0, IST_TYPE(uint64_t), tallies};
}

/* From one row's value to the next one's. */
static size_t stride_of(ist_rows rows) {
    return rows.form >= ISTI_ROWS_NEEDED ? sizeof(ist_tally) : rows.integer->bytes;
}

ist_status isti_rows_find(ist_rows rows, ist_space home, ist_space *out) {
    const char *noun = rows.form == ISTI_ROWS_OFFSETS ? "offsets" : "sizes";
    *out = home;
    if (rows.form > ISTI_ROWS_GRANTED)
        return ist_fail(IST_INVALID_ARGUMENT, "the rows are not set, or their jagged vector is null");
    if (rows.count > MOST_ROWS)
        return ist_fail(IST_OUT_OF_MEMORY, "no address space has room for %" PRIu64 " rows", rows.count);
    if (rows.form == ISTI_ROWS_EVEN)
        return IST_OK;
    if (!rows.integer)
        return ist_fail(IST_INVALID_ARGUMENT, "the type of the rows' %s is null", noun);
    IST_TRY(isti_type_intern(rows.integer, &rows.integer));
    if (rows.integer->kind != IST_TYPE_NUMBER || rows.integer->scalar < IST_INT32 ||
        rows.integer->scalar > IST_UINT64)
        return ist_fail(IST_INVALID_ARGUMENT, "the rows' %s must be integers of 32 or 64 bits, not %s", noun,
                        isti_title_of(rows.integer).text);
    if (rows.count == 0)
        return IST_OK;
    if (!rows.values || isti_padding((uintptr_t)rows.values, rows.integer->bytes))
        return ist_fail(IST_INVALID_ARGUMENT, "the %s of %" PRIu64 " rows cannot lie at %p", noun, rows.count,
                        rows.values);
    size_t bytes = (rows.count + (rows.form == ISTI_ROWS_OFFSETS)) * stride_of(rows);
    return isti_raw_check_range(rows.values, bytes, "array of rows", out);
}

static isti_sizes sizes_of(ist_rows rows) {
    ist_scalar scalar = rows.form == ISTI_ROWS_EVEN ? IST_UINT64 : rows.integer->scalar;
    return (isti_sizes){rows.values,
                        rows.count,
                        rows.each,
                        (uint32_t)rows.form,
                        .is_wide = scalar >= IST_INT64,
                        .is_signed = scalar == IST_INT32};
}

static ist_status launch(const char *name, uint64_t count, const ist_type *type, const void *arguments,
                         ist_stream *stream) {
    ist_kernel *kernel = NULL;
    IST_TRY(ist_kernel_load(stream->device, isti_rows_program(), name, &kernel));
    return ist_launch(kernel, count, type, arguments, NULL, stream);
}

static ist_status allocate_words(uint64_t count, ist_stream *stream, isti_storage *out) {
    return isti_storage_allocate_on(stream->device, count * sizeof(uint64_t), stream, out);
}

/* Sums */

static uint64_t chunks_of(uint64_t count) {
    return isti_max(isti_divide_up(count, ISTI_ROWS_CHUNK), 1);
}

static uint64_t spare_words_for(uint64_t count) {
    uint64_t chunks = chunks_of(count);
    return chunks == 1 ? 0 : chunks + 1 + spare_words_for(chunks);
}

/* The chunks' sums become their offsets in the same way. */
static ist_status queue_offsets(isti_sum_arguments a, uint64_t *spare, ist_stream *stream) {
    uint64_t chunks = chunks_of(a.sizes.count);
    if (chunks > 1) {
        a.chunks = spare;
        isti_sizes sums = sizes_of(ist_rows_of_sizes(IST_TYPED(uint64_t, spare), chunks));
        IST_TRY(launch("sum_chunks", chunks, IST_TYPED(isti_sum_arguments, &a), stream));
        IST_TRY(queue_offsets((isti_sum_arguments){sums, NULL, spare, a.fault}, spare + chunks + 1, stream));
    }
    return launch("write_offsets", chunks, IST_TYPED(isti_sum_arguments, &a), stream);
}

static ist_status refuse_row(ist_rows rows, uint64_t row, ist_stream *stream) {
    union {
        uint64_t wide[2];
        uint32_t narrow[2];
    } copy = {{rows.each}};
    isti_sizes values = sizes_of(rows);
    values.values = &copy;
    if (rows.form != ISTI_ROWS_EVEN)
        IST_TRY(ist_copy((const char *)rows.values + row * stride_of(rows),
                         stride_of(rows) * (rows.form == ISTI_ROWS_OFFSETS ? 2 : 1), stream, &copy));
    int64_t first = (int64_t)isti_integer_at(values, 0), second = (int64_t)isti_integer_at(values, 1);
    if (rows.form == ISTI_ROWS_GRANTED)
        return ist_fail(IST_OVER_LIMIT,
                        "the jagged vector overflowed: row %" PRIu64 " needed room for %" PRId64 " items",
                        row, first);
    if (rows.form == ISTI_ROWS_OFFSETS)
        return ist_fail(IST_BAD_DATA,
                        "offsets begin with 0 and never fall, but row %" PRIu64 " runs from %" PRId64
                        " to %" PRId64,
                        row, first, second);
    return ist_fail(IST_BAD_DATA, "row %" PRIu64 " cannot have %" PRId64 " items", row, first);
}

/* The fault follows the last offset, so that one copy brings both. */
static ist_status sum_into(ist_rows rows, const isti_storage *scratch, ist_stream *stream, uint64_t *total) {
    uint64_t *offsets = (uint64_t *)scratch->data, *fault = offsets + rows.count + 1;
    struct {
        uint64_t total, fault;
    } found = {0};
    IST_TRY(ist_fill(0, sizeof *fault, stream, fault));
    IST_TRY(queue_offsets((isti_sum_arguments){sizes_of(rows), NULL, offsets, fault}, fault + 1, stream));
    IST_TRY(ist_copy(offsets + rows.count, sizeof found, stream, &found));
    *total = found.total;
    return found.fault ? refuse_row(rows, ~found.fault, stream) : IST_OK;
}

ist_status isti_rows_sum(ist_rows rows, ist_space space, ist_stream *stream, isti_storage *offsets,
                         uint64_t *total) {
    /* Kernels must not get into a graph when the read of their sum cannot. */
    bool waits = space.kind == IST_MEMORY_DEVICE
                     ? stream->device != space.device || ist_stream_is_capturing(stream)
                     : space.kind != IST_MEMORY_HOST;
    if (waits)
        IST_TRY(ist_stream_wait(stream));
    stream = isti_stream_on(space.kind == IST_MEMORY_DEVICE ? space.device : ist_device_cpu(), stream);
    IST_TRY(allocate_words(rows.count + 2 + spare_words_for(rows.count), stream, offsets));
    ist_status status = sum_into(rows, offsets, stream, total);
    if (status != IST_OK) {
        isti_failure failure = {0};
        isti_failure_keep(&failure, status);
        ist_stream_wait(stream); /* kernels may still read the caller's values */
        isti_storage_release(offsets, stream);
        return isti_failure_raise(&failure);
    }
    return IST_OK;
}

ist_status isti_rows_list(ist_rows rows, const isti_storage *storage, ist_stream *stream, int64_t *sizes) {
    if (rows.count == 0)
        return IST_OK;
    ist_stream *own = NULL;
    IST_TRY(isti_stream_enter(storage->space.device, stream, &own));
    own = isti_stream_on(storage->space.device, own);
    void *values = NULL;
    isti_storage scratch;
    IST_TRY(ist_device_address(own->device, rows.values, &values));
    IST_TRY(allocate_words(rows.count, own, &scratch));
    rows.values = values;
    isti_sum_arguments a = {sizes_of(rows), .out = (uint64_t *)scratch.data};
    ist_status status = launch("list_sizes", rows.count, IST_TYPED(isti_sum_arguments, &a), own);
    if (status == IST_OK)
        status = isti_storage_mark_or_wait(storage, own);
    if (status == IST_OK)
        status = isti_storage_read(&scratch, 0, rows.count * sizeof *sizes, stream, sizes);
    isti_storage_release(&scratch, own);
    return status;
}

ist_status isti_rows_pack(isti_any_jagged from, isti_any_jagged to, size_t item_bytes, uint64_t count,
                          ist_stream *stream) {
    isti_pack_arguments a = {from, to, item_bytes};
    return launch("pack_items", count, IST_TYPED(isti_pack_arguments, &a), stream);
}

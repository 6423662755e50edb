#include "intake/rows.h"

#include "base/checked.h"
#include "base/float_mode.h"
#include "base/large.h"
#include "base/threads.h"
#include "triples.h"

#include <isthmus/copy.h>
#include <isthmus/internal/array_ends.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char *const names[ISTI_KINDS_OF_ROWS] = {[ISTI_ROWS_OF_SURFACES] = "of_triangle",
                                                      [ISTI_ROWS_OF_VERTICES] = "vertices",
                                                      [ISTI_ROWS_OF_TRIANGLES] = "triangles"};

static size_t step_of(ist_triples rows) {
    return rows.stride < 0 ? -(size_t)rows.stride : (size_t)rows.stride;
}

/* The rows, of which there are some, lie in so many bytes from the lowest. */
static size_t span_of(const isti_rows *rows) {
    return (rows->given.count - 1) * step_of(rows->given) +
           isti_rows_width(rows) * ist_scalar_bytes(rows->given.type);
}

static const char *lowest_row(ist_triples rows) {
    return isti_triples_row(rows, rows.stride < 0 ? rows.count - 1 : 0);
}

ist_status isti_rows_locate(isti_rows *rows) {
    const ist_triples given = rows->given;
    rows->space = (ist_space){ist_device_cpu(), IST_MEMORY_HOST};
    if (given.count == 0)
        return IST_OK;
    size_t reach = 0;
    if (!isti_multiply(given.count - 1, step_of(given), &reach) || reach > PTRDIFF_MAX / 2 ||
        (given.stride < 0 && reach >= (uintptr_t)given.data))
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: %" PRIu64 " rows at a stride of %td from %p pass the end of memory",
                        names[rows->kind], given.count, given.stride, given.data);
    isti_array_ends ends;
    ist_status status = isti_array_find_ends(lowest_row(given), span_of(rows), given.count, "rows", &ends);
    if (status != IST_OK)
        return ist_fail(status, "%s: %s", names[rows->kind], ist_last_error());
    rows->space = ends.low;
    return IST_OK;
}

/* Every index that could be in range is exact as a double. */
static inline double number_at(const void *row, ist_scalar type, int column) {
    switch (type) {
    case IST_INT8:
        return ((const int8_t *)row)[column];
    case IST_UINT8:
        return ((const uint8_t *)row)[column];
    case IST_INT16:
        return ((const int16_t *)row)[column];
    case IST_UINT16:
        return ((const uint16_t *)row)[column];
    case IST_INT32:
        return ((const int32_t *)row)[column];
    case IST_UINT32:
        return ((const uint32_t *)row)[column];
    case IST_INT64:
        return (double)((const int64_t *)row)[column];
    case IST_UINT64:
        return (double)((const uint64_t *)row)[column];
    case IST_FLOAT32:
        return ((const float *)row)[column];
    default:
        return ((const double *)row)[column];
    }
}

/* These take rows that the host can read, of which the first has the index `first` in the whole. */

static ist_status copy_vertices(ist_triples vertices, uint64_t first, double (*copy)[3]) {
    for (uint64_t i = 0; i < vertices.count; i++)
        for (int axis = 0; axis < 3; axis++) {
            double coordinate = number_at(isti_triples_row(vertices, i), vertices.type, axis);
            if (!isfinite(coordinate))
                return ist_fail(IST_BAD_DATA, "vertex %" PRIu64 " is not finite: its %c is %g", first + i,
                                "xyz"[axis], coordinate);
            copy[i][axis] = coordinate;
        }
    return IST_OK;
}

static ist_status copy_triangles(ist_triples triangles, uint64_t first, uint64_t bound, uint32_t (*copy)[3]) {
    for (uint64_t i = 0; i < triangles.count; i++)
        for (int corner = 0; corner < 3; corner++) {
            double index = number_at(isti_triples_row(triangles, i), triangles.type, corner);
            if (index < 0 || index >= (double)bound)
                return ist_fail(IST_BAD_DATA,
                                "triangle %" PRIu64 " uses vertex %.0f, but there are %" PRIu64 " vertices",
                                first + i, index, bound);
            copy[i][corner] = (uint32_t)index;
        }
    return IST_OK;
}

static ist_status copy_surfaces(ist_triples surfaces, uint64_t first, uint64_t bound, uint32_t *copy) {
    for (uint64_t i = 0; i < surfaces.count; i++) {
        copy[i] = ((const uint32_t *)surfaces.data)[i];
        if (copy[i] >= bound)
            return ist_fail(IST_BAD_DATA,
                            "triangle %" PRIu64 " is of surface %u, but there are %" PRIu64 " surfaces",
                            first + i, copy[i], bound);
    }
    return IST_OK;
}

typedef struct copying {
    const isti_rows *rows;
    uint64_t first;
    size_t row_bytes;
    char *copy;
    _Atomic bool has_failed;
} copying;

static ist_status copy_range(const copying *job, uint64_t begin, uint64_t end) {
    const isti_rows *rows = job->rows;
    ist_triples some = isti_triples_slice(rows->given, begin, end - begin);
    uint64_t first = job->first + begin;
    void *copy = job->copy + begin * job->row_bytes;
    return rows->kind == ISTI_ROWS_OF_VERTICES    ? copy_vertices(some, first, copy)
           : rows->kind == ISTI_ROWS_OF_TRIANGLES ? copy_triangles(some, first, rows->bound, copy)
                                                  : copy_surfaces(some, first, rows->bound, copy);
}

static void try_range(void *context, uint64_t begin, uint64_t end) {
    copying *job = context;
    if (!job->has_failed && copy_range(job, begin, end) != IST_OK)
        job->has_failed = true;
}

/* After a failure this thread goes through all rows, so that its message names the first bad one. */
static ist_status copy_readable(const isti_rows *rows, uint64_t first, uint32_t threads, void **out) {
    const uint64_t rows_per_task = 1 << 15;
    size_t number_bytes = rows->kind == ISTI_ROWS_OF_VERTICES ? sizeof(double) : sizeof(uint32_t);
    size_t row_bytes = isti_rows_width(rows) * number_bytes;
    const char *what = rows->kind == ISTI_ROWS_OF_VERTICES ? "a mesh's vertices" : "a mesh's triangles";
    void *copy = isti_new_large(rows->given.count, row_bytes, what, threads, NULL);
    if (!copy)
        return IST_OUT_OF_MEMORY;
    copying job = {rows, first, row_bytes, copy};
    isti_parallel_for(rows->given.count, rows_per_task, threads, try_range, &job);
    isti_float_mode previous = isti_float_mode_reset();
    ist_status status = job.has_failed ? copy_range(&job, 0, rows->given.count) : IST_OK;
    isti_float_mode_restore(previous);
    if (status == IST_OK)
        *out = copy;
    else
        free(copy);
    return status;
}

static ist_status copy_rows(isti_rows rows, uint64_t first, ist_stream *stream, uint32_t threads,
                            void **out) {
    if (!stream || ist_stream_device(stream) != rows.space.device)
        stream = ist_stream_default(rows.space.device);
    if (rows.space.kind != IST_MEMORY_DEVICE) {
        IST_TRY(ist_stream_wait(stream));
        return copy_readable(&rows, first, threads, out);
    }
    const char *lowest = lowest_row(rows.given);
    char *download = isti_new(span_of(&rows), 1, "a mesh's array from a device");
    if (!download)
        return IST_OUT_OF_MEMORY;
    ist_status status = ist_copy(lowest, span_of(&rows), stream, download);
    rows.given.data = download + ((const char *)rows.given.data - lowest);
    if (status == IST_OK)
        status = copy_readable(&rows, first, threads, out);
    free(download);
    return status;
}

ist_status isti_rows_copy(const isti_rows *rows, ist_stream *stream, uint32_t threads, void **out) {
    return copy_rows(*rows, 0, stream, threads, out);
}

ist_status isti_rows_refuse(const isti_rows *rows, uint64_t row, ist_stream *stream) {
    isti_rows one = *rows;
    one.given = isti_triples_slice(rows->given, row, 1);
    void *copy = NULL;
    IST_TRY(copy_rows(one, row, stream, 1, &copy));
    free(copy);
    return ist_fail(IST_BAD_DATA, "%s: row %" PRIu64 " changed while the mesh was created", names[rows->kind],
                    row);
}

#include "rsi/raw_input.h"

#include <inttypes.h>

enum {
    ROW_BYTES = 12
};

static ist_status check_whole_rows(const isti_input *input, uint64_t bytes) {
    if (bytes % ROW_BYTES == 0)
        return IST_OK;
    return ist_fail(
        IST_BAD_DATA,
        "%s: its %" PRIu64
        " bytes are no multiple of %d, so it is cut off or is not raw rows of three 32-bit numbers",
        input->name, bytes, ROW_BYTES);
}

ist_status isti_raw_open(const char *path, isti_input *input) {
    IST_TRY(isti_input_open(path, input));
    return input->size == ISTI_UNKNOWN_SIZE ? IST_OK : check_whole_rows(input, input->size);
}

uint64_t isti_raw_count(const isti_input *input) {
    return input->size == ISTI_UNKNOWN_SIZE ? ISTI_UNKNOWN_SIZE : input->size / ROW_BYTES;
}

/* Only whole rows are ever taken from the input's buffer, so each begins aligned. */
ist_status isti_raw_read(isti_input *input, ist_scalar type, uint64_t most, ist_triples *rows) {
    isti_span bytes = {0};
    IST_TRY(isti_input_peek(input, most * ROW_BYTES, &bytes));
    IST_TRY(isti_input_take(input, bytes.length, "a row", &bytes.text));
    *rows = (ist_triples){bytes.text, type, bytes.length / ROW_BYTES};
    return check_whole_rows(input, input->byte + bytes.length);
}

static ist_status read_all(const char *path, ist_scalar type, uint64_t limit, isti_input *input,
                           ist_triples *rows) {
    IST_TRY(isti_raw_open(path, input));
    uint64_t count = isti_raw_count(input);
    if (count != ISTI_UNKNOWN_SIZE && count > limit)
        return ist_fail(IST_OVER_LIMIT, "%s: its %" PRIu64 " rows pass a mesh's limit of %" PRIu64, path,
                        count, limit);
    return isti_raw_read(input, type, limit + 1, rows);
}

/* NumPy's default type would pass for twice as many triangles, which nearly all repeat vertex 0. */
static ist_status refuse_wide_indices(const char *path, ist_triples corners) {
    const int32_t *words = corners.data;
    uint64_t zeros = 0, count = 3 * corners.count;
    for (uint64_t i = 1; i < count; i += 2)
        zeros += words[i] == 0;
    if (count < 6 || 2 * zeros != count)
        return IST_OK;
    return ist_fail(IST_BAD_DATA, "%s: every second index is 0, so the file holds int64; it must hold int32",
                    path);
}

ist_status isti_raw_load_mesh(const char *vertices, const char *triangles, const ist_mesh_options *options,
                              ist_mesh **out) {
    isti_input of_points = {.descriptor = -1}, of_corners = {.descriptor = -1};
    ist_triples points = {0}, corners = {0};
    ist_status status = read_all(vertices, IST_FLOAT32, IST_MESH_MAX_VERTICES, &of_points, &points);
    if (status == IST_OK)
        status = read_all(triangles, IST_INT32, IST_MESH_MAX_TRIANGLES, &of_corners, &corners);
    if (status == IST_OK)
        status = refuse_wide_indices(triangles, corners);
    if (status == IST_OK && (status = ist_mesh_create(points, corners, options, out)) != IST_OK)
        ist_fail(status, "%s and %s: %s", vertices, triangles, ist_last_error());
    isti_input_close(&of_points);
    isti_input_close(&of_corners);
    return status;
}

#include "base/checked.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "formats/format.h"
#include "formats/join.h"
#include "formats/words.h"
#include "mesh.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

static const isti_mesh_format *const formats[] = {&isti_ply_format, &isti_off_format,   &isti_stl_format,
                                                  &isti_obj_format, &isti_tsurf_format, &isti_dxf_format};

ist_status isti_check_end(isti_input *input, bool is_binary) {
    const size_t most_padding = 8;
    isti_span rest = {0};
    if (is_binary) {
        const char *place = NULL;
        IST_TRY(isti_input_take(input, 0, "its end", &place));
        IST_TRY(isti_input_peek(input, most_padding + 1, &rest));
        if (rest.length <= most_padding && !isti_has_words(rest))
            return IST_OK;
    } else {
        IST_TRY(isti_line_of_words(input, true, &rest));
        if (!rest.text)
            return IST_OK;
    }
    return isti_input_fail(input, "the file holds more than its header promises");
}

/* Contents count for more than the name, since files get renamed. */
static const isti_mesh_format *choose_format(const char *path, isti_span start) {
    const isti_mesh_format *named = NULL, *recognized = NULL;
    for (size_t i = 0; i < ISTI_LENGTH(formats); i++) {
        bool is_named = isti_has_extension(path, formats[i]->extension);
        if (is_named)
            named = formats[i];
        if ((!recognized || is_named) && formats[i]->recognize(start))
            recognized = formats[i];
    }
    return recognized ? recognized : named;
}

static ist_status read_piped_stl(isti_input *input, isti_mesh_builder *builder) {
    ist_status status = isti_stl_format.read(input, builder);
    if (status != IST_BAD_DATA)
        return status;
    return ist_fail(status, "%s (it is no OBJ, PLY, OFF, TSurf or DXF, so it was read as a binary STL)",
                    ist_last_error());
}

/* A pipe has no size to give a binary STL away, but no other format is binary and has no signature. */
static const isti_mesh_format piped_stl = {.read = read_piped_stl};

/* The format is null if nothing tells. */
static ist_status find_format(isti_input *input, const isti_mesh_format **format) {
    isti_span start = {0};
    IST_TRY(isti_input_peek(input, ISTI_START_BYTES, &start));
    *format = &isti_stl_format;
    /* A binary DXF that is cut off after 84 bytes may end as an STL of no triangles does. */
    if (isti_is_binary_stl(start, input->size) && !isti_dxf_format.recognize(start))
        return IST_OK;
    IST_TRY(isti_input_begin_text(input));
    IST_TRY(isti_input_peek(input, ISTI_START_BYTES, &start));
    *format = choose_format(input->name, start);
    if (!*format && input->size == ISTI_UNKNOWN_SIZE && memchr(start.text, '\0', start.length))
        *format = &piped_stl;
    return IST_OK;
}

static ist_status read_mesh(isti_input *input, isti_mesh_builder *builder) {
    const isti_mesh_format *format = NULL;
    IST_TRY(find_format(input, &format));
    if (!format)
        return isti_input_fail(
            input, "this is not an OBJ, STL, PLY, OFF, TSurf or DXF mesh, by its name or its contents");
    IST_TRY(format->read(input, builder));
    return isti_builder_finish(builder);
}

/* The progress of all the files as one. */
typedef struct tally {
    const ist_mesh_load_options *options;
    uint64_t before, done, total;
} tally;

static bool report_progress(void *context, uint64_t done, uint64_t total_of_file) {
    (void)total_of_file;
    tally *bytes = context;
    bytes->done = bytes->before + done;
    uint64_t total = bytes->total ? isti_max(bytes->total, bytes->done) : 0;
    return bytes->options->progress(bytes->options->progress_context, bytes->done, total);
}

/* It is 0 if a file has no size. */
static uint64_t total_bytes(const char *const *paths, size_t count) {
    uint64_t total = 0;
    for (size_t k = 0; k < count; k++) {
        struct stat file;
        if (stat(paths[k], &file) != 0 || !S_ISREG(file.st_mode))
            return 0;
        total += (uint64_t)file.st_size;
    }
    return total;
}

static ist_status read_file(const char *path, tally *bytes, isti_mesh_builder *builder) {
    isti_input input;
    ist_status status = isti_input_open(path, &input);
    input.progress = bytes->options->progress ? report_progress : NULL;
    input.progress_context = bytes;
    bytes->before = bytes->done;
    *builder = (isti_mesh_builder){&input, bytes->options};
    if (status == IST_OK)
        status = read_mesh(&input, builder);
    builder->input = NULL;
    isti_input_close(&input);
    return status;
}

static ist_status add_to_total(const char *path, uint64_t count, uint64_t limit, const char *things,
                               uint64_t *total) {
    *total += count;
    if (*total > limit)
        return ist_fail(IST_OVER_LIMIT, "%s: with this file the mesh passes the limit of %" PRIu64 " %s",
                        path, limit, things);
    return IST_OK;
}

static ist_status load_files(const char *const *paths, size_t count, const ist_mesh_load_options *options,
                             isti_mesh_builder *files, ist_mesh **out) {
    tally bytes = {options, .total = options->progress ? total_bytes(paths, count) : 0};
    uint64_t vertices = 0, triangles = 0, surfaces = 0;
    for (size_t k = 0; k < count; k++) {
        IST_TRY(read_file(paths[k], &bytes, &files[k]));
        IST_TRY(
            add_to_total(paths[k], files[k].vertices.count, IST_MESH_MAX_VERTICES, "vertices", &vertices));
        IST_TRY(add_to_total(paths[k], files[k].triangles.count, IST_MESH_MAX_TRIANGLES, "triangles",
                             &triangles));
        IST_TRY(add_to_total(paths[k], isti_name_count(&files[k].surfaces), IST_MESH_MAX_SURFACES, "surfaces",
                             &surfaces));
    }
    return isti_join_files(files, paths, count, out);
}

static ist_status check_request(const char *const *paths, size_t count,
                                const ist_mesh_load_options *options) {
    if (count == 0)
        return ist_fail(IST_INVALID_ARGUMENT, "a mesh needs at least one file");
    for (size_t k = 0; k < count; k++)
        if (!paths[k])
            return ist_fail(IST_INVALID_ARGUMENT, "the path of mesh file %zu is null", k);
    if ((unsigned)options->surfaces_by > IST_SURFACES_BY_FILE)
        return ist_fail(IST_INVALID_ARGUMENT, "surfaces_by is %d, which is no ist_surfaces_by",
                        (int)options->surfaces_by);
    IST_TRY(isti_check_builder(options->builder));
    return ISTI_CHECK_RESERVED(options, ist_mesh_load_options);
}

ist_status ist_mesh_load_many(const char *const *paths, size_t count, const ist_mesh_load_options *options,
                              ist_mesh **out) {
    static const ist_mesh_load_options defaults;
    ISTI_REQUIRE(paths);
    ISTI_REQUIRE(out);
    options = options ? options : &defaults;
    IST_TRY(check_request(paths, count, options));
    isti_mesh_builder *files = isti_new(count, sizeof *files, "a mesh's files");
    if (!files)
        return IST_OUT_OF_MEMORY;
    isti_float_mode previous = isti_float_mode_reset();
    ist_status status = load_files(paths, count, options, files, out);
    isti_float_mode_restore(previous);
    if (status == IST_OK) {
        (*out)->builder = options->builder;
        (*out)->threads = options->threads;
    }
    for (size_t k = 0; k < count; k++)
        isti_builder_release(&files[k]);
    free(files);
    return status;
}

ist_status ist_mesh_load(const char *path, const ist_mesh_load_options *options, ist_mesh **out) {
    ISTI_REQUIRE(path);
    return ist_mesh_load_many(&path, 1, options, out);
}

ist_status ist_mesh_recognize(const char *path, bool *out) {
    ISTI_REQUIRE(path);
    ISTI_REQUIRE(out);
    isti_input input;
    const isti_mesh_format *format = NULL;
    ist_status status = isti_input_open(path, &input);
    if (status == IST_OK)
        status = find_format(&input, &format);
    isti_input_close(&input);
    *out = format != NULL;
    return status;
}

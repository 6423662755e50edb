#include "base/failure.h"
#include "base/float_mode.h"
#include "formats/format.h"
#include "formats/words.h"

static const isti_mesh_format *const formats[] = {&isti_ply_format, &isti_off_format, &isti_stl_format,
                                                  &isti_obj_format};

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
    return ist_fail(status, "%s (it is no OBJ, PLY or OFF, so it was read as a binary STL)",
                    ist_last_error());
}

/* A pipe has no size to give a binary STL away, but no other format is binary and has no signature. */
static const isti_mesh_format piped_stl = {.read = read_piped_stl};

/* The format is null if nothing tells. */
static ist_status find_format(isti_input *input, const isti_mesh_format **format) {
    isti_span start = {0};
    IST_TRY(isti_input_peek(input, ISTI_START_BYTES, &start));
    *format = &isti_stl_format;
    if (isti_is_binary_stl(start, input->size))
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
        return isti_input_fail(input,
                               "this is not an OBJ, STL, PLY or OFF mesh, by its name or its contents");
    return format->read(input, builder);
}

ist_status ist_mesh_load(const char *path, const ist_mesh_load_options *options, ist_mesh **out) {
    static const ist_mesh_load_options defaults;
    ISTI_REQUIRE(path);
    ISTI_REQUIRE(out);
    options = options ? options : &defaults;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_mesh_load_options));
    isti_float_mode previous = isti_float_mode_reset();
    isti_input input;
    isti_mesh_builder builder = {.input = &input};
    ist_status status = isti_input_open(path, &input);
    input.progress = options->progress;
    input.progress_context = options->progress_context;
    if (status == IST_OK)
        status = read_mesh(&input, &builder);
    if (status == IST_OK)
        status = isti_builder_finish(&builder, out);
    isti_builder_release(&builder);
    isti_input_close(&input);
    isti_float_mode_restore(previous);
    return status;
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

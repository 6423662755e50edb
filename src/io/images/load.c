/* Makes an image of a VTK file: chooses its arrays, matches them with a voxel type, and decodes them. */

#include "base/checked.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "data/lease.h"
#include "io/images/channels.h"
#include "io/images/vtk_file.h"
#include "io/input.h"
#include "record/convert.h"
#include "record/type.h"

#include <inttypes.h>
#include <stdlib.h>

static const isti_vtk_array *first_of(const isti_vtk_file *file, ist_centering centering) {
    for (size_t k = 0; k < file->array_count; k++)
        if (file->arrays[k].centering == centering)
            return &file->arrays[k];
    return NULL;
}

/* Leaves the file with the arrays of one centering, each of which has its own name and a tuple for each
 * voxel. */
static ist_status choose_arrays(isti_vtk_file *file, ist_centering wanted) {
    const isti_vtk_array *of_cells = first_of(file, IST_CELL_DATA),
                         *of_points = first_of(file, IST_POINT_DATA);
    if (!of_cells && !of_points)
        return isti_vtk_fail(file, file->content.text + file->content.length,
                             "the file ends without an array of numbers for its points or cells");
    if (of_cells && of_points && !wanted)
        return isti_vtk_fail(
            file, NULL,
            "it has cell data ('%s') and point data ('%s'), which lie on two grids; choose one "
            "with the option 'centering'",
            of_cells->name, of_points->name);
    ist_centering chosen = of_cells && of_points ? wanted : of_cells ? IST_CELL_DATA : IST_POINT_DATA;
    file->info.centering = chosen;
    uint64_t voxels = 0;
    IST_TRY(isti_vtk_count_voxels(file, chosen, &voxels));
    size_t kept = 0;
    for (isti_vtk_array *array = file->arrays; array < file->arrays + file->array_count; array++) {
        if (array->centering != chosen) {
            isti_vtk_leave_out(file, isti_centering_name(array->centering), array->name);
            continue;
        }
        if (array->tuples != voxels)
            return isti_vtk_fail(file, array->place,
                                 "the %s '%s' has %" PRIu64 " values, but the grid has %" PRIu64 " %s",
                                 isti_centering_name(chosen), array->name, array->tuples, voxels,
                                 chosen == IST_CELL_DATA ? "cells" : "points");
        if (!array->name[0])
            memcpy(array->name, ISTI_LONE_CHANNEL, sizeof ISTI_LONE_CHANNEL);
        for (size_t k = 0; k < kept; k++)
            if (strcmp(file->arrays[k].name, array->name) == 0)
                return isti_vtk_fail(file, array->place, "two arrays have the name '%s'", array->name);
        file->arrays[kept++] = *array;
    }
    file->array_count = kept;
    return IST_OK;
}

static const ist_type *type_of(const isti_vtk_array *array) {
    return array->is_bits ? IST_TYPE(bool) : ist_type_of_scalar(array->scalar);
}

static ist_status check_voxel(const isti_vtk_file *file) {
    const size_t most_bytes = IST_TYPE_MAX_BYTES / 2; /* leaves room for padding */
    size_t bytes = 0;
    for (const isti_vtk_array *array = file->arrays; array < file->arrays + file->array_count; array++) {
        bytes += array->components * ist_scalar_bytes(array->scalar);
        if (bytes > most_bytes) {
            isti_vtk_fail(file, array->place, "with '%s', a voxel passes the limit of %zu MiB", array->name,
                          most_bytes >> 20);
            return IST_OVER_LIMIT;
        }
    }
    return IST_OK;
}

static ist_status make_voxel(const isti_vtk_file *file, const ist_type **out) {
    const isti_vtk_array *arrays = file->arrays;
    IST_TRY(check_voxel(file));
    if (file->array_count == 1 && arrays->components == 1 && strcmp(arrays->name, ISTI_LONE_CHANNEL) == 0)
        return ist_type_intern(type_of(arrays), out);
    ist_field *fields = isti_new(file->array_count, sizeof *fields, "a voxel's channels");
    if (!fields)
        return IST_OUT_OF_MEMORY;
    for (size_t k = 0; k < file->array_count; k++)
        fields[k] = (ist_field){arrays[k].name, type_of(&arrays[k]),
                                .shape = {arrays[k].components > 1 ? (uint32_t)arrays[k].components : 0}};
    ist_status status = ist_type_make_record("voxel", fields, (uint32_t)file->array_count, out);
    free(fields);
    return status;
}

/* Null if there is none. */
static isti_vtk_array *array_of(const isti_vtk_file *file, const ist_type *voxel,
                                const isti_channel *channel) {
    if (voxel->kind != IST_TYPE_RECORD && file->array_count == 1)
        return file->arrays;
    for (size_t k = 0; k < file->array_count; k++)
        if (strcmp(file->arrays[k].name, channel->name) == 0)
            return &file->arrays[k];
    return NULL;
}

/* Gives the conversion of one component. */
static ist_status plan(const isti_vtk_file *file, const isti_vtk_array *array, const isti_channel *channel,
                       ist_conversion **out) {
    ist_status status = IST_BAD_DATA;
    if (array->components == channel->components)
        status = ist_conversion_create(ist_type_of_scalar(array->scalar), ist_type_of_scalar(channel->scalar),
                                       NULL, out);
    if (status != IST_BAD_DATA)
        return status;
    return isti_vtk_fail(file, array->place,
                         "'%s' holds %" PRIu64 " %s for each voxel, which cannot become %zu %s", array->name,
                         array->components, ist_scalar_name(array->scalar), channel->components,
                         channel->is_bool ? "bool" : ist_scalar_name(channel->scalar));
}

static ist_status match_channels(isti_vtk_file *file, const ist_type *voxel, const isti_channels *channels) {
    for (const isti_channel *channel = channels->items; channel < channels->items + channels->count;
         channel++) {
        isti_vtk_array *array = array_of(file, voxel, channel);
        if (!array)
            return isti_vtk_fail(file, NULL, "%s needs an array named '%s', and none of the %zu in the %s is",
                                 voxel->name, channel->name, file->array_count,
                                 isti_centering_name(file->info.centering));
        ist_conversion *conversion = NULL;
        IST_TRY(plan(file, array, channel, &conversion));
        ist_conversion_release(conversion);
        array->is_taken = true;
    }
    for (size_t k = 0; k < file->array_count; k++)
        if (!file->arrays[k].is_taken)
            isti_vtk_leave_out(file, isti_centering_name(file->info.centering), file->arrays[k].name);
    return IST_OK;
}

static ist_status read_adjacent(const isti_vtk_file *file, const isti_vtk_array *array, bool is_bool,
                                char *values) {
    IST_TRY(isti_progress_step(file->progress, 0));
    IST_TRY(isti_vtk_values_read(file, array, values));
    for (uint64_t i = 0; is_bool && i < array->tuples * array->components; i++)
        if ((uint8_t)values[i] > 1)
            return isti_vtk_fail(file, array->place, "value %" PRIu64 " of '%s' is %u, which is no bool", i,
                                 array->name, (uint8_t)values[i]);
    return IST_OK;
}

static ist_status read_channel(const isti_vtk_file *file, const isti_vtk_array *array,
                               const isti_channel *channel) {
    if (channel->scalar == array->scalar && channel->stride == isti_channel_bytes(channel))
        return read_adjacent(file, array, channel->is_bool, channel->data);
    size_t from_bytes = ist_scalar_bytes(array->scalar), to_bytes = ist_scalar_bytes(channel->scalar);
    size_t tuple_bytes = array->components * from_bytes;
    ist_conversion *conversion = NULL;
    char *values = isti_new(array->tuples, tuple_bytes, "a channel");
    ist_status status = values ? plan(file, array, channel, &conversion) : IST_OUT_OF_MEMORY;
    if (status == IST_OK)
        status = read_adjacent(file, array, channel->is_bool, values);
    for (size_t k = 0; status == IST_OK && k < channel->components; k++)
        status = isti_conversion_apply_strided(conversion, values + k * from_bytes, tuple_bytes,
                                               array->tuples, channel->data + k * to_bytes, channel->stride);
    ist_conversion_release(conversion);
    free(values);
    return status;
}

static ist_status fill(const isti_vtk_file *file, isti_channels *channels, ist_image *image,
                       ist_stream *stream) {
    const ist_type *voxel = ist_array_type(ist_image_array(image));
    ist_lease *lease = NULL;
    IST_TRY(isti_channels_acquire(channels, image, IST_WRITE, stream, &lease));
    for (const isti_channel *channel = channels->items; channel < channels->items + channels->count;
         channel++) {
        ist_status status = read_channel(file, array_of(file, voxel, channel), channel);
        if (status != IST_OK)
            return isti_lease_end(lease, status);
        for (int axis = 0; axis < 3; axis++)
            if (file->spacing[axis] < 0)
                isti_channel_mirror(channel, ist_image_grid(image), axis);
    }
    return ist_lease_release(lease);
}

/* The caller frees the channels and the image, even after a failure. */
static ist_status make_image(isti_vtk_file *file, const ist_image_load_options *options, ist_stream *stream,
                             isti_channels *channels, ist_image **image) {
    IST_TRY(isti_is_legacy_vtk(file->content) ? isti_legacy_vtk_parse(file) : isti_vti_parse(file));
    IST_TRY(choose_arrays(file, options->centering));
    ist_voxel_grid grid;
    IST_TRY(isti_vtk_grid(file, file->info.centering, &grid));
    const ist_type *voxel = NULL;
    IST_TRY(options->type ? ist_type_intern(options->type, &voxel) : make_voxel(file, &voxel));
    IST_TRY(isti_channels_list(voxel, channels));
    IST_TRY(match_channels(file, voxel, channels));
    ist_array_options on_host = options->array ? *options->array : (ist_array_options){0};
    const char *preferred = on_host.preferred_device;
    on_host.preferred_device = "cpu";
    on_host.leaves_unset = !options->type || !isti_type_traits_of(voxel)->has_padding;
    IST_TRY(ist_image_create(voxel, &grid, &on_host, stream, image));
    IST_TRY(fill(file, channels, *image, stream));
    return preferred ? ist_array_prefer(ist_image_array(*image), preferred, stream) : IST_OK;
}

ist_status isti_vtk_load(isti_vtk_file *file, const ist_image_load_options *options, ist_stream *stream,
                         ist_image **out) {
    isti_channels channels = {0};
    ist_image *image = NULL;
    file->spacing[0] = file->spacing[1] = file->spacing[2] = 1;
    isti_float_mode previous = isti_float_mode_reset();
    ist_status status = make_image(file, options, stream, &channels, &image);
    isti_float_mode_restore(previous);
    free(channels.items);
    free(file->arrays);
    if (status == IST_OK)
        *out = image;
    else
        ist_image_release(image);
    return status;
}

_Static_assert(ISTI_UNKNOWN_SIZE == ISTI_UNKNOWN_TOTAL, "a pipe's size serves as its total");

static ist_status read_content(isti_input *input, const ist_image_load_options *options,
                               isti_vtk_file *file) {
    IST_TRY(isti_progress_begin(options->progress, options->progress_context, input->size, file->progress));
    input->progress = isti_progress_relay(file->progress);
    input->progress_context = file->progress;
    IST_TRY(isti_input_begin_text(input));
    IST_TRY(isti_input_peek(input, ISTI_VTK_START_BYTES, &file->content));
    if (!isti_is_legacy_vtk(file->content) && !isti_is_xml_vtk(file->content))
        return isti_input_fail(input, "this is no VTK file, which begins with '# vtk DataFile' or <VTKFile>");
    IST_TRY(isti_input_peek(input, SIZE_MAX, &file->content));
    file->skipped_bytes = input->utf16 ? 0 : input->bytes_read - file->content.length;
    return IST_OK;
}

ist_status ist_image_load(const char *path, const ist_image_load_options *options, ist_stream *stream,
                          ist_image **out, ist_image_file_info *info) {
    static const ist_image_load_options defaults;
    ISTI_REQUIRE(path);
    ISTI_REQUIRE(out);
    options = options ? options : &defaults;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_image_load_options));
    if ((unsigned)options->centering > IST_POINT_DATA)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: %d is no centering", path, (int)options->centering);
    isti_input input;
    isti_progress progress = {0};
    isti_vtk_file file = {.name = path, .progress = &progress};
    ist_status status = isti_input_open(path, &input);
    if (status == IST_OK)
        status = read_content(&input, options, &file);
    if (status == IST_OK)
        status = isti_vtk_load(&file, options, stream, out);
    isti_input_close(&input);
    if (info)
        *info = file.info;
    return isti_progress_end(&progress, status);
}

#include "io/images/channels.h"

#include "base/checked.h"
#include "record/type.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ist_status add_numbers(isti_channels *channels, const isti_channel *place, const ist_type *type,
                              size_t length) {
    bool is_range = type->kind == IST_TYPE_RANGE;
    ist_scalar scalar = is_range ? type->index->scalar : type->scalar;
    if (!scalar)
        return ist_fail(IST_INVALID_ARGUMENT, "the channel '%s' is %s, which no file can hold", place->name,
                        type->kind == IST_TYPE_OPAQUE ? "not described" : "a pointer");
    if (channels->count == ISTI_MAX_CHANNELS)
        return ist_fail(IST_OVER_LIMIT, "the channel '%s' passes the limit of %d arrays", place->name,
                        ISTI_MAX_CHANNELS);
    for (size_t k = 0; k < channels->count; k++)
        if (strcmp(channels->items[k].name, place->name) == 0)
            return ist_fail(IST_INVALID_ARGUMENT, "two channels have the name '%s'", place->name);
    isti_channel *items =
        isti_grow(channels->items, channels->count + 1, sizeof *items, "channels", &channels->capacity);
    if (!items)
        return IST_OUT_OF_MEMORY;
    channels->items = items;
    isti_channel *channel = &items[channels->count++];
    *channel = *place;
    channel->scalar = scalar;
    channel->is_bool = type->kind == IST_TYPE_BOOL;
    channel->components = is_range ? 2 * length : length;
    return IST_OK;
}

static ist_status lengthen_name(isti_channel *place, const char *more) {
    size_t length = strlen(place->name), added = strlen(more);
    if (length + added > IST_TYPE_MAX_NAME_BYTES)
        return ist_fail(IST_OVER_LIMIT, "the name of the channel '%s%s' passes %d bytes", place->name, more,
                        IST_TYPE_MAX_NAME_BYTES);
    memcpy(place->name + length, more, added + 1);
    return IST_OK;
}

/* Appends the subscripts of the field's value number `index`, as in "[1][0]". */
static ist_status add_subscripts(isti_channel *place, const ist_field *field, size_t index) {
    size_t step = isti_field_length(field);
    for (int k = 0; k < IST_FIELD_MAX_RANK && field->shape[k]; k++) {
        char subscript[32];
        step /= field->shape[k];
        snprintf(subscript, sizeof subscript, "[%zu]", index / step % field->shape[k]);
        IST_TRY(lengthen_name(place, subscript));
    }
    return IST_OK;
}

static ist_status add_field(isti_channels *channels, isti_channel place, const ist_field *field) {
    const ist_type *type = field->type;
    IST_TRY(lengthen_name(&place, field->name));
    if (type->kind != IST_TYPE_RECORD)
        return add_numbers(channels, &place, type, isti_field_length(field));
    for (size_t i = 0; i < isti_field_length(field); i++) {
        isti_channel member = place;
        IST_TRY(add_subscripts(&member, field, i));
        IST_TRY(lengthen_name(&member, "."));
        for (uint32_t k = 0; k < type->field_count; k++) {
            member.offset = place.offset + i * type->bytes + type->fields[k].offset;
            IST_TRY(add_field(channels, member, &type->fields[k]));
        }
    }
    return IST_OK;
}

ist_status isti_channels_list(const ist_type *voxel, isti_channels *channels) {
    if (voxel->kind != IST_TYPE_RECORD)
        return add_numbers(channels, &(isti_channel){.name = ISTI_LONE_CHANNEL}, voxel, 1);
    for (uint32_t k = 0; k < voxel->field_count; k++)
        IST_TRY(add_field(channels, (isti_channel){.column = k}, &voxel->fields[k]));
    return IST_OK;
}

ist_status isti_channels_acquire(isti_channels *channels, const ist_image *image, ist_access access,
                                 ist_stream *stream, ist_lease **out) {
    const ist_type *voxel = ist_array_type(ist_image_array(image));
    bool is_record = voxel->kind == IST_TYPE_RECORD;
    size_t columns = is_record ? voxel->field_count : 1;
    ist_part_request *requests = isti_new(columns, sizeof *requests, "channels");
    ist_strided_view *views = isti_new(columns, sizeof *views, "channels");
    ist_status status = requests && views ? IST_OK : IST_OUT_OF_MEMORY;
    for (size_t k = 0; status == IST_OK && k < columns; k++)
        requests[k] = (ist_part_request){ist_image_part(image, is_record ? voxel->fields[k].name : NULL),
                                         ist_device_cpu(), access};
    if (status == IST_OK)
        status = ist_parts_acquire(requests, columns, stream, views, out);
    for (size_t k = 0; status == IST_OK && k < channels->count; k++) {
        isti_channel *channel = &channels->items[k];
        channel->data = (char *)views[channel->column].data + channel->offset;
        channel->stride = (size_t)views[channel->column].stride;
    }
    free(requests);
    free(views);
    return status;
}

static void exchange(char *first, char *second, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        char kept = first[i];
        first[i] = second[i];
        second[i] = kept;
    }
}

void isti_channel_mirror(const isti_channel *channel, const ist_voxel_grid *grid, int axis) {
    const uint64_t *size = grid->size;
    uint64_t steps[] = {1, size[0], size[0] * size[1], size[0] * size[1] * size[2]};
    uint64_t step = steps[axis], run = steps[axis + 1];
    size_t bytes = isti_channel_bytes(channel);
    for (uint64_t start = 0; start < steps[3]; start += run)
        for (uint64_t low = start, high = start + run - step; low < high; low += step, high -= step)
            for (uint64_t i = 0; i < step; i++)
                exchange(channel->data + (low + i) * channel->stride,
                         channel->data + (high + i) * channel->stride, bytes);
}

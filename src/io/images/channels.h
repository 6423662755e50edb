/* A voxel type as VTK sees it: a flat list of named arrays of numbers. */
#ifndef ISTI_IO_IMAGES_CHANNELS_H
#define ISTI_IO_IMAGES_CHANNELS_H

#include <isthmus/image.h>
#include <isthmus/scalar.h>

#include "base/internal.h"

#define ISTI_MAX_CHANNELS IST_TYPE_MAX_FIELDS

/* The name of the only channel of a voxel that is no record. */
#define ISTI_LONE_CHANNEL "values"

typedef struct isti_channel {
    char name[IST_TYPE_MAX_NAME_BYTES + 1];
    ist_scalar scalar;
    bool is_bool;
    size_t components;
    uint32_t column;
    size_t offset; /* in an entry of the column */
    char *data;    /* on the host, while the channels are acquired */
    size_t stride;
} isti_channel;

/* Starts as all zeros. The user frees `items`, even after a failure. */
typedef struct isti_channels {
    isti_channel *items;
    size_t count, capacity;
} isti_channels;

/* `voxel` is interned. A pointer is refused by name, as are two channels of one name. */
ist_status isti_channels_list(const ist_type *voxel, isti_channels *channels);

/* Acquires the whole image on the host, and sets the channels' addresses. */
ist_status isti_channels_acquire(isti_channels *channels, const ist_image *image, ist_access access,
                                 ist_stream *stream, ist_lease **out);

/* Reverses the order of an acquired channel's voxels along an axis. */
void isti_channel_mirror(const isti_channel *channel, const ist_voxel_grid *grid, int axis);

/* The bytes of one voxel's components, which are adjacent. */
static inline size_t isti_channel_bytes(const isti_channel *channel) {
    return channel->components * ist_scalar_bytes(channel->scalar);
}

#endif

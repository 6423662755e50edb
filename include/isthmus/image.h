/* Voxel images: a placed array with an item for each voxel of a grid.
 *
 * A voxel is a number, or a record whose fields are the channels. Each channel is a column of the array, and
 * one that is an array has components, which lie side by side. */
#ifndef ISTHMUS_IMAGE_H
#define ISTHMUS_IMAGE_H

#include <isthmus/array.h>
#include <isthmus/prelude/voxel_grid.h>

typedef struct ist_image ist_image;

/* Fails unless each size is from 1 to the limit, each spacing is positive, and the box is finite. */
IST_API ist_status ist_voxel_grid_check(const ist_voxel_grid *grid);

/* An image of blank voxels, which is placed at once: ist_image_create(IST_TYPE(float), &grid, ...). */
IST_API ist_status ist_image_create(const ist_type *voxel, const ist_voxel_grid *grid,
                                    const ist_array_options *options, ist_stream *stream, ist_image **out);

/* Adds an owner, and returns `image`. */
IST_API ist_image *ist_image_retain(ist_image *image);

/* Does not block. Null is ignored. */
IST_API void ist_image_release(ist_image *image);

IST_API const ist_voxel_grid *ist_image_grid(const ist_image *image);

/* Its array, which has the preference, the location, the references and the voxels. The two have the same
 * owners. Null gives null. */
IST_API ist_array *ist_image_array(const ist_image *image);

/* ist_array_part of its array: "density", "velocity[0]", or null for the only channel. */
IST_API ist_part ist_image_part(const ist_image *image, const char *path);

/* Gives the image another grid. If the size changes, every voxel becomes blank and the data is placed, and
 * that is refused while the image is acquired or exported. The call needs the image alone. */
IST_API ist_status ist_image_set_grid(ist_image *image, const ist_voxel_grid *grid, ist_stream *stream);

#endif

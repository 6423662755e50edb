/* Images in VTK's files, and pictures of their slices.
 *
 * These calls block. Saving reads the image on the host, and a file is replaced whole or not at all. */
#ifndef ISTHMUS_IMAGE_FILES_H
#define ISTHMUS_IMAGE_FILES_H

#include <isthmus/image.h>
#include <isthmus/pipeline.h>
#include <isthmus/reductions.h>

typedef struct ist_image_save_options {
    ist_progress_function *progress; /* counts the bytes of values; cancelling keeps the old file */
    void *progress_context;
    uint64_t reserved[6];
} ist_image_save_options;

/* Writes a .vti in which each voxel is a cell, and each channel an array of its name. A voxel that is a
 * number gives the array "values", and a nested record gives one for each field, as in "flow.speed". */
IST_API ist_status ist_image_save(const char *path, const ist_image *image,
                                  const ist_image_save_options *options, ist_stream *stream);

/* Where a VTK file has its values. A cell is a voxel, and a point is a voxel's centre. */
typedef enum ist_centering {
    IST_CELL_DATA = 1,
    IST_POINT_DATA = 2
} ist_centering;

typedef struct ist_image_load_options {
    const ist_array_options *array; /* the new image's preference, label and resources */
    /* The image's voxel. Each channel must be in the file under its name, with as many components, and a type
     * that widens to the channel's; a number takes the only array. Null makes a record with a channel for
     * every array, or a number of a lone array that is named "values". */
    const ist_type *type;
    ist_centering centering; /* which to take from a file that has both; with 0 such a file is refused */
    ist_progress_function *progress; /* counts the file's bytes; the total is 0 for a pipe */
    void *progress_context;
    uint64_t reserved[6];
} ist_image_load_options;

typedef struct ist_image_file_info {
    const char *format; /* "vti" or "vtk" */
    ist_centering centering;
    /* What the file holds and the image does not, such as "field data 'TIME', lookup table 'heat'"; else "".
     * A list that is cut short ends in "...". */
    char left_out[512];
    uint64_t reserved[8];
} ist_image_file_info;

/* Reads a .vti, or a legacy .vtk of structured points. The contents decide which. Values keep their places in
 * space, so an axis that the file mirrors is reversed. `info` may be null. */
IST_API ist_status ist_image_load(const char *path, const ist_image_load_options *options, ist_stream *stream,
                                  ist_image **out, ist_image_file_info *info);

#define IST_PICTURE_MAX_PIXELS (1 << 30)

typedef struct ist_picture_save_options {
    /* The values that are black and white. If both are 0, they are the slice's least and greatest finite
     * ones. */
    double black, white;
    uint32_t zoom; /* the pixels along each side of a voxel; 0 is 1 */
    uint64_t reserved[8];
} ist_picture_save_options;

/* Writes a greyscale .png of the voxels that have `index` along `axis`. Of the other two axes the first runs
 * to the right, and the second upwards. The part is one number for each voxel of an image. A NaN is black. */
IST_API ist_status ist_picture_save(const char *path, ist_part part, ist_axis axis, uint64_t index,
                                    const ist_picture_save_options *options, ist_stream *stream);

#endif

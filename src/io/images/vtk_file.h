/* What VTK's two formats have in common. A parser describes a file that is wholly in memory, and checks that
 * it has room for the values that it promises. Only then is an image made, and the values are decoded into
 * it. */
#ifndef ISTI_IO_IMAGES_VTK_FILE_H
#define ISTI_IO_IMAGES_VTK_FILE_H

#include <isthmus/image_files.h>
#include <isthmus/scalar.h>

#include "base/progress.h"
#include "io/span.h"

typedef enum isti_vtk_encoding {
    ISTI_VTK_TEXT,
    ISTI_VTK_SHADES, /* text from 0 to 1, for the bytes from 0 to 255 */
    ISTI_VTK_BINARY,
    ISTI_VTK_RAW,   /* binary after a header of sizes, and perhaps compressed */
    ISTI_VTK_BASE64 /* the same in base64 */
} isti_vtk_encoding;

typedef struct isti_vtk_array {
    char name[IST_TYPE_MAX_NAME_BYTES + 1];
    const char *place;       /* where the file declares it */
    ist_centering centering; /* 0 for field data, which belongs to the whole file */
    ist_scalar scalar;       /* 0 for strings */
    bool is_bits;            /* they are given as a uint8 each */
    uint64_t components, tuples;
    isti_vtk_encoding encoding;
    isti_span data; /* from its first byte to as far as it may reach */
    bool is_taken;  /* by the image */
} isti_vtk_array;

typedef struct isti_vtk_file {
    const char *name;
    isti_span content;
    size_t skipped_bytes;    /* before the content: a byte order mark */
    bool is_binary;          /* messages name bytes, and not lines */
    isti_progress *progress; /* decoding adds nothing to it, but can be cancelled */

    int64_t extent[3][2];         /* the first and last point along each axis */
    double origin[3], spacing[3]; /* a negative spacing mirrors its axis */
    isti_vtk_array *arrays;       /* those of numbers for cells and for points */
    size_t array_count, array_capacity;

    bool is_big_endian, is_compressed;
    size_t header_bytes; /* of each size in a header */
    ist_image_file_info info;
} isti_vtk_file;

/* Whether a text that begins so is of the format. */
#define ISTI_VTK_START_BYTES 4096
bool isti_is_legacy_vtk(isti_span start);
bool isti_is_xml_vtk(isti_span start);

ist_status isti_legacy_vtk_parse(isti_vtk_file *file);
ist_status isti_vti_parse(isti_vtk_file *file);

/* ist_image_load for a file that has only its name, its content and its skipped bytes. */
ist_status isti_vtk_load(isti_vtk_file *file, const ist_image_load_options *options, ist_stream *stream,
                         ist_image **out);

/* Sets a message that names the file and the line or byte of `place`, and returns IST_BAD_DATA. */
ist_status isti_vtk_fail(const isti_vtk_file *file, const char *place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Notes something that the image will not hold. */
void isti_vtk_leave_out(isti_vtk_file *file, const char *kind, const char *name);

/* Adds an array of numbers for cells or points, and leaves out any other. */
ist_status isti_vtk_add_array(isti_vtk_file *file, isti_vtk_array *array);

/* Appends a byte to the array's name. */
ist_status isti_vtk_lengthen_name(const isti_vtk_file *file, isti_vtk_array *array, char byte);

/* Sets the array's type from its name in either format. */
ist_status isti_vtk_read_type(const isti_vtk_file *file, isti_span word, isti_vtk_array *array);

/* The name of a number type in a .vti. */
const char *isti_vtk_type_name(ist_scalar scalar);

/* Removes the first word from `text` and returns it; it is empty if there is none. Only white space separates
 * words, since any other byte may be a value that a count has missed. */
isti_span isti_vtk_next_word(isti_span *text);

/* Each removes words from `text`, and fails with the place and `what` unless they are such numbers. */
ist_status isti_vtk_next_integer(const isti_vtk_file *file, isti_span *text, const char *what, int64_t least,
                                 int64_t most, int64_t *out);
ist_status isti_vtk_next_doubles(const isti_vtk_file *file, isti_span *text, const char *what, size_t count,
                                 double *out);
ist_status isti_vtk_next_extent(isti_vtk_file *file, isti_span *text);

/* A number as C, C++ and Fortran programs print it. */
bool isti_vtk_parse_double(isti_span word, double *out);

/* Counts the file's cells, or its points. */
ist_status isti_vtk_count_voxels(const isti_vtk_file *file, ist_centering centering, uint64_t *out);

/* The voxels that the file's cells, or its points, stand for. Along a mirrored axis they are in reverse. */
ist_status isti_vtk_grid(const isti_vtk_file *file, ist_centering centering, ist_voxel_grid *out);

/* Checks that the array's values are there, and shortens its `data` to them. */
ist_status isti_vtk_values_measure(const isti_vtk_file *file, isti_vtk_array *array);

/* Decodes the values of an array that was measured, side by side. */
ist_status isti_vtk_values_read(const isti_vtk_file *file, const isti_vtk_array *array, char *values);

static inline const char *isti_centering_name(ist_centering centering) {
    return centering == IST_CELL_DATA ? "cell data" : "point data";
}

#endif

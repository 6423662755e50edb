/* Writes a terrain, and segments of which every other one crosses it. Each returns the file's bytes, and any
 * failure ends the program. */
#ifndef BENCH_FILES_INPUTS_H
#define BENCH_FILES_INPUTS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct terrain {
    uint32_t columns, rows; /* of cells, which have two triangles each and together cover the same ground */
    bool is_on_map;         /* its corner has a UTM easting and northing; else it is the origin */
    bool is_text;           /* an OBJ; else a binary STL */
} terrain;

double write_terrain(const char *path, terrain ground);

typedef struct segment_format {
    const char *name;
    int decimals; /* of a CSV's numbers, or one of the two below */
    bool is_on_map;
    bool has_ids;
} segment_format;

enum {
    ALL_DIGITS = -1, /* as many as a float64 needs */
    FLOAT32_NPY = -2,
    SEGMENT_PERIOD = 100000 /* the segments repeat after so many, and their count is a multiple of it */
};

double write_segments(const char *path, segment_format format, uint64_t count);

#endif

#include "inputs.h"

#include "report.h"

#include <isthmus/prelude.h>

#include "base/number.h"
#include "base/random.h"
#include "io/npy_header.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In metres. The ground lies between the heights 20 and 80. */
#define SIDE 1000.0
#define LEAN 5.0 /* the most by which a segment's end lies aside from its start */

static const double map_corner[2] = {512000, 7497000};

static void require_written(bool is_done, const char *path) {
    if (!is_done)
        require(ist_fail(IST_IO_ERROR, "%s: cannot write: %s", path, strerror(errno)));
}

static FILE *create(const char *path) {
    static char buffer[1 << 20];
    FILE *file = fopen(path, "wb");
    require_written(file && setvbuf(file, buffer, _IOFBF, sizeof buffer) == 0, path);
    return file;
}

static double finish(FILE *file, const char *path) {
    double bytes = (double)ftello(file);
    require_written(!ferror(file) && fclose(file) == 0, path);
    return bytes;
}

static void place_vertex(terrain ground, uint32_t column, uint32_t row, double point[3]) {
    double x = SIDE * column / ground.columns, y = SIDE * row / ground.rows;
    point[0] = x + (ground.is_on_map ? map_corner[0] : 0);
    point[1] = y + (ground.is_on_map ? map_corner[1] : 0);
    point[2] = 50 + 25 * sin(x / 90) * cos(y / 70) + 4 * sin((x + 2 * y) / 11);
}

/* The column and the row of each corner of a cell's triangles. */
static const uint32_t cell_corners[2][3][2] = {{{0, 0}, {1, 0}, {0, 1}}, {{1, 0}, {1, 1}, {0, 1}}};

static void write_stl(FILE *file, terrain ground) {
    const size_t facet_bytes = 50;
    uint32_t header[21] = {[20] = 2 * ground.columns * ground.rows};
    fwrite(header, sizeof header, 1, file);
    for (uint32_t cell = 0; cell < ground.columns * ground.rows; cell++) {
        double points[2][2][3];
        for (uint32_t k = 0; k < 4; k++)
            place_vertex(ground, cell % ground.columns + k / 2, cell / ground.columns + k % 2,
                         points[k / 2][k % 2]);
        for (int half = 0; half < 2; half++) {
            float facet[5][3] = {0}; /* the normal, the corners, and room for two more bytes */
            for (int k = 0; k < 9; k++) {
                const uint32_t *corner = cell_corners[half][k / 3];
                facet[1 + k / 3][k % 3] = (float)points[corner[0]][corner[1]][k % 3];
            }
            fwrite(facet, facet_bytes, 1, file);
        }
    }
}

static void write_obj_line(FILE *file, char keyword, const double numbers[3]) {
    char line[4 * ISTI_NUMBER_BYTES], *end = line;
    *end++ = keyword;
    for (int k = 0; k < 3; k++) {
        *end++ = ' ';
        end = keyword == 'v' ? isti_print_double(numbers[k], end)
                             : isti_print_integer((int64_t)numbers[k], end);
    }
    *end++ = '\n';
    fwrite(line, (size_t)(end - line), 1, file);
}

static void write_obj(FILE *file, terrain ground) {
    double numbers[3];
    for (uint32_t row = 0; row <= ground.rows; row++)
        for (uint32_t column = 0; column <= ground.columns; column++) {
            place_vertex(ground, column, row, numbers);
            write_obj_line(file, 'v', numbers);
        }
    for (uint32_t triangle = 0; triangle < 2 * ground.columns * ground.rows; triangle++) {
        uint32_t column = triangle / 2 % ground.columns, row = triangle / 2 / ground.columns;
        for (int k = 0; k < 3; k++) {
            const uint32_t *corner = cell_corners[triangle % 2][k];
            numbers[k] = 1 + column + corner[0] + (row + corner[1]) * (ground.columns + 1);
        }
        write_obj_line(file, 'f', numbers);
    }
}

double write_terrain(const char *path, terrain ground) {
    FILE *file = create(path);
    (ground.is_text ? write_obj : write_stl)(file, ground);
    return finish(file, path);
}

/* All start above the ground. Those that end above it too are within its bounds in x and y, like the rest. */
static void place_segment(bool is_on_map, bool crosses, uint64_t *seed, double segment[6]) {
    for (int axis = 0; axis < 2; axis++) {
        segment[axis] =
            2 * LEAN + (SIDE - 4 * LEAN) * isti_random_unit(seed) + (is_on_map ? map_corner[axis] : 0);
        segment[3 + axis] = segment[axis] + LEAN * (2 * isti_random_unit(seed) - 1);
    }
    segment[2] = 90 + 9 * isti_random_unit(seed);
    segment[5] = (crosses ? 10 : 80) + 9 * isti_random_unit(seed);
}

static void add_segment(isti_text *rows, segment_format format, int index, const double segment[6]) {
    if (format.has_ids)
        isti_text_print(rows, "DH-%05d,", index);
    for (int k = 0; k < 6; k++) {
        char digits[ISTI_NUMBER_BYTES], ending = k < 5 ? ',' : '\n';
        if (format.decimals == FLOAT32_NPY) {
            isti_text_add(rows, &(float){(float)segment[k]}, sizeof(float));
        } else if (format.decimals == ALL_DIGITS) {
            isti_print_double(segment[k], digits);
            isti_text_print(rows, "%s%c", digits, ending);
        } else {
            isti_text_print(rows, "%.*f%c", format.decimals, segment[k], ending);
        }
    }
}

double write_segments(const char *path, segment_format format, uint64_t count) {
    isti_text header = {0}, rows = {0};
    if (format.decimals == FLOAT32_NPY)
        require(
            isti_npy_header_write(&(isti_npy_array){IST_TYPE(float), 2, (uint64_t[]){count, 6}}, &header));
    else
        isti_text_print(&header, "%sx0,y0,z0,x1,y1,z1\n", format.has_ids ? "id," : "");
    uint64_t seed = 1;
    for (int i = 0; i < SEGMENT_PERIOD; i++) {
        double segment[6];
        place_segment(format.is_on_map, i % 2 == 0, &seed, segment);
        add_segment(&rows, format, i, segment);
    }
    require(isti_text_check(&header, "a header"));
    require(isti_text_check(&rows, "segments"));
    FILE *file = create(path);
    fwrite(header.bytes, header.length, 1, file);
    for (uint64_t written = 0; written < count && !ferror(file); written += SEGMENT_PERIOD)
        fwrite(rows.bytes, rows.length, 1, file);
    isti_text_release(&header);
    isti_text_release(&rows);
    return finish(file, path);
}

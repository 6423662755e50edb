/* Writes a mesh's defects as a table, as lines, or as points. */
#include <isthmus/defects.h>

#include "base/ascii.h"
#include "base/checked.h"
#include "base/failure.h"
#include "base/number.h"
#include "io/table_writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char *const kind_names[] = {[IST_EDGE_OPEN] = "open",
                                         [IST_EDGE_NON_MANIFOLD] = "non-manifold",
                                         [IST_EDGE_WRONGLY_WOUND] = "wrongly-wound"};

typedef struct defects_file {
    const ist_mesh *mesh;
    ist_mesh_write_defects_options options;
    isti_table_format format;
    isti_output *output;
    ist_vector *vector;
    const ist_defect *defects;
    uint64_t count;
    double (*middles)[3];
    isti_table_column columns[ISTI_MAX_WRITTEN_COLUMNS];
    size_t column_count;
    isti_table_writer *writer;
} defects_file;

static isti_table_column *add_column(defects_file *file, const char *name, isti_cell_type type,
                                     const void *data) {
    isti_table_column *column = &file->columns[file->column_count++];
    *column = (isti_table_column){name, type, data, sizeof(ist_defect), .is_raw = file->options.has_raw_ids};
    return column;
}

static void add_names(defects_file *file, const char *name, const int32_t *indices, const char *const *names,
                      uint32_t count) {
    isti_table_column *column = add_column(file, name, ISTI_CELL_NAME, indices);
    column->names = names;
    column->name_count = count;
}

static ist_status add_middles(defects_file *file) {
    static const char *const axes[] = {"x", "y", "z"};
    file->middles = isti_new(isti_max(file->count, 1), sizeof *file->middles, "a mesh's defects");
    if (!file->middles)
        return IST_OUT_OF_MEMORY;
    for (int axis = 0; axis < 3; axis++) {
        for (uint64_t i = 0; i < file->count; i++)
            file->middles[i][axis] = file->defects[i].start[axis] / 2 + file->defects[i].end[axis] / 2;
        add_column(file, axes[axis], ISTI_CELL_FLOAT64, &file->middles[0][axis])->stride =
            sizeof *file->middles;
    }
    return IST_OK;
}

static ist_status write_table(defects_file *file) {
    static const char *const coordinates[] = {"x0", "y0", "z0", "x1", "y1", "z1"};
    static const ist_defect none;
    const ist_defect *first = file->count > 0 ? file->defects : &none;
    add_names(file, "kind", &first->kind, kind_names, ISTI_LENGTH(kind_names));
    for (int i = 0; i < 6; i++)
        add_column(file, coordinates[i], ISTI_CELL_FLOAT64, (i < 3 ? first->start : first->end) + i % 3);
    add_column(file, "uses", ISTI_CELL_INT32, &first->uses);
    add_column(file, "triangle", ISTI_CELL_INT32, &first->triangle);
    ist_surfaces surfaces = ist_mesh_surfaces(file->mesh);
    if (surfaces.count > 1)
        add_names(file, "surface", &first->surface, surfaces.names, surfaces.count);
    if (isti_table_is_points(file->format))
        IST_TRY(add_middles(file));
    IST_TRY(isti_table_writer_create(file->output, file->format, file->columns, file->column_count, 0,
                                     &file->writer));
    IST_TRY(isti_table_writer_append(file->writer, file->count));
    return isti_table_writer_commit(file->writer);
}

static char *print_vertex(const double point[3], char *text) {
    *text++ = 'v';
    for (int axis = 0; axis < 3; axis++) {
        *text++ = ' ';
        text = isti_print_double(point[axis], text);
    }
    *text++ = '\n';
    return text;
}

/* An OBJ with an object for each kind. */
static ist_status write_lines(defects_file *file) {
    for (uint64_t i = 0; i < file->count; i++) {
        const ist_defect *defect = &file->defects[i];
        char text[12 * ISTI_NUMBER_BYTES], *end = text;
        if (i == 0 || defect->kind != defect[-1].kind)
            end += sprintf(end, "o %s\n", kind_names[defect->kind]);
        end = print_vertex(defect->end, print_vertex(defect->start, end));
        end += sprintf(end, "l %" PRIu64 " %" PRIu64 "\n", 2 * i + 1, 2 * i + 2);
        IST_TRY(isti_output_write(file->output, text, (size_t)(end - text)));
    }
    return isti_output_commit(file->output);
}

/* `--defects *.obj` would otherwise take the first mesh for the output. */
static ist_status check_spares_meshes(const char *path) {
    struct stat existing;
    ist_mesh *mesh = NULL;
    if (!path || stat(path, &existing) != 0 || !S_ISREG(existing.st_mode) ||
        ist_mesh_load(path, NULL, &mesh) != IST_OK)
        return IST_OK;
    uint64_t triangles = ist_mesh_triangle_count(mesh);
    ist_mesh_release(mesh);
    return triangles == 0 ? IST_OK
                          : ist_fail(IST_INVALID_ARGUMENT, "%s: the defects would overwrite this mesh", path);
}

static ist_status write_file(const char *path, defects_file *file) {
    IST_TRY(ISTI_CHECK_RESERVED(&file->options, ist_mesh_write_defects_options));
    if (file->options.input_count > 0 && !file->options.inputs)
        return ist_fail(IST_INVALID_ARGUMENT, "there are %zu inputs, but their paths are null",
                        file->options.input_count);
    bool wants_lines = path && isti_has_extension(path, ".obj");
    if (!wants_lines && isti_table_format_of(path, &file->format) != IST_OK)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: the extension of the defects' file must be .csv, .tsv, .npy, .obj, .ply or .vtp",
                        path);
    IST_TRY(isti_output_open(path, &file->output));
    for (size_t i = 0; i < file->options.input_count; i++)
        IST_TRY(isti_output_check_spares(file->output, file->options.inputs[i]));
    IST_TRY(check_spares_meshes(path));
    IST_TRY(ist_mesh_defects(file->mesh, &file->vector));
    file->defects = ist_vector_data(file->vector);
    file->count = ist_vector_count(file->vector);
    return wants_lines ? write_lines(file) : write_table(file);
}

ist_status ist_mesh_write_defects(const ist_mesh *mesh, const char *path,
                                  const ist_mesh_write_defects_options *options) {
    ISTI_REQUIRE(mesh);
    defects_file file = {mesh};
    if (options)
        file.options = *options;
    ist_status status = write_file(path, &file);
    isti_table_writer_release(file.writer);
    isti_output_close(file.output);
    ist_vector_release(file.vector);
    free(file.middles);
    return status;
}

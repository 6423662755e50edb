#include "files/results.h"

#include "base/checked.h"

#include <stdlib.h>

/* The segment's index, the flag, and the eight answers of the mode that has most. */
enum {
    MOST_ARRAYS = 10
};

/* Hands out parts of one block, each large enough for a column of any type. */
typedef struct carver {
    isti_results *results;
    int64_t *next;
    size_t rows;
} carver;

static void *carve(carver *block, size_t arrays) {
    void *part = block->next;
    block->next += arrays * block->rows;
    return part;
}

static void show(isti_results *results, const char *name, isti_cell_type type, const void *data,
                 size_t stride) {
    results->columns[results->column_count++] = (isti_table_column){name, type, data, stride};
}

static ist_strided add_column(carver *block, const char *name, isti_cell_type type, size_t item_bytes) {
    void *data = carve(block, 1);
    show(block->results, name, type, data, item_bytes);
    return (ist_strided){data};
}

static void add_first_contact(carver *block, ist_intersect_outputs *outputs) {
    static const char *const axes[] = {"x", "y", "z"};
    outputs->triangle = add_column(block, "triangle", ISTI_CELL_INT32, sizeof(int32_t));
    outputs->t = add_column(block, "t", ISTI_CELL_FLOAT64, sizeof(double));
    outputs->distance = add_column(block, "distance", ISTI_CELL_FLOAT64, sizeof(double));
    double *points = outputs->point.data = carve(block, 3);
    for (int axis = 0; axis < 3; axis++)
        show(block->results, axes[axis], ISTI_CELL_FLOAT64, points + axis, sizeof(double[3]));
    outputs->u = add_column(block, "u", ISTI_CELL_FLOAT64, sizeof(double));
    outputs->v = add_column(block, "v", ISTI_CELL_FLOAT64, sizeof(double));
}

ist_status isti_results_create(ist_intersect_mode mode, size_t rows, isti_results *results) {
    *results = (isti_results){isti_new(rows, MOST_ARRAYS * sizeof(int64_t), "a batch of results")};
    if (!results->segments)
        return IST_OUT_OF_MEMORY;
    carver block = {results, results->segments, rows};
    ist_intersect_outputs *outputs = &results->outputs;
    add_column(&block, "segment", ISTI_CELL_INT64, sizeof(int64_t));
    outputs->hit.data = carve(&block, 1);
    switch (mode) {
    case IST_INTERSECT_ALL:
        break;
    case IST_INTERSECT_ANY:
        show(results, "hit", ISTI_CELL_FLAG, outputs->hit.data, sizeof(uint8_t));
        return IST_OK;
    case IST_INTERSECT_COUNT:
        outputs->count = add_column(&block, "count", ISTI_CELL_INT64, sizeof(int64_t));
        return IST_OK;
    case IST_INTERSECT_FIRST:
        add_first_contact(&block, outputs);
        return IST_OK;
    }
    return ist_fail(IST_INVALID_ARGUMENT, "%d is not an ist_intersect_mode", (int)mode);
}

void isti_results_release(isti_results *results) {
    free(results->segments);
}

#include <isthmus/mesh_tree.h>

#include "base/checked.h"
#include "base/failure.h"
#include "files/segment_columns.h"
#include "files/table_job.h"
#include "triples.h"

#include <inttypes.h>
#include <stdlib.h>

/* It reads to the end, where some faults of a CSV first show. */
static ist_status find_row(isti_table_reader *reader, uint64_t row, void *rows, ist_mesh_tree_query *query,
                           uint64_t *count) {
    ist_scalar type = isti_table_reader_type(reader);
    ist_triples points = {rows, type, .stride = 3 * (ptrdiff_t)ist_scalar_bytes(type)};
    query->is_float32 = type == IST_FLOAT32;
    for (isti_table_batch batch = {0}; !batch.is_last; *count += batch.count) {
        IST_TRY(isti_table_reader_read(reader, ISTI_BATCH_ROWS, rows, &batch));
        if (row >= *count && row - *count < batch.count) {
            isti_triples_read(points, 2 * (row - *count), query->start);
            isti_triples_read(points, 2 * (row - *count) + 1, query->end);
        }
    }
    return IST_OK;
}

ist_status ist_mesh_tree_load_query(const char *path, uint64_t row, const ist_mesh_tree_load_options *options,
                                    ist_mesh_tree_query *query) {
    ISTI_REQUIRE(query);
    ist_mesh_tree_load_options given = options ? *options : (ist_mesh_tree_load_options){0};
    IST_TRY(ISTI_CHECK_RESERVED(&given, ist_mesh_tree_load_options));
    isti_wanted_columns columns = query->is_ray ? isti_ray_columns : isti_segment_columns;
    columns.choice = given.columns;
    void *rows = isti_new_unset(ISTI_BATCH_ROWS, sizeof(double[6]), "a batch of rows");
    if (!rows)
        return IST_OUT_OF_MEMORY;
    isti_table_reader *reader = NULL;
    uint64_t count = 0;
    ist_status status = isti_open_table(path, &columns, "segment", 0, &reader);
    if (status == IST_OK)
        status = find_row(reader, row, rows, query, &count);
    if (status == IST_OK && row >= count)
        status = ist_fail(IST_BAD_DATA,
                          "%s: there is no segment %" PRIu64 "; it has %" PRIu64 ", which count from 0",
                          path ? path : "standard input", row, count);
    if (status == IST_OK && given.warn)
        isti_table_reader_warn(reader, given.warn, given.warn_context);
    isti_table_reader_close(reader);
    free(rows);
    return status;
}

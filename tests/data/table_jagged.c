/* The tests of jagged columns, which test_table.c runs. */
#include "data/table_rig.h"

#define MOST 200
#define LONGEST 6

/* Plain arrays that go through the same steps. The parts are resizable, and hold the odd cells. */
typedef struct model {
    ist_table *table;
    uint64_t count;
    uint32_t sizes[2 * MOST];
    int32_t cells[2 * MOST][LONGEST];
    uint32_t part_counts[2 * MOST];
} model;

static model *new_model(ist_resource *resource) {
    model *m = calloc(1, sizeof *m);
    CHECK_OK(ist_table_create(IST_TYPE(clusters_view), 0, resource, stream, &m->table));
    return m;
}

static void release_model(model *m) {
    ist_table_release(m->table);
    free(m);
}

static ist_jagged *column_of(const model *m, const char *name) {
    ist_jagged *column = NULL;
    CHECK_OK(ist_table_find_jagged(m->table, name, &column));
    return column;
}

static ist_jagged *copy_on_host(const ist_jagged *column) {
    ist_jagged *copy = NULL;
    CHECK_OK(ist_jagged_create(ist_jagged_type(column), ist_rows_even(0, 0), pools[IST_MEMORY_HOST], NULL,
                               stream, &copy));
    CHECK_OK(ist_jagged_copy(column, stream, copy));
    return copy;
}

static void check_matches(const model *m) {
    ist_jagged *cells = copy_on_host(column_of(m, "cells")), *parts = copy_on_host(column_of(m, "parts"));
    IST_CONST_JAGGED(int32_t) of_cells;
    IST_CONST_JAGGED(part) of_parts;
    CHECK_OK(ist_view_on_host(ist_jagged_ref(cells), IST_TYPED(IST_CONST_JAGGED(int32_t), &of_cells)));
    CHECK_OK(ist_view_on_host(ist_jagged_ref(parts), IST_TYPED(IST_CONST_JAGGED(part), &of_parts)));
    CHECK(ist_table_count(m->table) == m->count && of_cells.row_count == m->count);
    uint64_t total = 0;
    for (uint64_t r = 0; r < m->count; r++) {
        CHECK_EQUAL(ist_row(of_cells, r).count, m->sizes[r]);
        CHECK(memcmp(ist_row(of_cells, r).data, m->cells[r], m->sizes[r] * sizeof(int32_t)) == 0);
        CHECK_EQUAL(ist_row(of_parts, r).count, m->part_counts[r]);
        for (uint32_t k = 0; k < m->part_counts[r]; k++)
            CHECK_EQUAL(ist_item(ist_row(of_parts, r), k).of.index, (r | 1) + 2 * (uint64_t)k);
        total += m->sizes[r];
    }
    CHECK_EQUAL(ist_jagged_capacity(cells), total);
    ist_jagged_release(parts);
    ist_jagged_release(cells);
}

static void set_count(model *m, uint64_t count) {
    for (uint64_t r = m->count; r < count; r++)
        m->sizes[r] = m->part_counts[r] = 0;
    m->count = count;
}

static void resize(model *m, uint64_t count) {
    CHECK_OK(ist_table_resize(m->table, count, NULL, stream));
    set_count(m, count);
}

static void draw_cells(model *m) {
    for (uint64_t r = 0; r < m->count; r++) {
        m->sizes[r] = (uint32_t)below(LONGEST + 1);
        for (uint32_t k = 0; k < m->sizes[r]; k++)
            m->cells[r][k] = (int32_t)below(1000);
    }
}

static ist_jagged *cells_of(const model *m, ist_resource *resource) {
    static int32_t items[2 * MOST * LONGEST];
    uint64_t total = 0;
    for (uint64_t r = 0; r < m->count; total += m->sizes[r++])
        memcpy(items + total, m->cells[r], m->sizes[r] * sizeof *items);
    ist_jagged *jagged = NULL;
    CHECK_OK(ist_jagged_from_items(IST_TYPED(int32_t, items), total,
                                   ist_rows_of_sizes(IST_TYPED(uint32_t, m->sizes), m->count), resource,
                                   stream, &jagged));
    return jagged;
}

static void write_cells(model *m, ist_resource *resource) {
    draw_cells(m);
    ist_jagged *jagged = cells_of(m, resource);
    CHECK_OK(ist_table_write_jagged(m->table, "cells", jagged, stream));
    ist_jagged_release(jagged);
}

static void shape_by_size(const model *m, const char *name, bool is_resizable) {
    ist_rows rows = ist_rows_of_sizes(IST_TYPE(uint32_t), ist_table_column_data(m->table, "size"), m->count);
    CHECK_OK(ist_table_shape_jagged(m->table, name, rows, &(ist_jagged_options){is_resizable}, stream));
}

static bool is_in_reach(const model *m) {
    return ist_resource_space(ist_table_resource(m->table)).device == device;
}

static void shape_and_number(model *m) {
    draw_cells(m);
    CHECK_OK(ist_table_write_column(m->table, "size", 0, IST_TYPED(uint32_t, m->sizes), m->count, stream));
    shape_by_size(m, "cells", false);
    shape_by_size(m, "parts", true);
    ist_ref ref = ist_table_ref(m->table);
    bool numbers = is_in_reach(m) && below(4);
    if (numbers)
        CHECK_OK(LAUNCH("number_cells", m->count, clusters_arguments, ref, ref));
    for (uint64_t r = 0; r < m->count; r++) {
        m->part_counts[r] = numbers ? (m->sizes[r] + (uint32_t)r % 2) / 2 : 0;
        for (uint32_t k = 0; k < m->sizes[r]; k++)
            m->cells[r][k] = numbers ? (int32_t)(r + k) : 0;
    }
}

static void append_by_kernel(model *m, uint64_t count) {
    CHECK_OK(ist_table_reserve(m->table, m->count + count, stream));
    CHECK_OK(ist_table_begin_appends(m->table, stream));
    CHECK_OK(LAUNCH("grow", count, grow_arguments, ist_table_ref(m->table)));
    CHECK_OK(ist_table_end_appends(m->table, stream));
    set_count(m, m->count + count);
}

static void take_a_step(model *m, const model *other) {
    static const cluster rows[MOST];
    uint64_t count = below(MOST);
    ist_table *table = m->table;
    switch (m->count > MOST ? 0 : below(8)) {
    case 0:
        resize(m, below(4) ? count : 0);
        break;
    case 1:
        CHECK_OK(ist_table_append(table, IST_TYPED(cluster, rows), count, stream));
        set_count(m, m->count + count);
        break;
    case 2:
        write_cells(m, pools[below(SPACES)]);
        break;
    case 3:
        shape_and_number(m);
        break;
    case 4:
        CHECK_OK(ist_table_reserve(table, 50 * count, stream));
        break;
    case 5:
        CHECK_OK(ist_table_shrink(table, stream));
        break;
    case 6:
        if (is_in_reach(m))
            append_by_kernel(m, count);
        break;
    default:
        CHECK_OK(ist_table_copy(other->table, stream, table));
        memmove(m, other, sizeof *m);
        m->table = table;
    }
}

static void jagged_columns_follow_random_steps_in_every_space(void) {
    model *models[SPACES];
    for (int k = 0; k < SPACES; k++)
        models[k] = new_model(pools[k]);
    for (int step = 0; step < 1000; step++) {
        model *m = models[below(SPACES)];
        take_a_step(m, models[below(SPACES)]);
        if (below(2))
            check_matches(m);
    }
    for (int k = 0; k < SPACES; k++)
        release_model(models[k]);
}

static void a_kernel_reads_jagged_rows_beside_the_other_columns(void) {
    model *m = new_model(pools[IST_MEMORY_DEVICE]);
    cluster rows[3] = {{4}, {0}, {5}};
    int32_t run = 7;
    ist_ref ref = ist_table_ref(m->table);
    CHECK_OK(ist_table_write_value(m->table, "run", IST_TYPED(int32_t, &run), stream));
    CHECK_OK(ist_table_append(m->table, IST_TYPED(cluster, rows), m->count = 3, stream));
    shape_by_size(m, "cells", false);
    shape_by_size(m, "parts", true);
    CHECK_OK(LAUNCH("number_cells", 3, clusters_arguments, ref, ref));
    CHECK_OK(LAUNCH("sum_parts", 3, clusters_arguments, ref, ref));
    CHECK_OK(ist_table_read(m->table, 0, 3, stream, IST_TYPED(cluster, rows)));
    CHECK(rows[0].sum == 1 + 3 && rows[1].sum == 0 && rows[2].sum == 3 + 5 && rows[2].size == 5);
    run = 0;
    CHECK_OK(ist_table_read_value(m->table, "run", stream, IST_TYPED(int32_t, &run)));
    CHECK_EQUAL(run, 7);
    release_model(m);
}

static void a_column_is_a_jagged_vector_that_follows_its_table(void) {
    model *m = new_model(pools[IST_MEMORY_DEVICE]);
    ist_jagged *parts = column_of(m, "parts"), *cells = column_of(m, "cells");
    const ist_jagged_options resizable = {.is_resizable = true};
    ist_ref ref = ist_table_ref(m->table);
    uint64_t count = 0;
    int64_t sizes[4];
    CHECK_OK(
        ist_table_append(m->table, IST_TYPED(cluster, ((cluster[]){{4}, {0}, {5}})), m->count = 3, stream));
    shape_by_size(m, "cells", false);
    CHECK_OK(ist_table_shape_jagged(m->table, "parts", ist_rows_even(1, 3), &resizable, stream));
    CHECK_OK(LAUNCH("number_cells", 3, clusters_arguments, ref, ref));
    CHECK_FAILS(ist_jagged_count(parts, stream, &count), IST_OVER_LIMIT, "row 0 needed room for 2");
    CHECK_OK(ist_table_shape_jagged(m->table, "parts", ist_jagged_needed_rows(parts), &resizable, stream));
    CHECK_OK(LAUNCH("number_cells", 3, clusters_arguments, ref, ref));
    resize(m, 4);
    CHECK_OK(ist_jagged_read_sizes(parts, 0, 4, stream, sizes));
    CHECK(sizes[0] == 2 && sizes[1] == 0 && sizes[2] == 2 && sizes[3] == 0);
    CHECK_OK(ist_jagged_clear(parts, stream));
    ist_jagged_release(parts);
    CHECK_OK(ist_jagged_count(parts, stream, &count));
    CHECK_EQUAL(count, 0);
    CHECK_OK(ist_table_write_jagged(m->table, "cells", cells, stream));
    int32_t row[5] = {0};
    CHECK_OK(ist_jagged_read_row(cells, 2, 5, stream, IST_TYPED(int32_t, row), &count));
    CHECK(count == 5 && row[0] == 2 && row[4] == 6);
    ist_jagged *copy = copy_on_host(cells);
    CHECK_REFUSED(ist_jagged_copy(copy, stream, cells), "call ist_table_write_jagged");
    CHECK_REFUSED(ist_table_find_jagged(m->table, "run", &cells), "no jagged column 'run'");
    ist_jagged_release(copy);
    release_model(m);
}

static void a_table_on_another_device_takes_rows_on_this_ones_stream(void) {
    ist_resource *far = new_pool(get_device("emu:1"), IST_MEMORY_DEVICE);
    model *m = new_model(pools[IST_MEMORY_DEVICE]);
    ist_table *table = NULL;
    ist_vector *rows = NULL;
    CHECK_OK(ist_table_create(IST_TYPE(clusters_view), 0, far, NULL, &table));
    CHECK_OK(ist_vector_upload(device, IST_TYPED(cluster, (cluster[9]){0}), 9, stream, &rows));
    set_count(m, 9);
    draw_cells(m);
    ist_jagged *cells = cells_of(m, pools[IST_MEMORY_DEVICE]);
    CHECK_OK(ist_table_append(table, IST_TYPE(cluster), ist_vector_data(rows), 9, stream));
    CHECK_OK(ist_table_write_jagged(table, "cells", cells, stream));
    CHECK_OK(ist_table_append(table, IST_TYPE(cluster), ist_vector_data(rows), 9, stream));
    set_count(m, 18);
    CHECK_OK(ist_table_copy(table, stream, m->table));
    check_matches(m);
    ist_jagged_release(cells);
    ist_vector_release(rows);
    ist_table_release(table);
    release_model(m);
    release_pool(far);
}

static void wrong_rows_are_refused_and_change_nothing(void) {
    model *m = new_model(pools[IST_MEMORY_DEVICE]);
    ist_jagged *none = cells_of(m, pools[IST_MEMORY_HOST]);
    int32_t sizes[] = {1, -1};
    resize(m, 2);
    write_cells(m, pools[IST_MEMORY_HOST]);
    CHECK_REFUSED(ist_table_write_jagged(m->table, "cells", none, stream),
                  "2 rows, so its jagged column 'cells' cannot have 0");
    CHECK_REFUSED(ist_table_write_jagged(m->table, "parts", none, stream), "holds part, not int32");
    CHECK_REFUSED(ist_table_write_jagged(m->table, "run", none, stream), "no jagged column 'run'");
    CHECK_REFUSED(ist_table_read_value(m->table, "cells", stream, IST_TYPED(int32_t, sizes)),
                  "no value 'cells'");
    CHECK_REFUSED(ist_table_shape_jagged(m->table, "cells", ist_rows_even(1, 3), NULL, stream),
                  "cannot have 3");
    CHECK_FAILS(ist_table_shape_jagged(m->table, "cells", ist_rows_of_sizes(IST_TYPED(int32_t, sizes), 2),
                                       NULL, stream),
                IST_BAD_DATA, "");
    check_matches(m);
    ist_jagged_release(none);
    release_model(m);
}

static void jagged_columns_share_the_one_allocation_and_transfer(void) {
    ist_resource *direct = NULL;
    CHECK_OK(ist_resource_parse("stats(emu)", &direct));
    model *host = new_model(pools[IST_MEMORY_HOST]), *m = new_model(direct);
    resize(host, MOST);
    shape_and_number(host);
    ist_emu_counters before = counters();
    CHECK_OK(ist_table_copy(host->table, stream, m->table));
    CHECK_OK(ist_table_copy(host->table, stream, m->table));
    CHECK_OK(ist_table_copy(m->table, stream, host->table));
    ist_emu_counters after = counters();
    CHECK_EQUAL(after.allocations - before.allocations, 1);
    CHECK_EQUAL(after.uploads - before.uploads, 2);
    CHECK_EQUAL(after.downloads - before.downloads, 1);
    check_matches(host);
    release_model(m);
    release_model(host);
    release_pool(direct);
}

static ist_status change(int which, const model *m, const model *next, const ist_jagged *cells) {
    switch (which) {
    case 0:
        return ist_table_write_jagged(m->table, "cells", cells, stream);
    case 1:
        return ist_table_shape_jagged(m->table, "cells", ist_rows_even(9, m->count), NULL, stream);
    case 2:
        return ist_table_resize(m->table, 5, NULL, stream);
    case 3:
        return ist_table_resize(m->table, MOST, NULL, stream);
    default:
        return ist_table_copy(next->table, stream, m->table);
    }
}

static void a_failed_allocation_or_copy_leaves_jagged_columns_as_they_were(void) {
    ist_resource *direct = NULL;
    CHECK_OK(ist_resource_parse("stats(emu)", &direct));
    model *next = new_model(pools[IST_MEMORY_HOST]);
    resize(next, 40);
    draw_cells(next);
    ist_jagged *cells = cells_of(next, pools[IST_MEMORY_HOST]);
    for (int which = 0; which < 5; which++) {
        for (uint64_t nth = 0;; nth++) {
            model *m = new_model(direct);
            resize(m, 40);
            shape_and_number(m);
            CHECK_OK(
                ist_emu_configure(device, &(ist_emu_options){.fail_allocation = nth == 0, .fail_copy = nth}));
            ist_status status = change(which, m, next, cells);
            CHECK_OK(ist_emu_configure(device, NULL));
            if (status != IST_OK)
                check_matches(m);
            release_model(m);
            if (status == IST_OK && nth > 0) {
                CHECK(nth > 1);
                break;
            }
        }
    }
    ist_jagged_release(cells);
    release_model(next);
    release_pool(direct);
}

void test_jagged_columns(void) {
    RUN(jagged_columns_follow_random_steps_in_every_space);
    RUN(a_kernel_reads_jagged_rows_beside_the_other_columns);
    RUN(a_column_is_a_jagged_vector_that_follows_its_table);
    RUN(wrong_rows_are_refused_and_change_nothing);
    if (device != ist_device_cpu())
        RUN(a_table_on_another_device_takes_rows_on_this_ones_stream);
    if (device == get_device("emu")) {
        RUN(jagged_columns_share_the_one_allocation_and_transfer);
        RUN(a_failed_allocation_or_copy_leaves_jagged_columns_as_they_were);
    }
}

/* Usage: test_ordering DEVICE
 *
 * Every container goes through the same steps, between the spaces of DEVICE and those of a second emu. */
#include "base/random.h"
#include "data/spaces.h"

#define COUNT 24

IST_RECORD(cell, (uint32_t, value));
IST_TABLE(sheet, cell, IST_JAGGED_COLUMN(cell, notes));

typedef enum kind {
    VECTOR,
    FIXED_VECTOR,
    STACK,
    JAGGED,
    TABLE,
    JAGGED_COLUMN,
    KINDS
} kind;

/* Holds COUNT cells. A jagged column has both a table and a jagged vector. */
typedef struct container {
    ist_vector *vector;
    ist_fixed_vector *fixed;
    ist_stack *stack;
    ist_jagged *jagged;
    ist_table *table;
} container;

/* A space, with the stream that works on its containers. */
typedef struct side {
    ist_resource *pool;
    ist_stream *work;
} side;

static ist_device *device;
static side sides[2 * SPACES];
static uint64_t seed = 1;

static uint64_t below(uint64_t limit) {
    return isti_random(&seed) % limit;
}

static container create(kind k, side in) {
    static const cell zeros[COUNT];
    container c = {0};
    if (k == VECTOR) {
        CHECK_OK(ist_vector_create(IST_TYPE(cell), in.pool, &c.vector));
        CHECK_OK(ist_vector_resize(c.vector, COUNT, NULL, in.work));
    } else if (k == FIXED_VECTOR) {
        CHECK_OK(ist_fixed_vector_create(IST_TYPE(cell), COUNT, in.pool, in.work, &c.fixed));
        CHECK_OK(ist_fixed_vector_assign(c.fixed, IST_TYPED(cell, zeros), COUNT, in.work));
    } else if (k == STACK) {
        CHECK_OK(ist_stack_create(IST_TYPE(cell), COUNT, in.pool, in.work, &c.stack));
        CHECK_OK(ist_stack_assign(c.stack, IST_TYPED(cell, zeros), COUNT, in.work));
    } else if (k == JAGGED) {
        CHECK_OK(
            ist_jagged_create(IST_TYPE(cell), ist_rows_even(COUNT, 1), in.pool, NULL, in.work, &c.jagged));
    } else {
        CHECK_OK(ist_table_create(IST_TYPE(sheet_view), 0, in.pool, in.work, &c.table));
        CHECK_OK(ist_table_resize(c.table, k == TABLE ? COUNT : 1, NULL, in.work));
    }
    if (k == JAGGED_COLUMN) {
        CHECK_OK(ist_table_shape_jagged(c.table, "notes", ist_rows_even(COUNT, 1), NULL, in.work));
        CHECK_OK(ist_table_find_jagged(c.table, "notes", &c.jagged));
    }
    return c;
}

static void release(container c) {
    ist_vector_release(c.vector);
    ist_fixed_vector_release(c.fixed);
    ist_stack_release(c.stack);
    ist_jagged_release(c.jagged);
    ist_table_release(c.table);
}

/* These verbs take the same arguments for every container. */
#define CALL(c, verb, ...)                                                                                   \
    CHECK_OK((c).vector   ? ist_vector_##verb((c).vector, __VA_ARGS__)                                       \
             : (c).fixed  ? ist_fixed_vector_##verb((c).fixed, __VA_ARGS__)                                  \
             : (c).stack  ? ist_stack_##verb((c).stack, __VA_ARGS__)                                         \
             : (c).jagged ? ist_jagged_##verb((c).jagged, __VA_ARGS__)                                       \
                          : ist_table_##verb((c).table, __VA_ARGS__))

static void fill(container c, uint32_t value, ist_stream *on) {
    CALL(c, fill, IST_TYPED(cell, &(cell){value}), on);
}

static void write_cells(container c, const cell *cells, uint64_t count, ist_stream *on) {
    CALL(c, write, 0, IST_TYPED(cell, cells), count, on);
}

static void read_cells(container c, ist_stream *on, cell *cells) {
    CALL(c, read, 0, COUNT, on, IST_TYPED(cell, cells));
}

static void copy(container from, ist_stream *on, container to) {
    CHECK_OK(from.vector  ? ist_vector_copy(from.vector, on, to.vector)
             : from.fixed ? ist_fixed_vector_copy(from.fixed, on, to.fixed)
             : from.stack ? ist_stack_copy(from.stack, on, to.stack)
             : from.table ? ist_table_copy(from.table, on, to.table)
                          : ist_jagged_copy(from.jagged, on, to.jagged));
}

/* What is read from a container, in any space. The size begins `tally`. */
typedef struct report {
    ist_tally tally;
    cell cells[COUNT];
} report;

static void read_report(container c, ist_stream *on, report *out) {
    if (c.fixed)
        CHECK_OK(ist_fixed_vector_read_tally(c.fixed, on, &out->tally));
    if (c.stack)
        CHECK_OK(ist_stack_read_tally(c.stack, on, &out->tally));
    if (c.jagged)
        CHECK_OK(ist_jagged_read_sizes(c.jagged, 0, 1, on, (int64_t *)&out->tally.needed));
    read_cells(c, on, out->cells);
}

static report *new_report(side in) {
    void *block = NULL;
    CHECK_OK(ist_allocate(in.pool, sizeof(report), 0, in.work, &block));
    CHECK_OK(ist_fill(0, sizeof(report), in.work, block));
    return block;
}

/* The first `head` cells have one value, and the rest another. */
static void check_report(container c, side in, report *r, uint64_t head, uint32_t first, uint32_t rest) {
    report found;
    CHECK_OK(ist_copy(r, sizeof found, in.work, &found));
    CHECK(found.tally.needed == COUNT || !(c.fixed || c.stack || c.jagged));
    for (uint64_t i = 0; i < COUNT; i++)
        CHECK_EQUAL(found.cells[i].value, i < head ? first : rest);
    ist_deallocate(in.pool, r, sizeof *r, in.work);
}

static void follow(ist_stream *later, ist_stream *earlier) {
    ist_event *event = new_event(ist_stream_device(earlier), false);
    CHECK_OK(ist_event_record(event, earlier));
    CHECK_OK(ist_stream_wait_event(later, event));
    ist_event_release(event);
}

/* A new stream of either side, which follows the work of both. */
static ist_stream *begin_between(side a, side b) {
    ist_device *of_a = ist_resource_space(a.pool).device, *of_b = ist_resource_space(b.pool).device;
    ist_stream *stream =
        new_stream(of_a == ist_device_cpu() || (of_b != ist_device_cpu() && below(2)) ? of_b : of_a);
    follow(stream, a.work);
    follow(stream, b.work);
    return stream;
}

static void end_between(ist_stream *stream, side a, side b) {
    follow(a.work, stream);
    follow(b.work, stream);
    ist_stream_release(stream);
}

static uint32_t any_value(void) {
    return (uint32_t)below(UINT32_MAX);
}

static void fills_copies_and_reads_between_any_two_spaces_follow_events(void) {
    for (kind k = 0; k < KINDS; k++) {
        for (size_t pair = 0; pair < ist_length(sides) * ist_length(sides); pair++) {
            side a = sides[pair / ist_length(sides)], b = sides[pair % ist_length(sides)];
            container from = create(k, a), to = create(k, b);
            report *r = new_report(a);
            uint32_t value = any_value();
            fill(from, value, a.work);
            ist_stream *stream = begin_between(a, b);
            copy(from, stream, to);
            release(from);
            end_between(stream, a, b);
            stream = begin_between(a, b);
            read_report(to, stream, r);
            release(to);
            end_between(stream, a, b);
            check_report(to, a, r, 0, 0, value);
        }
    }
}

/* Each call moves the container, or sets more than its items, on a stream that may be the other device's. */
static void items_from_any_space_follow_events(void) {
    for (kind k = 0; k < KINDS; k++) {
        for (size_t pair = 0; pair < ist_length(sides) * ist_length(sides); pair++) {
            side a = sides[pair / ist_length(sides)], b = sides[pair % ist_length(sides)];
            container from = create(VECTOR, a), to = create(k, b);
            const cell *cells = ist_vector_data(from.vector);
            report *r = new_report(b);
            uint32_t first = any_value(), rest = any_value();
            fill(from, first, a.work);
            fill(to, rest, b.work);
            ist_stream *stream = begin_between(a, b);
            if (k == VECTOR)
                CHECK_OK(ist_vector_append(to.vector, IST_TYPED(cell, cells), COUNT, stream));
            if (to.table)
                CHECK_OK(ist_table_append(to.table, IST_TYPED(cell, cells), COUNT, stream));
            if (k == STACK)
                CHECK_OK(ist_stack_assign(to.stack, IST_TYPED(cell, cells), COUNT, stream));
            if (k == JAGGED) {
                release(to);
                CHECK_OK(ist_jagged_from_items(IST_TYPED(cell, cells), COUNT, ist_rows_even(COUNT, 1), b.pool,
                                               stream, &to.jagged));
            }
            write_cells(to, cells, 5, stream);
            end_between(stream, a, b);
            read_report(to, b.work, r);
            check_report(to, b, r, k == STACK || k == JAGGED ? COUNT : 5, first, rest);
            CHECK_OK(ist_stream_wait(a.work));
            release(from);
            release(to);
        }
    }
}

static void sizes_from_any_space_follow_events(void) {
    for (size_t pair = 0; pair < ist_length(sides) * ist_length(sides); pair++) {
        side a = sides[pair / ist_length(sides)], b = sides[pair % ist_length(sides)];
        container sizes = create(VECTOR, a), made = {0};
        uint32_t size = 1 + (uint32_t)below(9);
        fill(sizes, size, a.work);
        ist_stream *stream = begin_between(a, b);
        ist_rows rows = ist_rows_of_sizes(IST_TYPE(uint32_t), ist_vector_data(sizes.vector), COUNT);
        CHECK_OK(ist_jagged_create(IST_TYPE(cell), rows, b.pool, NULL, stream, &made.jagged));
        CHECK_EQUAL(ist_jagged_capacity(made.jagged), size * COUNT);
        end_between(stream, a, b);
        release(sizes);
        release(made);
    }
}

/* A capture refuses whatever would block. */
static void copies_fills_and_size_reads_may_be_captured(void) {
    side own = sides[IST_MEMORY_DEVICE], pinned = sides[IST_MEMORY_PINNED];
    for (kind k = 0; k < KINDS; k++) {
        container from = create(k, own), to = create(k, own), ones = create(VECTOR, own);
        const cell *cells = ist_vector_data(ones.vector);
        report *r = new_report(pinned);
        ist_graph *graph = NULL;
        uint64_t count = 0;
        fill(ones, 1, own.work);
        follow(own.work, pinned.work);
        CHECK_OK(ist_stream_begin_capture(own.work));
        if (k == FIXED_VECTOR) {
            CHECK_OK(ist_fixed_vector_clear(from.fixed, own.work));
            CHECK_OK(ist_fixed_vector_assign(from.fixed, IST_TYPED(cell, cells), COUNT, own.work));
            CHECK(ist_fixed_vector_count(from.fixed, own.work, &count) != IST_OK);
        }
        if (k == JAGGED)
            CHECK(ist_jagged_pack(from.jagged, own.work, &(ist_jagged *){NULL}) != IST_OK);
        fill(from, 7, own.work);
        write_cells(from, cells, 3, own.work);
        copy(from, own.work, to);
        read_report(to, own.work, r);
        CHECK_OK(ist_stream_end_capture(own.work, &graph));
        CHECK_OK(ist_graph_launch(graph, own.work));
        fill(to, 9, own.work);
        CHECK_OK(ist_graph_launch(graph, own.work));
        follow(pinned.work, own.work);
        check_report(to, pinned, r, 3, 1, 7);
        ist_graph_release(graph);
        release(from);
        release(to);
        release(ones);
    }
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    for (int k = 0; k < 2 * SPACES; k++) {
        sides[k].pool = new_pool(k < SPACES ? device : get_device("emu:1"), (ist_memory_kind)(k % SPACES));
        sides[k].work = new_stream(ist_resource_space(sides[k].pool).device);
    }
    RUN(fills_copies_and_reads_between_any_two_spaces_follow_events);
    RUN(items_from_any_space_follow_events);
    RUN(sizes_from_any_space_follow_events);
    RUN_IF(has_graphs(device), copies_fills_and_size_reads_may_be_captured);
    for (int k = 0; k < 2 * SPACES; k++) {
        ist_stream_release(sides[k].work);
        release_pool(sides[k].pool);
    }
    return 0;
}

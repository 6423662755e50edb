/* Usage: test_table DEVICE */
#include "data/table_rig.h"

#define MOST 1000

typedef struct linked {
    struct linked *next;
} linked;
IST_DESCRIBE(linked, (ist_address, next));
IST_TABLE(other_event, deposit, IST_VALUE(uint8_t, flag), IST_VALUE(float, total));

static const deposit blank = {.share = {{-1}}, .source = {-1}};

static deposit numbered[2 * MOST];

/* It holds the first `count` numbered rows. */
static ist_table *new_table(const ist_type *type, ist_resource *resource, uint64_t capacity, uint64_t count) {
    ist_table *table = NULL;
    CHECK_OK(ist_table_create(type, capacity, resource, stream, &table));
    CHECK_OK(ist_table_append(table, IST_TYPED(deposit, numbered), count, stream));
    return table;
}

static const deposit *rows_of(const ist_table *table) {
    static deposit found[3 * MOST];
    CHECK(ist_table_count(table) <= ist_length(found));
    CHECK_OK(ist_table_read(table, 0, ist_table_count(table), stream, IST_TYPED(deposit, found)));
    return found;
}

static bool are_same_bytes(const void *a, const void *b, size_t bytes) {
    return memcmp(a, b, bytes) == 0;
}

static void check_holds(const ist_table *table, const deposit *expected, uint64_t count) {
    CHECK(ist_table_count(table) == count && ist_table_capacity(table) >= count);
    CHECK(are_same_bytes(rows_of(table), expected, count * sizeof(deposit)));
}

static double total_of(const ist_table *table) {
    double total = -1;
    CHECK_OK(ist_table_read_value(table, "total", stream, IST_TYPED(double, &total)));
    return total;
}

/* A plain array that goes through the same steps. */
typedef struct model {
    ist_table *table;
    deposit rows[2 * MOST];
    uint64_t count;
    double total;
} model;

static void change_a_column(model *m, uint64_t first, uint64_t count) {
    static float positions[2 * MOST][3];
    for (uint64_t i = 0; i < count; i++)
        for (int k = 0; k < 3; k++)
            m->rows[first + i].position[k] = positions[i][k] = (float)below(99);
    CHECK_OK(
        ist_table_write_column(m->table, "position", first, IST_TYPED(float, *positions), count, stream));
}

static void take_a_step(model *m, const model *other) {
    uint64_t first = below(m->count + 1), some = below(m->count - first + 1), count = below(MOST);
    const deposit *value = &numbered[below(MOST)];
    switch (m->count > MOST ? 0 : below(10)) {
    case 0:
        CHECK_OK(ist_table_resize(m->table, count, NULL, stream));
        for (uint64_t i = m->count; i < count; i++)
            m->rows[i] = blank;
        m->count = count;
        break;
    case 1:
        CHECK_OK(ist_table_append(m->table, IST_TYPED(deposit, value), count % 300, stream));
        memcpy(m->rows + m->count, value, count % 300 * sizeof *value);
        m->count += count % 300;
        break;
    case 2:
        CHECK_OK(ist_table_write(m->table, first, IST_TYPED(deposit, value), some, stream));
        memcpy(m->rows + first, value, some * sizeof *value);
        break;
    case 3:
        change_a_column(m, first, some);
        break;
    case 4:
        CHECK_OK(ist_table_fill(m->table, IST_TYPED(deposit, value), stream));
        for (uint64_t i = 0; i < m->count; i++)
            m->rows[i] = *value;
        break;
    case 5:
        CHECK_OK(ist_table_fill_column(m->table, "share", IST_TYPED(part, &value->share), stream));
        for (uint64_t i = 0; i < m->count; i++)
            m->rows[i].share = value->share;
        break;
    case 6:
        CHECK_OK(ist_table_reserve(m->table, 8 * count, stream));
        CHECK(ist_table_capacity(m->table) >= 8 * count);
        break;
    case 7:
        CHECK_OK(ist_table_shrink(m->table, stream));
        CHECK_EQUAL(ist_table_capacity(m->table), m->count);
        break;
    case 8:
        m->total = value->energy;
        CHECK_OK(ist_table_write_value(m->table, "total", IST_TYPED(double, &value->energy), stream));
        break;
    default:
        CHECK_OK(ist_table_copy(other->table, stream, m->table));
        memmove(m->rows, other->rows, other->count * sizeof *value);
        m->count = other->count;
        m->total = other->total;
    }
}

static void random_steps_in_every_space_match_a_plain_array(void) {
    static model models[SPACES];
    for (int k = 0; k < SPACES; k++)
        models[k].table = new_table(IST_TYPE(event_view), pools[k], 0, 0);
    for (int step = 0; step < 1000; step++) {
        model *m = &models[below(SPACES)];
        take_a_step(m, &models[below(SPACES)]);
        if (below(3) == 0) {
            check_holds(m->table, m->rows, m->count);
            CHECK(total_of(m->table) == m->total);
        }
    }
    for (int k = 0; k < SPACES; k++)
        ist_table_release(models[k].table);
}

static void kernels_reach_cells_and_whole_rows(void) {
    static deposit expected[MOST];
    for (int i = 0; i < MOST; i++) {
        expected[i] = numbered[i];
        expected[i].energy *= 2;
        expected[i].position[2] = numbered[i].share.fraction;
    }
    ist_table *from = NULL;
    CHECK_OK(ist_table_upload(device, IST_TYPED(deposit, numbered), MOST, stream, &from));
    for (int k = IST_MEMORY_DEVICE; k < SPACES; k++) {
        ist_table *to = new_table(k % 2 ? IST_TYPE(event_view) : IST_TYPE(deposit), pools[k], 3, 0);
        ist_ref ref = ist_table_ref(to);
        CHECK_OK(ist_table_resize(to, MOST, &(ist_resize_options){.leaves_unset = true}, stream));
        CHECK_OK(LAUNCH("shift", MOST, shift_arguments, ist_table_ref(from), ref));
        check_holds(to, expected, MOST);
        ist_table_release(to);
    }
    ist_table_release(from);
}

static void a_described_struct_is_a_row_and_its_padding_is_read_as_zeros(void) {
    padded expected[50], found[50];
    memset(expected, 0, sizeof expected);
    memset(found, 0xee, sizeof found);
    for (int i = 0; i < 50; i++) {
        expected[i].small = 5;
        expected[i].large = expected[i].tail[2] = (uint16_t)i;
        expected[i].cause = ist_null(hit_id);
    }
    ist_table *table = NULL;
    CHECK_OK(ist_table_create(IST_TYPE(padded), 0, pools[IST_MEMORY_DEVICE], stream, &table));
    CHECK_OK(ist_table_resize(table, 50, NULL, stream));
    CHECK_OK(LAUNCH("bump", 50, padded_arguments, ist_table_ref(table)));
    CHECK_OK(ist_table_read(table, 0, 50, stream, IST_TYPED(padded, found)));
    CHECK(are_same_bytes(found, expected, sizeof found));
    ist_table_release(table);
}

static void a_column_serves_as_a_span_of_its_elements(void) {
    ist_table *table = new_table(IST_TYPE(deposit), pools[IST_MEMORY_DEVICE], 0, 10);
    ist_ref positions = ist_table_column_ref(table, "position");
    CHECK_OK(ist_table_reserve(table, 500, stream));
    CHECK_OK(LAUNCH("negate", 30, span_arguments, positions));
    float found[2][3];
    CHECK_OK(ist_table_read_column(table, "position", 8, 2, stream, IST_TYPED(float, *found)));
    CHECK(found[0][0] == -9 && found[1][2] == -12 && rows_of(table)[9].energy == 9);
    ist_table_release(table);
}

static void host_code_has_the_same_views_and_every_column_is_aligned(void) {
    ist_table *table = new_table(IST_TYPE(event_view), pools[IST_MEMORY_HOST], 0, 37);
    event_view view;
    CHECK_OK(ist_view_on_host(ist_table_ref(table), IST_TYPED(event_view, &view)));
    IST_CONST_COLUMNS(deposit) rows = ist_const_columns(deposit, view.columns);
    CHECK_EQUAL(((uintptr_t)rows.energy.data | (uintptr_t)rows.position.data | (uintptr_t)rows.share.data |
                 (uintptr_t)rows.source.data) %
                    256,
                0);
    CHECK_EQUAL(ist_slice(rows.energy, ist_ids(rows.position)).count, 37);
    IST_FOR_EACH (deposit_id, id, ist_ids(rows.source)) {
        deposit row = ist_get_row(deposit, rows, id);
        CHECK(are_same_bytes(&row, &numbered[id.index], sizeof row));
    }
    CHECK(*view.flag == 0 && *view.total == 0 && ist_is_null(view.medium->main_parts[1].of));
    ist_table_release(table);
}

static void values_that_kernels_write_reach_the_host(void) {
    ist_table *table = new_table(IST_TYPE(event_view), pools[IST_MEMORY_DEVICE], 0, MOST);
    uint8_t flag = 0;
    material medium = {.density = 4};
    CHECK_OK(ist_table_write_value(table, "medium", IST_TYPED(material, &medium), stream));
    CHECK_OK(LAUNCH("sum", MOST, event_arguments, ist_table_ref(table), ist_table_ref(table)));
    CHECK_OK(ist_table_read_value(table, "flag", stream, IST_TYPED(uint8_t, &flag)));
    CHECK(flag == 1 && total_of(table) == 2.0 * MOST * (MOST - 1));
    ist_table_release(table);
}

/* The rows from `first` on are distinct numbered ones. */
static void check_appended(const ist_table *table, uint64_t first, uint64_t run_length) {
    bool is_seen[2 * MOST] = {0};
    const deposit *rows = rows_of(table);
    CHECK(are_same_bytes(rows, numbered, first * sizeof *rows));
    for (uint64_t i = first; i < ist_table_count(table); i++) {
        uint64_t number = (uint64_t)rows[i].source.index;
        CHECK(number < ist_length(is_seen) && !is_seen[number]);
        CHECK(are_same_bytes(&rows[i], &numbered[number], sizeof *rows));
        CHECK(run_length ? number % run_length == (i - first) % run_length : number % 3 != 0);
        is_seen[number] = true;
    }
}

static void kernels_append_rows_and_an_overflow_names_the_capacity_to_reserve(void) {
    for (uint32_t length = 0; length < 3; length++) {
        const char *kernel = length ? "emit_runs" : "emit_rows";
        uint64_t expected = 5 + (length ? length * 900 : 600);
        ist_table *table = new_table(IST_TYPE(event_view), pools[IST_MEMORY_DEVICE], 64, 5);
        for (int round = 0; round < 2; round++) {
            CHECK_OK(ist_table_begin_appends(table, stream));
            CHECK_OK(LAUNCH(kernel, 900, emit_arguments, ist_table_ref(table), length));
            ist_tally tally;
            CHECK_OK(ist_table_read_tally(table, stream, &tally));
            CHECK_FAILS(ist_table_end_appends(table, stream), IST_OVER_LIMIT, "of deposit overflowed");
            CHECK(tally.needed == expected && ist_table_count(table) == ist_tally_count(tally));
            CHECK(ist_table_capacity(table) - ist_table_count(table) <= (length == 2));
            check_appended(table, 5, length);
            CHECK_OK(ist_table_resize(table, 5, NULL, stream));
            CHECK_OK(ist_table_reserve(table, round ? expected : expected - 1, stream));
        }
        CHECK_OK(ist_table_begin_appends(table, stream));
        CHECK_OK(LAUNCH(kernel, 900, emit_arguments, ist_table_ref(table), length));
        CHECK_OK(ist_table_end_appends(table, stream));
        CHECK(ist_table_count(table) == expected && total_of(table) == 0);
        check_appended(table, 5, length);
        ist_table_release(table);
    }
}

static void a_tally_that_was_overwritten_drops_no_rows(void) {
    ist_table *table = new_table(IST_TYPE(deposit), pools[IST_MEMORY_HOST], 9, 5);
    IST_TABLE_APPENDER(deposit) view;
    CHECK_OK(ist_table_begin_appends(table, stream));
    CHECK_OK(ist_view_on_host(ist_table_ref(table), IST_TYPED(IST_TABLE_APPENDER(deposit), &view)));
    view.tally->needed = 2;
    CHECK_FAILS(ist_table_end_appends(table, stream), IST_BAD_DATA, "its tally counts 2");
    check_holds(table, numbered, 5);
    ist_table_release(table);
}

static void appended_rows_are_used_and_counted_without_a_wait(void) {
    ist_table *table = new_table(IST_TYPE(deposit), pools[IST_MEMORY_DEVICE], 100, 100);
    void *pinned = NULL;
    CHECK_OK(ist_allocate(pools[IST_MEMORY_PINNED], sizeof(ist_tally), 0, stream, &pinned));
    CHECK_OK(ist_table_resize(table, 2, NULL, stream));
    CHECK_OK(ist_table_begin_appends(table, stream));
    CHECK_OK(LAUNCH("emit_rows", 30, emit_arguments, ist_table_ref(table)));
    CHECK_OK(LAUNCH("mark_appended", 100, emit_arguments, ist_table_ref(table)));
    CHECK_OK(ist_table_read_tally(table, stream, pinned));
    CHECK_OK(ist_table_end_appends(table, stream));
    CHECK_EQUAL(ist_tally_count(*(ist_tally *)pinned), 22);
    CHECK_OK(ist_table_resize(table, 100, &(ist_resize_options){.leaves_unset = true}, stream));
    const deposit *rows = rows_of(table);
    for (int i = 0; i < 100; i++)
        CHECK_EQUAL(rows[i].share.fraction == 0.5f, i < 22);
    ist_deallocate(pools[IST_MEMORY_PINNED], pinned, sizeof(ist_tally), stream);
    ist_table_release(table);
}

static void a_table_is_copied_to_and_from_another_device(void) {
    ist_resource *far = new_pool(get_device("emu:1"), IST_MEMORY_DEVICE);
    ist_table *source = new_table(IST_TYPE(event_view), pools[IST_MEMORY_DEVICE], 0, MOST), *between = NULL;
    ist_table *back = new_table(IST_TYPE(event_const_view), pools[IST_MEMORY_DEVICE], MOST + 1, 0);
    CHECK_OK(ist_table_create(IST_TYPE(event_view), 0, far, NULL, &between));
    CHECK_OK(ist_table_copy(source, device == ist_device_cpu() ? NULL : stream, between));
    CHECK_OK(ist_table_copy(between, device == ist_device_cpu() ? NULL : stream, back));
    check_holds(back, numbered, MOST);
    ist_table_release(back);
    ist_table_release(between);
    ist_table_release(source);
    release_pool(far);
}

static void a_released_table_lasts_until_its_queued_conversion_has_run(void) {
    ist_stream *other = new_stream(device);
    ist_vector *records = NULL;
    static deposit found[MOST];
    CHECK_OK(ist_vector_upload(device, IST_TYPED(deposit, found), MOST, other, &records));
    for (int round = 0; round < 10; round++) {
        ist_table *source = new_table(IST_TYPE(deposit), pools[IST_MEMORY_DEVICE], MOST, MOST);
        CHECK_OK(ist_stream_wait(stream));
        CHECK_OK(ist_table_read(source, 0, MOST, other, IST_TYPE(deposit), ist_vector_data(records)));
        ist_table_release(source);
        ist_table *next = NULL;
        CHECK_OK(ist_table_create(IST_TYPE(deposit), MOST, pools[IST_MEMORY_DEVICE], NULL, &next));
        CHECK_OK(ist_table_resize(next, MOST, NULL, NULL));
        CHECK_OK(ist_stream_wait(ist_stream_default(device)));
        CHECK_OK(ist_vector_read(records, 0, MOST, other, IST_TYPED(deposit, found)));
        CHECK(are_same_bytes(found, numbered, sizeof found));
        ist_table_release(next);
    }
    ist_vector_release(records);
    ist_stream_release(other);
}

static void a_wrong_call_is_refused_and_changes_nothing(void) {
    ist_table *table = new_table(IST_TYPE(event_view), pools[IST_MEMORY_DEVICE], 0, 3);
    ist_table *bare = new_table(IST_TYPE(deposit), pools[IST_MEMORY_DEVICE], 0, 3);
    ist_table *other = new_table(IST_TYPE(other_event_view), pools[IST_MEMORY_HOST], 0, 3);
    float x[3] = {0};
    part piece = {0};
    CHECK_REFUSED(ist_table_append(table, IST_TYPED(part, &piece), 1, stream), "holds deposit, not part");
    CHECK_REFUSED(ist_table_fill(table, IST_TYPED(part, &piece), stream), "holds deposit, not part");
    CHECK_REFUSED(ist_table_write(table, 1, IST_TYPED(deposit, numbered), 3, stream),
                  "3 rows, so not 3 from index 1");
    CHECK_REFUSED(ist_table_read_column(table, "position", 3, 1, stream, IST_TYPED(float, x)), "has 3 rows");
    CHECK_REFUSED(ist_table_read_column(table, "total", 0, 1, stream, IST_TYPED(float, x)),
                  "no column 'total'");
    CHECK_REFUSED(ist_table_fill_column(table, "energy", IST_TYPED(float, x), stream),
                  "the column 'energy' holds float64, not float32");
    CHECK_REFUSED(ist_table_write_value(table, "total", IST_TYPED(float, x), stream),
                  "the value 'total' holds float64");
    CHECK_REFUSED(ist_table_read_value(bare, "energy", stream, IST_TYPED(float, x)), "no value 'energy'");
    CHECK_REFUSED(ist_table_copy(bare, stream, table), "made as event_view, not deposit");
    CHECK_REFUSED(ist_table_copy(other, stream, table), "field 'total': expected float64, not float32");
    CHECK_FAILS(ist_table_resize(table, UINT64_C(1) << 31, NULL, stream), IST_OVER_LIMIT,
                "at most 2147483647");
    CHECK_REFUSED(ist_table_resize(table, 1, &(ist_resize_options){.reserved = {1}}, stream), "reserved");
    CHECK_REFUSED(ist_table_end_appends(table, stream), "before ist_table_begin_appends");

    CHECK_REFUSED(LAUNCH("emit_rows", 1, emit_arguments, ist_table_ref(table)),
                  "before ist_table_begin_appends");
    CHECK_REFUSED(LAUNCH("bump", 1, padded_arguments, ist_table_ref(table)), "holds deposit, not padded");
    CHECK_REFUSED(LAUNCH("negate", 1, span_arguments, ist_table_ref(table)),
                  "cannot serve as 'span of float32'");
    CHECK_REFUSED(LAUNCH("negate", 1, span_arguments, ist_table_column_ref(table, "enrgy")),
                  "no member 'enrgy'");
    CHECK_REFUSED(LAUNCH("negate", 1, span_arguments, ist_table_column_ref(table, "energy")),
                  "holds float64");
    CHECK_REFUSED(LAUNCH("sum", 1, event_arguments, ist_table_ref(bare)),
                  "made as deposit, not event_const_view");
    if (device != ist_device_cpu()) {
        IST_COLUMNS(deposit) columns;
        CHECK_REFUSED(ist_view_on_host(ist_table_ref(table), IST_TYPED(IST_COLUMNS(deposit), &columns)),
                      "cannot reach");
    }

    CHECK_OK(ist_table_begin_appends(bare, stream));
    CHECK_REFUSED(ist_table_begin_appends(bare, stream), "call ist_table_end_appends first");
    CHECK_REFUSED(ist_table_reserve(bare, 9, stream), "call ist_table_end_appends first");
    CHECK_REFUSED(ist_table_copy(bare, stream, bare), "call ist_table_end_appends first");
    check_holds(table, numbered, 3);
    check_holds(bare, numbered, 3);
    ist_table_release(other);
    ist_table_release(bare);
    ist_table_release(table);
}

static void a_type_that_makes_no_table_is_refused(void) {
    ist_resource *host = pools[IST_MEMORY_HOST];
    ist_table *table = NULL;
    CHECK_REFUSED(ist_table_create(IST_TYPE(float), 0, host, NULL, &table), "float32 is none");
    ist_field member = {"total", IST_TYPE(double), 8};
    ist_type view = {"by_hand",         IST_TYPE_TABLE,  0, 48, 8, IST_TYPE(part),
                     .fields = &member, .field_count = 1};
    CHECK_REFUSED(ist_table_create(&view, 0, host, NULL, &table), "belongs at byte 32, not 8");
    member.offset = 32;
    CHECK_REFUSED(ist_table_create(&view, 0, host, NULL, &table), "must have 40 bytes, not 48");
    member.role = IST_FIELD_COLLECTION;
    CHECK_REFUSED(ist_table_create(&view, 0, host, NULL, &table), "member 'total' is");
    if (device != ist_device_cpu())
        CHECK_REFUSED(ist_table_create(IST_TYPE(linked), 0, pools[IST_MEMORY_DEVICE], NULL, &table),
                      "linked.next is a pointer");

    CHECK_OK(ist_table_create(IST_TYPE(linked), 0, host, NULL, &table));
    ist_type small = {"columns", IST_TYPE_COLUMNS, 0, 8, 8, IST_TYPE(linked)};
    CHECK_REFUSED(ist_view_on_host(ist_table_ref(table), &small, &(uint64_t){0}), "cannot serve as");
    ist_table_release(table);
}

static void a_table_is_one_allocation_and_its_copy_one_transfer(void) {
    ist_resource *direct = NULL;
    CHECK_OK(ist_resource_parse("stats(emu)", &direct));
    ist_table *host = new_table(IST_TYPE(event_view), pools[IST_MEMORY_HOST], MOST + 300, MOST);
    ist_emu_counters before = counters();
    ist_table *table = new_table(IST_TYPE(event_view), direct, MOST + 300, 0);
    CHECK_OK(ist_table_copy(host, stream, table));
    CHECK_OK(ist_table_copy(table, stream, host));
    ist_emu_counters after = counters();
    CHECK_EQUAL(after.allocations - before.allocations, 1);
    CHECK_EQUAL(after.uploads - before.uploads, 1);
    CHECK_EQUAL(after.downloads - before.downloads, 1);

    /* A destination that is too small takes the layout. */
    CHECK_OK(ist_table_resize(table, 0, NULL, stream));
    CHECK_OK(ist_table_shrink(table, stream));
    CHECK_OK(ist_table_copy(host, stream, table));
    CHECK_EQUAL(counters().uploads - after.uploads, 1);

    /* Much unused room stays behind. */
    CHECK_OK(ist_table_reserve(host, 100000, stream));
    CHECK_OK(ist_table_reserve(table, 100000, stream));
    before = counters();
    CHECK_OK(ist_table_copy(host, stream, table));
    CHECK_EQUAL(counters().uploaded_bytes - before.uploaded_bytes, 256 + MOST * sizeof(deposit));

    /* Records go up in one transfer, and the device converts them. */
    before = counters();
    CHECK_OK(ist_table_write(table, 0, IST_TYPED(deposit, numbered), MOST, stream));
    after = counters();
    CHECK(after.uploads - before.uploads == 1 && after.launches - before.launches == 1);
    check_holds(table, numbered, MOST);
    ist_table_release(table);
    ist_table_release(host);
    release_pool(direct);
}

static void a_failed_allocation_or_copy_leaves_the_table_as_it_was(void) {
    ist_resource *direct = NULL;
    CHECK_OK(ist_resource_parse("stats(emu)", &direct));
    ist_table *table = new_table(IST_TYPE(event_view), direct, 3, 3), *refused = NULL;
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_allocation = 1}));
    CHECK(ist_table_create(IST_TYPE(event_view), 3, direct, stream, &refused) == IST_OUT_OF_MEMORY);
    for (uint64_t nth = 0;; nth++) {
        CHECK_OK(
            ist_emu_configure(device, &(ist_emu_options){.fail_allocation = nth == 0, .fail_copy = nth}));
        ist_status status = ist_table_append(table, IST_TYPED(deposit, numbered + 3), 7, stream);
        CHECK_OK(ist_emu_configure(device, NULL));
        check_holds(table, numbered, status == IST_OK ? 10 : 3);
        if (status == IST_OK) {
            CHECK(nth > 6);
            break;
        }
    }
    CHECK_OK(ist_table_begin_appends(table, stream));
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_copy = 1}));
    CHECK(ist_table_end_appends(table, stream) != IST_OK);
    CHECK_OK(ist_table_end_appends(table, stream));
    ist_table_release(table);
    release_pool(direct);
}

int main(int argc, char **argv) {
    start_tests(argc, argv);
    for (size_t i = 0; i < ist_length(numbered); i++)
        numbered[i] = deposit_number(i);
    RUN(random_steps_in_every_space_match_a_plain_array);
    RUN(kernels_reach_cells_and_whole_rows);
    RUN(a_described_struct_is_a_row_and_its_padding_is_read_as_zeros);
    RUN(a_column_serves_as_a_span_of_its_elements);
    RUN(host_code_has_the_same_views_and_every_column_is_aligned);
    RUN(values_that_kernels_write_reach_the_host);
    RUN(kernels_append_rows_and_an_overflow_names_the_capacity_to_reserve);
    RUN(a_tally_that_was_overwritten_drops_no_rows);
    RUN(appended_rows_are_used_and_counted_without_a_wait);
    RUN(a_table_is_copied_to_and_from_another_device);
    RUN(a_released_table_lasts_until_its_queued_conversion_has_run);
    RUN(a_wrong_call_is_refused_and_changes_nothing);
    RUN(a_type_that_makes_no_table_is_refused);
    if (strcmp(argv[1], "emu") == 0) {
        RUN(a_table_is_one_allocation_and_its_copy_one_transfer);
        RUN(a_failed_allocation_or_copy_leaves_the_table_as_it_was);
    }
    test_jagged_columns();
    end_tests();
    return 0;
}

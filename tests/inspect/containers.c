/* Printing and comparing the library's containers. */
#include "inspect/rig.h"

#include "io/json.h"

IST_TABLE(event, hit, IST_VALUE(double, total), IST_JAGGED_COLUMN(int32_t, cells));
IST_PARAMS(optics, (float, gains));
IST_PARAMS(setup, (hit, hits), IST_VALUE(double, step), IST_GROUP(optics, optics));
IST_ID(track);
IST_STATE(tracks, track, (hit_id, last), IST_ROWS(float, shares));

static const hit hits[] = {{1, {2, 3, 4}, 5}, {6, {7, 8, 9}, 10}};
#define HIT_LINES                                                                                            \
    "[0] {energy: 1, position: [2, 3, 4], cell: 5}\n[1] {energy: 6, position: [7, 8, 9], cell: 10}\n"

static ist_resource *far_pool(void) {
    return pools[IST_MEMORY_DEVICE];
}

static ist_jagged *new_rows(ist_resource *resource, int32_t first_size, int32_t last_item) {
    const int32_t sizes[] = {first_size, 3 - first_size}, items[] = {7, 8, last_item};
    ist_jagged *jagged = NULL;
    CHECK_OK(ist_jagged_from_items(IST_TYPED(int32_t, items), 3,
                                   ist_rows_of_sizes(IST_TYPED(int32_t, sizes), 2), resource, stream,
                                   &jagged));
    return jagged;
}

static isti_json *parsed(ist_part part) {
    char *text = NULL;
    isti_json *root = NULL;
    CHECK_OK(ist_part_print_to_string(part, &(ist_print_options){.is_json = true}, stream, &text));
    CHECK_OK(isti_json_parse((isti_span){text, strlen(text)}, &root));
    free(text);
    return root;
}

static void vectors_show_the_items_that_they_hold(void) {
    ist_vector *vector = NULL;
    ist_fixed_vector *fixed = NULL;
    CHECK_OK(ist_vector_upload(device, IST_TYPED(hit, hits), 2, stream, &vector));
    CHECK_PRINTS(WHOLE(ist_vector_ref(vector)), NULL, "items: 2 items of hit in @\n" HIT_LINES);
    CHECK_OK(ist_fixed_vector_create(IST_TYPE(hit), 5, far_pool(), stream, &fixed));
    CHECK_OK(ist_fixed_vector_assign(fixed, IST_TYPED(hit, hits), 2, stream));
    CHECK_PRINTS(WHOLE(ist_fixed_vector_ref(fixed)), NULL, "items: 2 items of hit in @\n" HIT_LINES);
    CHECK_PRINTS(ist_part_of(ist_fixed_vector_ref(fixed), "cell"), NULL,
                 "items[].cell: 2 items of int32 in @\n[0] 5\n[1] 10\n");
    CHECK_PRINTS(ist_part_of(ist_fixed_vector_slice_ref(fixed, 1, 1), "cell"), NULL,
                 "items[].cell: 1 item of int32 in @\n[0] 10\n");
    CHECK_EQUAL(
        compared(WHOLE(ist_vector_ref(vector)), WHOLE(ist_fixed_vector_ref(fixed)), NULL).differing_count, 0);

    IST_APPENDER(hit) appender;
    CHECK_OK(
        ist_view_on_device(ist_fixed_vector_ref(fixed), stream, IST_TYPED(IST_APPENDER(hit), &appender)));
    CHECK_OK(ist_copy(&(ist_tally){9, ~UINT64_C(2)}, sizeof(ist_tally), stream, appender.tally));
    CHECK_PRINTS(WHOLE(ist_fixed_vector_ref(fixed)), NULL,
                 "items: 2 items of hit in @ (overflowed: needed 9)\n" HIT_LINES);
    CHECK_TEXT(compared(WHOLE(ist_vector_ref(vector)), WHOLE(ist_fixed_vector_ref(fixed)), NULL).text,
               "items[2] is absent in the first and lost in the second; 7 of 9 items differ; "
               "there are 2 in the first and 2 (overflowed: needed 9) in the second");
    ist_fixed_vector *twin = NULL;
    IST_APPENDER(hit) twins;
    CHECK_OK(ist_fixed_vector_create(IST_TYPE(hit), 2, far_pool(), stream, &twin));
    CHECK_OK(ist_fixed_vector_assign(twin, IST_TYPED(hit, hits), 2, stream));
    CHECK_OK(ist_view_on_device(ist_fixed_vector_ref(twin), stream, IST_TYPED(IST_APPENDER(hit), &twins)));
    CHECK_OK(ist_copy(appender.tally, sizeof(ist_tally), stream, twins.tally));
    CHECK_TEXT(compared(WHOLE(ist_fixed_vector_ref(twin)), WHOLE(ist_fixed_vector_ref(fixed)), NULL).text,
               "0 of 2 items differ; both sides overflowed, and what they lost is not compared");
    ist_fixed_vector_release(twin);
    CHECK_OK(ist_copy(&(ist_tally){6}, sizeof(ist_tally), stream, appender.tally));
    CHECK_FAILS(ist_part_print(WHOLE(ist_fixed_vector_ref(fixed)), NULL, stream, stdout), IST_BAD_DATA,
                "counts 6 items in room for 5");
    ist_fixed_vector_release(fixed);
    ist_vector_release(vector);
}

static void jagged_vectors_go_by_rows(void) {
    ist_jagged *rows = new_rows(far_pool(), 0, 9), *other = new_rows(pools[0], 0, 6),
               *recut = new_rows(far_pool(), 1, 9);
    ist_part whole = WHOLE(ist_jagged_ref(rows));
    CHECK_PRINTS(whole, NULL, "items: 2 rows of int32 in @\n[0] []\n[1] [7, 8, 9]\n");
    CHECK_PRINTS(WHOLE(ist_jagged_slice_ref(rows, 1, 2)), NULL,
                 "items: 2 items of int32 in @\n[0] 8\n[1] 9\n");
    ist_comparison result = compared(whole, WHOLE(ist_jagged_ref(other)), NULL);
    CHECK_TEXT(result.path, "items[1][2]");
    result = compared(whole, WHOLE(ist_jagged_ref(recut)), NULL);
    CHECK_TEXT(result.text,
               "items[0] is a row of 0 in the first and a row of 1 in the second; 2 of 2 items differ");
    CHECK_FAILS(ist_parts_compare(whole, WHOLE(ist_jagged_slice_ref(rows, 0, 3)), NULL, stream, &result),
                IST_INVALID_ARGUMENT, "only one has rows");
    CHECK_OK(ist_fill(0x40, sizeof(int64_t), stream, (int64_t *)ist_jagged_offsets(rows) + 1));
    CHECK_FAILS(ist_part_print(whole, NULL, stream, stdout), IST_BAD_DATA, "is damaged: row 0");
    ist_jagged_release(rows);
    ist_jagged_release(other);
    ist_jagged_release(recut);

    const ist_tally tallies[] = {{1}, {5, ~UINT64_C(2)}};
    CHECK_OK(ist_jagged_create(IST_TYPE(hit), ist_rows_even(2, 2), far_pool(),
                               &(ist_jagged_options){.is_resizable = true}, stream, &rows));
    CHECK_OK(ist_jagged_fill(rows, IST_TYPED(hit, hits), stream));
    CHECK_OK(ist_copy(tallies, sizeof tallies, stream, ist_jagged_tallies(rows)));
    CHECK_PRINTS(ist_part_of(ist_jagged_ref(rows), "cell"), NULL,
                 "items[].cell: 2 rows of int32 in @\n[0] [5]\n[1] [5, 5] (overflowed: needed 5)\n");
    isti_json *root = parsed(WHOLE(ist_jagged_ref(rows)));
    CHECK_EQUAL(isti_json_find(root, "rows")->items[1].count, 2);
    CHECK_TEXT(isti_json_find(root, "overflowed_rows")->text, "1");
    isti_json_release(root);
    const hit held[] = {hits[0], hits[0], hits[0]};
    CHECK_OK(ist_jagged_from_items(IST_TYPED(hit, held), 3,
                                   ist_rows_of_sizes(IST_TYPED(int32_t, ((const int32_t[]){1, 2})), 2),
                                   far_pool(), stream, &other));
    CHECK_TEXT(compared(WHOLE(ist_jagged_ref(rows)), WHOLE(ist_jagged_ref(other)), NULL).text,
               "items[1] is a row of 2 (overflowed: needed 5) in the first and a row of 2 in the second; "
               "1 of 2 items differs");
    ist_jagged_release(other);
    ist_jagged_release(rows);
}

static void a_table_shows_its_rows_and_members(void) {
    ist_table *table = NULL, *copy = NULL;
    ist_jagged *cells = new_rows(far_pool(), 1, 9);
    const double total = 2.5, other_total = 3;
    CHECK_OK(ist_table_create(IST_TYPE(event_view), 40, far_pool(), stream, &table));
    CHECK_OK(ist_table_append(table, IST_TYPED(hit, hits), 2, stream));
    CHECK_OK(ist_table_write_value(table, "total", IST_TYPED(double, &total), stream));
    CHECK_OK(ist_table_write_jagged(table, "cells", cells, stream));
    ist_ref ref = ist_table_ref(table);
    ist_print_options options = {.name = "event"};
    CHECK_PRINTS(WHOLE(ref), &options,
                 "event: 2 items of hit in @\n" HIT_LINES
                 "event.total: 2.5\nevent.cells: 2 rows of int32 in @\n[0] [7]\n[1] [8, 9]\n");
    CHECK_PRINTS(ist_part_of(ref, "position[1]"), NULL,
                 "items[].position[1]: 2 items of float32 in @\n[0] 3\n[1] 8\n");
    CHECK_PRINTS(ist_part_of(ref, "total"), NULL, "total: 2.5\n");
    CHECK_EQUAL(compared(ist_part_of(ref, "cells"), WHOLE(ist_jagged_ref(cells)), NULL).differing_count, 0);

    ist_comparison result;
    CHECK_FAILS(ist_parts_compare(WHOLE(ref), PART(hit, hits, 2), NULL, stream, &result),
                IST_INVALID_ARGUMENT, "3 and 1 members");
    CHECK_OK(ist_table_create(IST_TYPE(event_view), 0, far_pool(), stream, &copy));
    CHECK_OK(ist_table_copy(table, stream, copy));
    CHECK_OK(ist_table_write_value(copy, "total", IST_TYPED(double, &other_total), stream));
    result = compared(WHOLE(ref), WHOLE(ist_table_ref(copy)), NULL);
    CHECK_TEXT(result.text, "total is 2.5 in the first and 3 in the second; 1 of 5 items differs");
    ist_table_release(copy);
    ist_table_release(table);
    ist_jagged_release(cells);
}

static void params_show_every_member(void) {
    setup_builder builder;
    ist_params *params = NULL;
    CHECK_OK(ist_params_begin(setup, &builder));
    ist_params_append(builder.hits, hits, 2);
    ist_params_set(builder.step, 0.1);
    ist_params_push(builder.optics.gains, 1.5F);
    CHECK_OK(ist_params_finish(&builder, far_pool(), stream, &params));
    ist_ref ref = ist_params_ref(params);
    CHECK_PRINTS(WHOLE(ref), NULL,
                 "hits: 2 items of hit in @\n" HIT_LINES
                 "step: 0.1\noptics.gains: 1 item of float32 in @\n[0] 1.5\n");
    ist_print_options options = {.name = "s", .first = 2, .copy = ist_device_cpu()};
    CHECK_PRINTS(ist_part_of(ref, "optics"), &options,
                 "s.optics.gains: 0 of 1 item of float32 in host memory\n");
    CHECK_PRINTS(ist_part_of(ref, "hits.cell"), NULL, "hits[].cell: 2 items of int32 in @\n[0] 5\n[1] 10\n");
    CHECK_PRINTS(WHOLE(ist_params_member_ref(params, "optics")), NULL,
                 "gains: 1 item of float32 in @\n[0] 1.5\n");
    CHECK_FAILS(ist_part_print(ist_part_of(ref, "optic"), NULL, stream, stdout), IST_INVALID_ARGUMENT,
                "has no 'optic'");
    isti_json *root = parsed(WHOLE(ref));
    const isti_json *members = isti_json_find(root, "members");
    CHECK_EQUAL(members->count, 3);
    CHECK_TEXT(isti_json_find(&members->items[1], "value")->text, "0.1");
    isti_json_release(root);

    if (device != ist_device_cpu()) {
        setup_view view = {0};
        CHECK_OK(ist_view_on_device(ref, stream, IST_TYPED(setup_view, &view)));
        CHECK_OK(ist_fill(0, sizeof(float), stream, (float *)view.optics.gains.data));
        ist_comparison result = compared(WHOLE(ref), WHOLE(ref), NULL);
        CHECK_TEXT(result.text, "optics.gains[0] is 1.5 in host memory and 0 in @; 1 of 4 items differs");
        result =
            compared(WHOLE(ref), WHOLE(ref), &(ist_compare_options){.copies = {device, ist_device_cpu()}});
        CHECK_TEXT(result.text, "optics.gains[0] is 0 in @ and 1.5 in host memory; 1 of 4 items differs");
    }
    ist_params_release(params);
}

static void states_and_images_go_by_slots_and_voxels(void) {
    ist_state *state = NULL;
    ist_state_options widths = {.widths = &(ist_state_width){"shares", 2}, .width_count = 1};
    CHECK_OK(ist_state_create(IST_TYPE(tracks_view), 1, far_pool(), &widths, stream, &state));
    CHECK_PRINTS(WHOLE(ist_state_ref(state)), NULL,
                 "items: 1 item of tracks_view in @\n[0] {last: null, shares: [0, 0]}\n");
    ist_state_release(state);

    ist_image *image = NULL;
    ist_array_options options = {.preferred_device = ist_device_name(device)};
    CHECK_OK(
        ist_image_create(IST_TYPE(hit), &(ist_voxel_grid){{2, 3, 4}, {1, 1, 1}}, &options, stream, &image));
    CHECK_OK(ist_array_write(ist_image_array(image), 15, IST_TYPED(hit, hits), 1, stream));
    CHECK_PRINTS(
        ist_image_part(image, NULL), (&(ist_print_options){.first = 15, .count = 1}),
        "items: 1 of 24 voxels of hit in @\n[15] (1, 1, 2) {energy: 1, position: [2, 3, 4], cell: 5}\n");
    ist_image_release(image);
}

static void check_location(ist_array *array, const ist_location *before, uint64_t uploads) {
    ist_location now;
    ist_device_counters counters;
    CHECK_OK(ist_array_location(array, &now));
    CHECK_OK(ist_device_read_counters(device, &counters));
    CHECK_TEXT(now.text, before->text);
    CHECK_EQUAL(counters.uploads, uploads);
}

static void a_placed_array_stays_as_it_is(void) {
    ist_array *array = NULL;
    ist_comparison result;
    ist_strided_view view;
    ist_lease *lease = NULL;
    CHECK_OK(ist_array_create_table(IST_TYPE(hit), 0, NULL, stream, &array));
    ist_part whole = ist_array_part(array, NULL), cells = ist_array_part(array, "cell");
    CHECK_PRINTS(whole, NULL, "items: 0 items of hit in host memory\n");
    CHECK_OK(ist_array_append(array, IST_TYPED(hit, hits), 2, stream));
    CHECK_FAILS(ist_parts_compare(whole, whole, NULL, stream, &result), IST_INVALID_ARGUMENT,
                "only one copy");
    CHECK_FAILS(ist_part_print(whole, &(ist_print_options){.copy = get_device("emu")}, stream, stdout),
                IST_INVALID_ARGUMENT, "has no copy on emu:0");
    if (device == ist_device_cpu()) {
        ist_array_release(array);
        return;
    }
    /* The write is on a stream that only the array knows of. */
    ist_stream *writer = new_stream(device);
    CHECK_OK(ist_part_acquire(cells, device, IST_WRITE, writer, &view, &lease));
    CHECK_OK(ist_fill(0, sizeof(int32_t), writer, view.data));
    CHECK_PRINTS(cells, NULL, "items[].cell: 2 items of int32 in @\n[0] 0\n[1] 10\n");
    CHECK_OK(ist_fill(0xff, sizeof(int32_t), writer, view.data));
    CHECK_OK(ist_lease_release(lease));

    ist_location before;
    ist_device_counters counters;
    CHECK_OK(ist_array_location(array, &before));
    CHECK_OK(ist_device_read_counters(device, &counters));
    CHECK_PRINTS(cells, NULL, "items[].cell: 2 items of int32 in @\n[0] -1\n[1] 10\n");
    CHECK_PRINTS(whole, &(ist_print_options){.copy = ist_device_cpu()},
                 "items: 2 items of hit in stale host memory\n" HIT_LINES);
    result = compared(whole, whole, NULL);
    CHECK_TEXT(result.text, "items[0].cell is 5 in stale host memory and -1 in @; 1 of 2 items differs");
    result = compared(whole, PART(hit, hits, 2), &(ist_compare_options){.copies = {ist_device_cpu()}});
    CHECK_EQUAL(result.differing_count, 0);
    check_location(array, &before, counters.uploads);

    CHECK_OK(ist_part_acquire(cells, ist_device_cpu(), IST_READ, stream, &view, &lease));
    CHECK_OK(ist_lease_release(lease));
    CHECK_EQUAL(compared(whole, whole, NULL).differing_count, 0);
    ist_array_release(array);
    ist_stream_release(writer);
}

static void check_refused(ist_part part, ist_device *first, ist_device *second, const char *words) {
    ist_comparison result;
    CHECK_FAILS(
        ist_parts_compare(part, part, &(ist_compare_options){.copies = {first, second}}, stream, &result),
        IST_INVALID_ARGUMENT, words);
}

static void no_copy_is_compared_with_itself(void) {
    ist_device *cpu = ist_device_cpu(), *absent = get_device("emu:1");
    ist_array *array = NULL;
    CHECK_OK(ist_array_create_table(IST_TYPE(hit), 0, NULL, stream, &array));
    CHECK_OK(ist_array_append(array, IST_TYPED(hit, hits), 2, stream));
    check_refused(ist_array_part(array, NULL), cpu, NULL, "both sides are the same copy");
    ist_array_release(array);

    setup_builder builder;
    ist_params *params = NULL;
    CHECK_OK(ist_params_begin(setup, &builder));
    ist_params_append(builder.hits, hits, 2);
    CHECK_OK(ist_params_finish(&builder, pools[IST_MEMORY_HOST], stream, &params));
    ist_ref ref = ist_params_ref(params);
    check_refused(WHOLE(ref), cpu, absent, "has no copy on emu:1");
    check_refused(ist_part_of(ref, "step"), cpu, absent, "has no copy on emu:1");
    check_refused(WHOLE(ref), cpu, cpu, "both sides are the same copy");
    ist_params_release(params);

    for (int kind = 0; kind < SPACES; kind++) {
        hit *block = new_copy((ist_memory_kind)kind, hits, sizeof hits);
        ist_part part = PART(hit, block, 2);
        bool has_both = device == cpu || kind == IST_MEMORY_PINNED || kind == IST_MEMORY_MANAGED;
        check_refused(part, cpu, device, has_both ? "both sides are the same copy" : "has no copy on");
        CHECK_FAILS(ist_part_print(part, &(ist_print_options){.copy = absent}, stream, stdout),
                    IST_INVALID_ARGUMENT, "has no copy on emu:1");
        free_copy((ist_memory_kind)kind, block, sizeof hits);
    }
}

static void a_copy_that_is_known_to_be_stale_gets_no_hint(void) {
    if (device == ist_device_cpu())
        return;
    ist_array *array = NULL;
    ist_strided_view view;
    ist_lease *lease = NULL;
    CHECK_OK(ist_array_create_table(IST_TYPE(hit), 0, NULL, stream, &array));
    CHECK_OK(ist_array_append(array, IST_TYPED(hit, ((const hit[2]){0})), 2, stream));
    ist_part cells = ist_array_part(array, "cell");
    for (int value = 1; value >= 0; value--) {
        CHECK_OK(ist_part_acquire(cells, device, IST_WRITE, stream, &view, &lease));
        CHECK_OK(ist_fill((uint8_t)value, 2 * sizeof(int32_t), stream, view.data));
        CHECK_OK(ist_lease_release(lease));
        ist_comparison result = compared(cells, cells, NULL);
        CHECK(result.differing_count == 2 && strstr(result.text, "stale host memory") && !*result.hint);
        CHECK_OK(ist_part_acquire(cells, ist_device_cpu(), IST_READ, stream, &view, &lease));
        CHECK_OK(ist_lease_release(lease));
    }
    ist_array_release(array);
}

void test_containers(void) {
    RUN(vectors_show_the_items_that_they_hold);
    RUN(jagged_vectors_go_by_rows);
    RUN(a_table_shows_its_rows_and_members);
    RUN(params_show_every_member);
    RUN(states_and_images_go_by_slots_and_voxels);
    RUN(a_placed_array_stays_as_it_is);
    RUN(no_copy_is_compared_with_itself);
    RUN(a_copy_that_is_known_to_be_stale_gets_no_hint);
}

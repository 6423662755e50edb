/* Where operations run, what they transfer, and what they refuse. */
#include "data/operations/samples.h"

#include <math.h>

IST_RECORD(cell, (float, density), (float, velocity, 3), (float, speed), (bool, is_inside),
           (uint8_t, spare, 3));
IST_RECORD(event, (int64_t, time), (float, energy), (uint16_t, layer), (uint16_t, flags));

IST_ID(track);
IST_STATE(tracks, track, (double, energy), (float, position, 3), IST_ROWS(float, shares),
          IST_ROWS(float, none));
IST_PARAMS(inner, (event, events), IST_VALUE(double, step));
IST_PARAMS(outer, (cell, cells), IST_GROUP(inner, past));

typedef struct linked {
    double weight;
    struct linked *next;
} linked;
IST_DESCRIBE(linked, (double, weight), (ist_address, next));

static const event events[] = {{5, 1.5f, 1, 0}, {7, 2.5f, 2, 0}, {-9, 4, 3, 0}};

static ist_part all_of(const ist_image *image) {
    return ist_image_part(image, NULL);
}

static double sum_of(ist_part part) {
    double sum = 0;
    CHECK_OK(ist_part_sum(part, NULL, &sum));
    return sum;
}

static ist_emu_counters counters(void) {
    ist_emu_counters now;
    CHECK_OK(ist_emu_read_counters(device, &now));
    return now;
}

static ist_array *new_array(const ist_type *item, uint64_t count, const char *preferred) {
    ist_array *array = NULL;
    CHECK_OK(ist_array_create(item, count, &(ist_array_options){preferred}, stream, &array));
    return array;
}

static void channels_and_components_of_one_image_work_together(void) {
    ist_image *image = new_image(IST_TYPE(cell), 5, 4, 3);
    ist_part velocity = ist_image_part(image, "velocity"), speed = ist_image_part(image, "speed");
    ist_part is_inside = ist_image_part(image, "is_inside"), density = ist_image_part(image, "density");
    float ramp[60], totals[3] = {0};
    for (int k = 0; k < 60; k++)
        ramp[k] = (float)k;
    CHECK_OK(ist_part_copy(ist_strided_part(IST_TYPED(float, ramp), 60, 1, 0), NULL, density));
    CHECK_OK(ist_part_scale(density, 3, 0, stream, ist_image_part(image, "velocity[0]")));
    CHECK_OK(ist_part_scale(density, -4, 0, NULL, ist_image_part(image, "velocity[2]")));
    CHECK_OK(ist_part_magnitude(velocity, stream, speed));
    CHECK(sum_of(speed) == 5 * 1770);
    CHECK_OK(ist_part_in_range(speed, 0, 20, NULL, is_inside));
    CHECK(sum_of(is_inside) == 5);
    CHECK_OK(ist_part_mask(velocity, is_inside, 0, NULL, velocity));
    CHECK_OK(
        ist_part_reduce(velocity, IST_REDUCE_SUM, NULL, ist_strided_part(IST_TYPED(float, totals), 1, 3, 0)));
    CHECK(totals[0] == 30 && totals[1] == 0 && totals[2] == -40);
    CHECK_OK(ist_part_magnitude(velocity, NULL, ist_image_part(image, "velocity[0]")));
    CHECK(sum_of(ist_image_part(image, "velocity[0]")) == 50 && sum_of(density) == 1770);
    ist_image_release(image);
}

static void columns_and_fields_serve_in_every_container(void) {
    ist_array *placed = NULL;
    ist_vector *vector = NULL;
    ist_table *table = NULL;
    CHECK_OK(ist_array_create_table(IST_TYPE(event), 0, &(ist_array_options){ist_device_name(device)}, stream,
                                    &placed));
    CHECK_OK(ist_array_append(placed, IST_TYPED(event, events), 3, stream));
    CHECK_OK(ist_vector_upload(device, IST_TYPED(event, events), 3, NULL, &vector));
    CHECK_OK(ist_table_upload(device, IST_TYPED(event, events), 3, NULL, &table));
    ist_ref all[] = {ist_array_ref(placed), ist_vector_ref(vector), ist_table_ref(table)};
    for (int k = 0; k < 3; k++) {
        double least = 0, most = 0;
        CHECK_OK(ist_part_combine(ist_part_of(all[k], "energy"), IST_COMBINE_MULTIPLY,
                                  ist_part_of(all[(k + 1) % 3], "layer"), NULL,
                                  ist_part_of(all[k], "energy")));
        CHECK_OK(ist_part_minimum(ist_part_of(all[k], "time"), NULL, &least));
        CHECK_OK(ist_part_maximum(ist_part_of(all[k], "energy"), NULL, &most));
        CHECK(least == -9 && most == 12 && sum_of(ist_part_of(all[k], "energy")) == 18.5);
    }
    ist_array_release(placed);
    ist_vector_release(vector);
    ist_table_release(table);
}

static void a_fixed_vector_and_a_stack_serve_by_their_slices(void) {
    ist_fixed_vector *vector = NULL;
    ist_stack *stack = NULL;
    CHECK_OK(ist_fixed_vector_create(IST_TYPE(event), 5, pools[IST_MEMORY_DEVICE], NULL, &vector));
    CHECK_OK(ist_stack_create(IST_TYPE(double), 2, pools[IST_MEMORY_DEVICE], NULL, &stack));
    CHECK_OK(ist_fixed_vector_assign(vector, IST_TYPED(event, events), 3, NULL));
    ist_part top = ist_part_of(ist_stack_slice_ref(stack, 0, 2), NULL);
    CHECK_OK(ist_part_copy(ist_part_of(ist_fixed_vector_slice_ref(vector, 1, 2), "energy"), NULL, top));
    CHECK(sum_of(top) == 6.5);
    CHECK_FAILS(ist_part_fill(0, NULL, ist_part_of(ist_stack_ref(stack), NULL)), IST_INVALID_ARGUMENT,
                "the stack has parts only by its slices");
    CHECK_FAILS(ist_part_fill(0, NULL, ist_part_of(ist_stack_slice_ref(stack, 1, 2), NULL)),
                IST_INVALID_ARGUMENT, "has 2 places");
    ist_fixed_vector_release(vector);
    ist_stack_release(stack);
}

static void a_state_has_an_entry_for_each_slot(void) {
    ist_state *state = NULL;
    ist_state_options options = {(ist_state_width[]){{"shares", 4}, {"none", 0}}, 2};
    CHECK_OK(ist_state_create(IST_TYPE(tracks_view), 5, pools[IST_MEMORY_DEVICE], &options, NULL, &state));
    ist_ref whole = ist_state_ref(state), shares = ist_state_column_ref(state, "shares");
    CHECK_OK(ist_part_fill(2, NULL, ist_part_of(shares, NULL)));
    CHECK_OK(ist_part_magnitude(ist_part_of(whole, "shares"), NULL, ist_part_of(whole, "energy")));
    CHECK_OK(ist_part_combine(ist_part_of(whole, "energy"), IST_COMBINE_ADD, ist_part_of(shares, "[3]"), NULL,
                              ist_part_of(whole, "position[1]")));
    float last[3] = {0};
    CHECK_OK(ist_state_read_column(state, "position", 4, 1, NULL, IST_TYPED(float, last)));
    CHECK(last[0] == 0 && last[1] == 6 && last[2] == 0);
    CHECK_FAILS(ist_part_fill(0, NULL, ist_part_of(whole, NULL)), IST_INVALID_ARGUMENT,
                "must name one of energy, position");
    CHECK_FAILS(ist_part_fill(0, NULL, ist_part_of(whole, "none")), IST_INVALID_ARGUMENT, "has rows of 0");
    CHECK_FAILS(ist_part_fill(0, NULL, ist_part_of(whole, "energy[0]")), IST_INVALID_ARGUMENT,
                "not an array");
    ist_state_release(state);
}

static void params_are_read_on_either_side_and_never_written(void) {
    outer_builder b;
    ist_params *params = NULL;
    CHECK_OK(ist_params_begin(outer, &b));
    ist_params_push(b.cells, (cell){7});
    ist_params_append(b.past.events, events, 3);
    CHECK_OK(ist_params_finish(&b, pools[IST_MEMORY_DEVICE], NULL, &params));
    ist_part energy = ist_part_of(ist_params_ref(params), "past.events.energy");
    CHECK(sum_of(energy) == 8 && sum_of(ist_part_of(ist_params_member_ref(params, "cells"), "density")) == 7);
    CHECK(sum_of(ist_part_of(ist_params_member_ref(params, "past"), "events.time")) == 3);
    ist_strided_view view;
    ist_lease *lease = NULL;
    CHECK_OK(ist_part_acquire(energy, ist_device_cpu(), IST_READ, NULL, &view, &lease));
    CHECK(*(float *)((char *)view.data + view.stride) == 2.5f);
    CHECK_OK(ist_lease_release(lease));
    ist_part_info info;
    CHECK_OK(ist_part_describe(energy, &info));
    CHECK(!info.layout.is_writable && info.device == device);
    CHECK_FAILS(ist_part_fill(0, NULL, energy), IST_INVALID_ARGUMENT, "outer.past.events is read-only");
    CHECK_FAILS(ist_part_describe(ist_part_of(ist_params_ref(params), "past.step"), &info),
                IST_INVALID_ARGUMENT, "is a value");
    CHECK_FAILS(ist_part_describe(ist_part_of(ist_params_ref(params), "past"), &info), IST_INVALID_ARGUMENT,
                "must name one of events, step");
    ist_params_release(params);
}

static void a_copy_of_one_type_keeps_every_bit_even_of_records(void) {
    ist_array *array = new_array(IST_TYPE(event), 3, ist_device_name(device));
    event back[3] = {{0}};
    CHECK_OK(
        ist_part_copy(ist_strided_part(IST_TYPED(event, events), 3, 1, 0), NULL, ist_array_part(array, "")));
    CHECK_OK(ist_part_copy(ist_array_part(array, ""), stream,
                           ist_strided_part(IST_TYPED(event, &back[2]), 3, 1, -(ptrdiff_t)sizeof(event))));
    CHECK(back[0].time == -9 && back[1].layer == 2 && back[2].energy == 1.5f);
    float odd[] = {ist_float_from_bits(0xff800001u)}, copied[1] = {0};
    CHECK_OK(ist_part_copy(ist_strided_part(IST_TYPED(float, odd), 1, 1, 0), stream,
                           ist_strided_part(IST_TYPED(float, copied), 1, 1, 0)));
    CHECK_EQUAL(ist_float_bits(copied[0]), 0xff800001u);
    ist_array_release(array);
}

static void mismatches_are_refused_with_both_sides(void) {
    ist_image *wide = new_image(IST_TYPE(float), 4, 3, 2), *deep = new_image(IST_TYPE(cell), 2, 3, 4);
    ist_array *row = new_array(IST_TYPE(float), 24, "cpu"), *few = new_array(IST_TYPE(event), 23, "cpu");
    ist_part density = ist_image_part(deep, "density"), velocity = ist_image_part(deep, "velocity");
    ist_part flat = ist_array_part(row, NULL), energy = ist_array_part(few, "energy");
    const ist_status wrong = IST_INVALID_ARGUMENT;
    double sum = 0;
    CHECK_OK(ist_part_combine(all_of(wide), IST_COMBINE_ADD, flat, NULL, all_of(wide)));
    CHECK_FAILS(ist_part_combine(all_of(wide), IST_COMBINE_ADD, density, NULL, flat), wrong,
                "ist_part_combine: the shapes differ: 'a' has 4 x 3 x 2 voxels and 'b' has 2 x 3 x 4 voxels");
    CHECK_FAILS(ist_part_mask(flat, density, 0, NULL, all_of(wide)), wrong, "'mask' has 2 x 3 x 4");
    CHECK_FAILS(ist_part_copy(energy, NULL, density), wrong,
                "'source' has 23 entries and 'out' has 2 x 3 x 4");
    CHECK_FAILS(ist_part_copy(velocity, NULL, density), wrong, "'source' has 3 and 'out' has 1");
    CHECK_FAILS(ist_part_mask(density, velocity, 0, NULL, density), wrong, "'source' has 1 and 'mask' has 3");
    CHECK_FAILS(ist_part_magnitude(velocity, NULL, velocity), wrong, "must have 1 component, not 3");
    CHECK_FAILS(ist_part_sum(velocity, NULL, &sum), wrong, "the components differ");
    CHECK_FAILS(ist_part_reduce(density, IST_REDUCE_SUM, NULL, flat), wrong, "must have 1 entry, not 24");
    CHECK_FAILS(ist_part_reduce_slices(density, IST_REDUCE_SUM, IST_AXIS_Z, NULL, flat), wrong,
                "has 4 slices along z, and 'out' has 24 entries");
    CHECK_FAILS(ist_part_fill(1, NULL, ist_array_part(few, NULL)), wrong, "'out' holds event, not numbers");
    CHECK_FAILS(ist_part_copy(all_of(deep), NULL, all_of(deep)), wrong, "the part must name one");
    CHECK_FAILS(ist_part_fill(1, NULL, ist_image_part(deep, "mass")), wrong, "ist_part_fill, 'out': ");
    CHECK_FAILS(ist_part_fill_typed(IST_TYPED(event, events), NULL, flat), wrong, "the value is event");
    CHECK_FAILS(ist_part_clamp(flat, 2, 1, NULL, flat), wrong, "no range from 2 to 1");
    CHECK_FAILS(ist_part_threshold(flat, NAN, 1, 0, NULL, flat), wrong, "no range from nan");
    CHECK_FAILS(ist_part_combine(flat, 0, flat, NULL, flat), wrong, "0 is no ist_combination");
    CHECK_FAILS(ist_part_reduce(flat, 4, NULL, flat), wrong, "4 is no ist_reduction");
    CHECK_FAILS(ist_part_reduce_slices(flat, IST_REDUCE_SUM, 3, NULL, flat), wrong, "3 is no ist_axis");
    CHECK_FAILS(ist_part_sum(flat, NULL, NULL), wrong, "'out' is null");
    CHECK_FAILS(ist_part_fill(1, NULL, ist_strided_part(IST_TYPED(float, (float[3]){0}), 2, 2, 4)), wrong,
                "its entries overlap");
    ist_strided_view view;
    ist_lease *lease = NULL;
    CHECK_OK(ist_part_acquire(density, ist_device_cpu(), IST_READ, NULL, &view, &lease));
    CHECK_FAILS(ist_part_fill(1, NULL, density), wrong, "while it is acquired for reading");
    CHECK_OK(ist_lease_release(lease));
    ist_image_release(wide);
    ist_image_release(deep);
    ist_array_release(row);
    ist_array_release(few);
}

static void a_graph_can_hold_operations_on_device_memory(void) {
    float *values = NULL;
    ist_graph *graph = NULL;
    CHECK_OK(ist_allocate(pools[IST_MEMORY_DEVICE], 1001 * sizeof *values, 0, stream, (void **)&values));
    ist_part terms = ist_strided_part(IST_TYPED(float, values), 1000, 1, 0);
    ist_part total = ist_strided_part(IST_TYPED(float, values + 1000), 1, 1, 0);
    CHECK_OK(ist_part_fill(0, stream, terms));
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK_OK(ist_part_scale(terms, 1, 2, stream, terms));
    CHECK_OK(ist_part_reduce(terms, IST_REDUCE_SUM, stream, total));
    CHECK_OK(ist_stream_end_capture(stream, &graph));
    for (int k = 0; k < 3; k++)
        CHECK_OK(ist_graph_launch(graph, stream));
    CHECK_OK(ist_stream_wait(stream));
    CHECK(sum_of(total) == 6000);
    ist_graph_release(graph);
    ist_deallocate(pools[IST_MEMORY_DEVICE], values, 1001 * sizeof *values, stream);
}

static void a_type_with_pointers_is_worked_on_by_the_cpu(void) {
    ist_array *list = new_array(IST_TYPE(linked), 6, ist_device_name(device));
    ist_image *image = new_image(IST_TYPE(float), 3, 2, 1);
    ist_part weight = ist_array_part(list, "weight");
    CHECK_OK(ist_part_fill(2, NULL, weight));
    CHECK_OK(ist_part_scale(weight, 2, 0, NULL, all_of(image)));
    CHECK(sum_of(all_of(image)) == 24);
    CHECK_FAILS(ist_part_scale(weight, 3, 0, stream, all_of(image)), IST_INVALID_ARGUMENT, "next");
    CHECK(sum_of(all_of(image)) == 24);
    ist_array_release(list);
    ist_image_release(image);
}

static void data_that_is_in_place_never_crosses_the_bus(void) {
    ist_image *a = new_image(IST_TYPE(float), 9, 8, 7), *b = new_image(IST_TYPE(float), 9, 8, 7);
    ist_array *slices = new_array(IST_TYPE(double), 7, ist_device_name(device));
    ist_emu_counters before = counters();
    CHECK_OK(ist_part_fill(6, NULL, all_of(a)));
    CHECK_OK(ist_part_copy(all_of(a), stream, all_of(b)));
    CHECK_OK(ist_part_combine(all_of(a), IST_COMBINE_DIVIDE_OR_ZERO, all_of(b), NULL, all_of(b)));
    CHECK_OK(ist_part_add_weighted(1, all_of(a), 0.5, all_of(b), stream, all_of(a)));
    CHECK_OK(
        ist_part_reduce_slices(all_of(a), IST_REDUCE_SUM, IST_AXIS_Z, NULL, ist_array_part(slices, NULL)));
    CHECK(sum_of(ist_array_part(slices, NULL)) == 6.5 * 9 * 8 * 7);
    CHECK_EQUAL(counters().uploads, before.uploads);
    CHECK_EQUAL(counters().downloaded_bytes, before.downloaded_bytes + sizeof(double));
    ist_image_release(a);
    ist_image_release(b);
    ist_array_release(slices);
}

static void only_what_is_read_is_uploaded(void) {
    ist_array *source = new_array(IST_TYPE(float), 100, "cpu"),
              *out = new_array(IST_TYPE(double), 100, "cpu");
    ist_emu_counters before = counters();
    CHECK_OK(ist_part_fill(1, NULL, ist_array_part(source, NULL)));
    CHECK_OK(ist_part_fill(5, NULL, ist_array_part(out, NULL)));
    CHECK_EQUAL(counters().launches, before.launches);
    CHECK_OK(ist_part_copy(ist_array_part(source, NULL), stream, ist_array_part(out, NULL)));
    CHECK(sum_of(ist_array_part(out, NULL)) == 100);
    CHECK_EQUAL(counters().uploaded_bytes, before.uploaded_bytes + 100 * sizeof(float));
    ist_array_release(source);
    ist_array_release(out);
}

static void memory_of_a_second_device_serves_too(void) {
    ist_vector *far = NULL;
    ist_image *image = new_image(IST_TYPE(float), 3, 1, 1);
    CHECK_OK(ist_vector_upload(get_device("emu:1"), IST_TYPED(event, events), 3, NULL, &far));
    ist_part energy = ist_part_of(ist_vector_ref(far), "energy");
    CHECK_OK(ist_part_scale(energy, 2, 0, stream, all_of(image)));
    CHECK_OK(ist_part_scale(all_of(image), 2, 0, stream, energy));
    CHECK(sum_of(energy) == 32 && sum_of(ist_part_of(ist_vector_ref(far), "time")) == 3);
    ist_vector_release(far);
    ist_image_release(image);
}

static void parts_that_prefer_three_devices_meet_on_that_of_the_result(void) {
    const char *names[] = {"cpu", "emu:1", ist_device_name(device)};
    for (int first = 0; first < 3; first++) {
        ist_array *arrays[3];
        ist_part parts[3];
        for (int k = 0; k < 3; k++) {
            arrays[k] = new_array(IST_TYPE(int16_t), 11, names[(first + k) % 3]);
            parts[k] = ist_array_part(arrays[k], NULL);
            CHECK_OK(ist_part_fill(2 + k, NULL, parts[k]));
        }
        CHECK_OK(ist_part_combine(parts[0], IST_COMBINE_MULTIPLY, parts[1], NULL, parts[2]));
        for (int k = 0; k < 3; k++) {
            ist_location location;
            CHECK_OK(ist_array_location(arrays[k], &location));
            CHECK(location.is_preferred && sum_of(parts[k]) == 11 * (k == 2 ? 6 : 2 + k));
            ist_array_release(arrays[k]);
        }
    }
}

static void the_cpu_works_on_pinned_and_managed_memory_where_it_lies(void) {
    for (int kind = IST_MEMORY_PINNED; kind <= IST_MEMORY_MANAGED; kind++) {
        ist_vector *vector = NULL;
        ist_stream *on_cpu = ist_stream_default(ist_device_cpu());
        CHECK_OK(ist_vector_create(IST_TYPE(event), pools[kind], &vector));
        CHECK_OK(ist_vector_resize(vector, 3, NULL, NULL));
        ist_part energy = ist_part_of(ist_vector_ref(vector), "energy");
        CHECK_OK(ist_part_fill(2, NULL, energy));
        CHECK_OK(ist_part_scale(energy, 2, 0, on_cpu, energy));
        uint64_t launches = counters().launches;
        CHECK_OK(ist_part_scale(energy, 2, 0, on_cpu, energy));
        CHECK_EQUAL(counters().launches, launches);
        CHECK(sum_of(energy) == 24);
        ist_vector_release(vector);
    }
}

static void a_large_pageable_copy_goes_through_the_pipeline(void) {
    const uint64_t count = 16 << 20;
    uint8_t *bytes = calloc(count, 1);
    CHECK(bytes);
    bytes[count - 1] = 7;
    ist_array *array = new_array(IST_TYPE(uint8_t), count, ist_device_name(device));
    uint64_t uploads = counters().uploads;
    CHECK_OK(ist_part_copy(ist_strided_part(IST_TYPED(uint8_t, bytes), count, 1, 0), stream,
                           ist_array_part(array, NULL)));
    CHECK(counters().uploads > uploads + 1);
    CHECK_OK(ist_array_read(array, count - 1, 1, NULL, IST_TYPED(uint8_t, bytes)));
    CHECK_EQUAL(bytes[0], 7);
    ist_array_release(array);
    free(bytes);
}

/* Leaves the default pool nothing to give without the device. */
static void trim_default_pool(void) {
    ist_resource *pool = NULL;
    CHECK_OK(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &pool));
    CHECK_OK(ist_resource_trim(pool, 0));
    ist_resource_release(pool);
}

static void a_full_device_gives_way_to_the_cpu_unless_a_stream_names_it(void) {
    const uint64_t count = 1 << 20;
    ist_array *source = new_array(IST_TYPE(double), count, "cpu");
    ist_array *out = new_array(IST_TYPE(uint8_t), count, ist_device_name(device));
    ist_part from = ist_array_part(source, NULL), to = ist_array_part(out, NULL);
    CHECK_OK(ist_part_fill(2, NULL, from));
    CHECK_OK(ist_part_fill(1, NULL, to));
    trim_default_pool();
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.capacity_bytes = counters().held_bytes}));
    CHECK_FAILS(ist_part_combine(from, IST_COMBINE_ADD, to, stream, to), IST_OUT_OF_MEMORY,
                "ist_part_combine");
    CHECK_OK(ist_part_combine(from, IST_COMBINE_ADD, to, NULL, to));
    CHECK(sum_of(to) == 3.0 * (double)count);
    CHECK_OK(ist_emu_configure(device, NULL));
    ist_array_release(source);
    ist_array_release(out);
}

/* The device's capacity rises until the call fits, so each of its blocks is in turn the one that fails. */
static void a_call_that_gives_way_at_any_step_applies_once(void) {
    enum {
        COUNT = 1 << 16
    };
    static double twos[COUNT];
    ist_part addend = ist_strided_part(IST_TYPED(double, twos), COUNT, 1, 0);
    CHECK_OK(ist_part_fill(2, NULL, addend));
    ist_location location = {ist_device_cpu()};
    for (size_t room = 1; location.device != device; room += sizeof twos / 2) {
        ist_array *array = new_array(IST_TYPE(double), COUNT, ist_device_name(device));
        ist_part total = ist_array_part(array, NULL);
        CHECK_OK(ist_part_fill(1, NULL, total));
        trim_default_pool();
        CHECK_OK(
            ist_emu_configure(device, &(ist_emu_options){.capacity_bytes = counters().held_bytes + room}));
        CHECK_OK(ist_part_combine(total, IST_COMBINE_ADD, addend, NULL, total));
        CHECK_OK(ist_array_location(array, &location));
        CHECK(sum_of(total) == 3 * COUNT);
        CHECK_OK(ist_emu_configure(device, NULL));
        ist_array_release(array);
    }
}

static void a_failed_copy_loses_no_source_and_leaves_no_lease(void) {
    ist_status status = IST_DEVICE_ERROR;
    for (uint64_t nth = 1; status != IST_OK; nth++) {
        ist_array *array = new_array(IST_TYPE(event), 3, "cpu");
        event out[3] = {{0}};
        CHECK_OK(ist_array_write(array, 0, IST_TYPED(event, events), 3, NULL));
        CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_copy = nth}));
        status =
            ist_part_combine(ist_array_part(array, "energy"), IST_COMBINE_ADD,
                             ist_strided_part(IST_TYPED(int64_t, &events->time), 3, 1, sizeof *events),
                             stream, ist_strided_part(IST_TYPED(float, &out->energy), 3, 1, sizeof *out));
        CHECK_OK(ist_emu_configure(device, NULL));
        CHECK(status == IST_OK ? nth == 4 && out[2].energy == -5 : status == IST_DEVICE_ERROR);
        CHECK_OK(ist_array_resize(array, 4, NULL, NULL));
        CHECK(sum_of(ist_array_part(array, "energy")) == 8);
        ist_array_release(array);
    }
}

void test_placement(void) {
    RUN(channels_and_components_of_one_image_work_together);
    RUN(columns_and_fields_serve_in_every_container);
    RUN(a_fixed_vector_and_a_stack_serve_by_their_slices);
    RUN(a_state_has_an_entry_for_each_slot);
    RUN(params_are_read_on_either_side_and_never_written);
    RUN(a_copy_of_one_type_keeps_every_bit_even_of_records);
    RUN(mismatches_are_refused_with_both_sides);
    if (device == ist_device_cpu())
        return;
    RUN_IF(has_graphs(device), a_graph_can_hold_operations_on_device_memory);
    RUN(a_type_with_pointers_is_worked_on_by_the_cpu);
    if (strncmp(ist_device_name(device), "emu", 3) == 0) {
        RUN(data_that_is_in_place_never_crosses_the_bus);
        RUN(only_what_is_read_is_uploaded);
        RUN(memory_of_a_second_device_serves_too);
        RUN(parts_that_prefer_three_devices_meet_on_that_of_the_result);
        RUN(the_cpu_works_on_pinned_and_managed_memory_where_it_lies);
        RUN(a_large_pageable_copy_goes_through_the_pipeline);
        RUN(a_full_device_gives_way_to_the_cpu_unless_a_stream_names_it);
        RUN(a_call_that_gives_way_at_any_step_applies_once);
        RUN(a_failed_copy_loses_no_source_and_leaves_no_lease);
    }
}

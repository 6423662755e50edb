/* Usage: test_state DEVICE */
#include "data/rig.h"
#include "data/state_kernels.h"

#define SLOTS 777
#define ELEMENTS 5

IST_DECLARE_PROGRAM(state_test_program);

IST_STATE(hits, hit, (uint8_t, flag));

typedef struct linked {
    void *next;
} linked;
IST_DESCRIBE(linked, (ist_address, next));
IST_STATE(chains, track, (linked, link));

static ist_params *params;

/* Material k has the density k, and holds only element k, with the fraction 2. */
static ist_params *new_matter(void) {
    matter_builder b;
    ist_params *made = NULL;
    CHECK_OK(ist_params_begin(matter, &b));
    for (int k = 0; k < ELEMENTS; k++) {
        part only = {ist_params_push(b.elements, (element){1}), 2};
        ist_params_push(b.charges, 0);
        ist_params_push(b.materials, (material){k, ist_params_append(b.parts, &only, 1)});
    }
    ist_params_set(b.sign, 1);
    CHECK_OK(ist_params_finish(&b, pools[IST_MEMORY_DEVICE], stream, &made));
    return made;
}

static ist_state *new_tracks(ist_resource *resource, uint64_t slot_count, ist_stream *on) {
    matter_view m;
    ist_state *state = NULL;
    CHECK_OK(ist_view_on_host(ist_params_ref(params), IST_TYPED(matter_view, &m)));
    ist_state_options options = {(ist_state_width[]){{"met", 2}, {"shares", m.elements.count}}, 2};
    CHECK_OK(ist_state_create(IST_TYPE(tracks_view), slot_count, resource, &options, on, &state));
    return state;
}

static ist_status step(ist_ref tracks, ist_stream *on) {
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_kernel_load(ist_stream_device(on), state_test_program(), "step_tracks", &kernel));
    step_arguments arguments = {ist_params_ref(params), tracks};
    return ist_launch(kernel, SLOTS, IST_TYPED(step_arguments, &arguments), NULL, on);
}

/* Plain arrays that go through the same steps. */
typedef struct model {
    double energy[SLOTS];
    material_id inside[SLOTS];
    int16_t steps[SLOTS][2][3];
    float shares[SLOTS][ELEMENTS];
    part last[SLOTS];
    element_id met[SLOTS][2];
} model;

static void blank_model(model *m) {
    memset(m, 0, sizeof *m);
    for (int t = 0; t < SLOTS; t++)
        m->inside[t].index = m->last[t].of.index = m->met[t][0].index = m->met[t][1].index = -1;
}

static void step_model(model *m) {
    for (int t = 0; t < SLOTS; t++) {
        int k = m->inside[t].index;
        if (k < 0)
            continue;
        m->energy[t] -= k;
        m->steps[t][t % 2][t % 3]++;
        m->shares[t][k] += 2 * (float)m->energy[t];
        m->last[t] = (part){{k}, 2};
    }
}

/* Reads it in two parts. */
static void check_column(const ist_state *state, const char *name, const ist_type *item, const void *expected,
                         ist_stream *on) {
    static char found[sizeof(model)];
    uint64_t width = 0, split = below(SLOTS + 1);
    CHECK_OK(ist_state_column_width(state, name, &width));
    CHECK_OK(ist_state_read_column(state, name, 0, split, on, item, found));
    CHECK_OK(ist_state_read_column(state, name, split, SLOTS - split, on, item,
                                   found + split * width * item->bytes));
    CHECK(memcmp(found, expected, SLOTS * width * item->bytes) == 0);
}

static void check_holds(const ist_state *state, const model *m, ist_stream *on) {
    check_column(state, "energy", IST_TYPE(double), m->energy, on);
    check_column(state, "inside", IST_TYPE(material_id), m->inside, on);
    check_column(state, "steps", IST_TYPE(int16_t), m->steps, on);
    check_column(state, "shares", IST_TYPE(float), m->shares, on);
    check_column(state, "last", IST_TYPE(part), m->last, on);
    check_column(state, "met", IST_TYPE(element_id), m->met, on);
}

static void negate_shares(ist_state *state, model *m, ist_stream *on) {
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_kernel_load(ist_stream_device(on), state_test_program(), "negate", &kernel));
    negate_arguments arguments = {ist_state_column_ref(state, "shares")};
    CHECK_OK(ist_launch(kernel, SLOTS * ELEMENTS, IST_TYPED(negate_arguments, &arguments), NULL, on));
    for (int t = 0; t < SLOTS; t++)
        for (int k = 0; k < ELEMENTS; k++)
            m->shares[t][k] = -m->shares[t][k];
}

static void write_some_slots(ist_state *state, model *m, ist_stream *on) {
    uint64_t first = below(SLOTS), count = below(SLOTS + 1 - first);
    for (uint64_t t = first; t < first + count; t++) {
        m->inside[t].index = (int)below(ELEMENTS + 1) - 1;
        m->met[t][1].index = (int)below(ELEMENTS);
    }
    CHECK_OK(
        ist_state_write_column(state, "inside", first, IST_TYPED(material_id, m->inside + first), count, on));
    CHECK_OK(ist_state_write_column(state, "met", first, IST_TYPE(element_id), m->met + first, count, on));
}

static void take_random_step(ist_state *state, model *m, ist_stream *on) {
    int choice = (int)below(12);
    if (choice == 0) {
        CHECK_OK(ist_state_reset(state, on));
        blank_model(m);
    } else if (choice < 3) {
        double energy = (double)below(100);
        CHECK_OK(ist_state_fill_column(state, "energy", IST_TYPED(double, &energy), on));
        for (int t = 0; t < SLOTS; t++)
            m->energy[t] = energy;
    } else if (choice < 5) {
        negate_shares(state, m, on);
    } else if (choice < 8) {
        write_some_slots(state, m, on);
    } else {
        CHECK_OK(step(ist_state_ref(state), on));
        step_model(m);
    }
}

static void a_state_in_each_space_on_a_stream_of_its_own_matches_plain_arrays(void) {
    static model models[SPACES];
    ist_state *states[SPACES];
    ist_stream *streams[SPACES];
    for (int k = 0; k < SPACES; k++) {
        streams[k] = new_stream(k == IST_MEMORY_HOST ? ist_device_cpu() : device);
        states[k] = new_tracks(pools[k], SLOTS, streams[k]);
        blank_model(&models[k]);
        check_holds(states[k], &models[k], streams[k]);
    }
    for (int round = 0; round < 300; round++) {
        int k = (int)below(SPACES);
        take_random_step(states[k], &models[k], streams[k]);
        if (below(4) == 0)
            check_holds(states[k], &models[k], streams[k]);
    }
    for (int k = 0; k < SPACES; k++) {
        check_holds(states[k], &models[k], streams[k]);
        ist_state_release(states[k]);
        ist_stream_release(streams[k]);
    }
}

static void a_released_state_is_not_reused_until_its_queued_work_has_run(void) {
    static model blank;
    blank_model(&blank);
    ist_stream *other = new_stream(device);
    ist_state *state = new_tracks(pools[IST_MEMORY_DEVICE], SLOTS, stream);
    CHECK_OK(ist_state_fill_column(state, "inside", IST_TYPED(material_id, &(material_id){1}), stream));
    CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(step(ist_state_ref(state), other));
    ist_state_release(state);
    state = new_tracks(pools[IST_MEMORY_DEVICE], SLOTS, stream);
    CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(ist_stream_wait(other));
    check_holds(state, &blank, stream);
    ist_state_release(state);
    ist_stream_release(other);
}

static void the_host_sees_aligned_columns_and_rows_that_may_be_empty(void) {
    for (uint64_t slots = 0; slots < 4; slots += 3) {
        ist_state *state = NULL;
        ist_state_options options = {(ist_state_width[]){{"shares", 4}, {"met", 0}}, 2};
        CHECK_OK(
            ist_state_create(IST_TYPE(tracks_view), slots, pools[IST_MEMORY_HOST], &options, NULL, &state));
        CHECK(ist_state_slot_count(state) == slots && ist_state_resource(state) == pools[IST_MEMORY_HOST]);
        CHECK_OK(ist_type_check_equal(IST_TYPE(tracks_view), ist_state_type(state)));
        tracks_view s;
        IST_CONST_SPAN(int16_t) steps;
        CHECK_OK(ist_view_on_host(ist_state_ref(state), IST_TYPED(tracks_view, &s)));
        CHECK_OK(ist_view_on_host(ist_state_column_ref(state, "steps"),
                                  IST_TYPED(IST_CONST_SPAN(int16_t), &steps)));
        CHECK(steps.count == 6 * slots && (uintptr_t)s.last.data % 256 == 0 && s.shares.slot_count == slots);
        IST_FOR_EACH (track_id, t, ist_ids(s.energy)) {
            CHECK(&ist_at(s.steps, t)[1][2] == &steps.data[6 * t.index + 5]);
            CHECK(ist_state_row(s.shares, t).data == s.shares.data + 4 * t.index);
            CHECK(ist_state_row(s.shares, t).count == 4 && ist_state_row(s.met, t).count == 0);
        }
        ist_state_release(state);
    }
}

static void a_state_that_cannot_be_made_is_refused(void) {
    const struct {
        ist_state_width widths[3];
        uint32_t count;
        const char *words;
    } cases[] = {{{{"shares", 1}}, 1, "tracks_view.met: the options must give it one width, not 0"},
                 {{{"shares", 1}, {"met", 1}, {"met", 1}}, 3, "not 2"},
                 {{{"shares", 1}, {"met", 1}, {"steps", 1}}, 3, "steps: it is no IST_ROWS field"},
                 {{{"shares", 1}, {"met", 1}, {"mat", 1}}, 3, "has no field 'mat'"},
                 {{{"shares", 1}, {"met", 1}, {NULL, 1}}, 3, "'name' is null"}};
    ist_resource *pool = pools[IST_MEMORY_DEVICE];
    ist_state *state = NULL;
    for (size_t k = 0; k < ist_length(cases); k++)
        CHECK_FAILS(ist_state_create(IST_TYPE(tracks_view), 4, pool,
                                     &(ist_state_options){cases[k].widths, cases[k].count}, stream, &state),
                    IST_INVALID_ARGUMENT, cases[k].words);
    ist_state_options huge = {(ist_state_width[]){{"shares", UINT64_C(1) << 62}, {"met", 0}}, 2};
    for (uint64_t slots = 1; slots < 5; slots++)
        CHECK_FAILS(ist_state_create(IST_TYPE(tracks_view), slots, pool, &huge, stream, &state),
                    IST_OUT_OF_MEMORY, "no address space");
    CHECK_FAILS(ist_state_create(IST_TYPE(tracks_view), UINT64_C(1) << 31, pool, NULL, stream, &state),
                IST_OVER_LIMIT, "track_id counts to 2147483647");
    CHECK_FAILS(ist_state_create(IST_TYPE(matter_view), 1, pool, NULL, stream, &state), IST_INVALID_ARGUMENT,
                "no view of a state");
    ist_field field = {"x", IST_TYPE(float), .role = IST_FIELD_COLUMN};
    ist_type narrow = {"narrow", IST_TYPE_STATE, 0, 8, 8, NULL, IST_TYPE(track_id), &field, 1};
    CHECK_FAILS(ist_state_create(&narrow, 1, pool, NULL, stream, &state), IST_INVALID_ARGUMENT,
                "too little room");
    if (device != ist_device_cpu())
        CHECK_FAILS(ist_state_create(IST_TYPE(chains_view), 1, pool, NULL, stream, &state),
                    IST_INVALID_ARGUMENT, "linked.next is a pointer");
}

static void a_wrong_call_is_refused(void) {
    ist_state *state = NULL;
    uint8_t flags[4] = {0};
    float wrong = 0;
    IST_SPAN(float) span;
    CHECK_OK(ist_state_create(IST_TYPE(hits_view), 3, pools[IST_MEMORY_DEVICE], NULL, stream, &state));
    CHECK_FAILS(ist_state_write_column(state, "flag", 1, IST_TYPED(uint8_t, flags), 3, stream),
                IST_INVALID_ARGUMENT, "has 3 slots, so not 3 from index 1");
    CHECK_FAILS(ist_state_read_column(state, "flag", 0, 1, stream, IST_TYPED(float, &wrong)),
                IST_INVALID_ARGUMENT, "flag holds uint8, not float32");
    CHECK_FAILS(ist_state_fill_column(state, "flag", IST_TYPED(float, &wrong), stream), IST_INVALID_ARGUMENT,
                "not float32");
    CHECK_FAILS(ist_view_on_host(ist_state_column_ref(state, "flags"), IST_TYPED(IST_SPAN(float), &span)),
                IST_INVALID_ARGUMENT, "'flags'");
    CHECK_FAILS(ist_view_on_host(ist_state_ref(state), IST_TYPED(IST_SPAN(float), &span)),
                IST_INVALID_ARGUMENT, "the state cannot serve as");
    CHECK_FAILS(step(ist_state_ref(state), stream), IST_INVALID_ARGUMENT,
                "expected tracks_view, not hits_view");
    hits_view view;
    if (device != ist_device_cpu())
        CHECK_FAILS(ist_view_on_host(ist_state_ref(state), IST_TYPED(hits_view, &view)), IST_INVALID_ARGUMENT,
                    "cannot reach");
    ist_state_release(state);
}

static void a_state_takes_one_allocation_or_fails_cleanly(void) {
    ist_resource *direct = NULL;
    ist_state *state = NULL;
    ist_emu_counters before, after;
    CHECK_OK(ist_resource_parse("stats(limit(emu, max=64KiB))", &direct));
    CHECK_FAILS(ist_state_create(IST_TYPE(hits_view), 99999, direct, NULL, stream, &state), IST_OUT_OF_MEMORY,
                "");
    CHECK_OK(ist_emu_read_counters(device, &before));
    ist_state_release(new_tracks(direct, SLOTS, stream));
    CHECK_OK(ist_emu_read_counters(device, &after));
    CHECK(after.allocations == before.allocations + 1 && after.uploads == before.uploads);

    uint8_t flag = 0;
    CHECK_OK(ist_state_create(IST_TYPE(hits_view), 1, direct, &(ist_state_options){.leaves_unset = true},
                              stream, &state));
    CHECK_OK(ist_state_read_column(state, "flag", 0, 1, stream, IST_TYPED(uint8_t, &flag)));
    CHECK(flag != 0); /* emu's poison */
    ist_state_release(state);
    release_pool(direct);
}

int main(int argc, char **argv) {
    start_tests(argc, argv);
    params = new_matter();
    RUN(a_state_in_each_space_on_a_stream_of_its_own_matches_plain_arrays);
    RUN(a_released_state_is_not_reused_until_its_queued_work_has_run);
    RUN(the_host_sees_aligned_columns_and_rows_that_may_be_empty);
    RUN(a_state_that_cannot_be_made_is_refused);
    RUN(a_wrong_call_is_refused);
    if (strcmp(argv[1], "emu") == 0)
        RUN(a_state_takes_one_allocation_or_fails_cleanly);
    ist_params_release(params);
    end_tests();
    return 0;
}

/* Usage: test_placement_model DEVICE [FIRST_SEED SEEDS]
 *
 * Two arrays of one kind go through random steps, on the host, DEVICE and a second emu. After each step the
 * location, the transfers and the bytes held are those of the model. What a device reads is checked many
 * steps later, so that the test's own waits hide none that the library lacks. */
#include "data/placement_steps.h"

#define STEPS 150

IST_RECORD(lone, (uint32_t, key));

typedef enum kind {
    WORDS,
    CELLS,
    ONE_COLUMN,
    TABLE,
    WORD_IMAGE,
    CELL_IMAGE,
    KINDS
} kind;

static kind shape;
model models[ARRAYS];
static bool is_cramped[ARRAYS], is_pinned_afar[ARRAYS];
static bool is_troubled;

bool holds_cells(void) {
    return shape == CELLS || shape == TABLE || shape == CELL_IMAGE;
}

static const ist_type *item_type(void) {
    return holds_cells() ? IST_TYPE(cell) : shape == ONE_COLUMN ? IST_TYPE(lone) : IST_TYPE(uint32_t);
}

model *any_model(void) {
    uint64_t a = one_in(3);
    note("  array %d", (int)a);
    return &models[a];
}

ist_device *any_side(void) {
    ist_device *side = one_in(8) ? cards[1] : one_in(3) ? ist_device_cpu() : cards[0];
    note("  on %s", ist_device_name(side));
    return side;
}

static uint64_t any_count(void) {
    return one_in(12) ? 0 : 1 + below(one_in(2) ? 8 : MAX_COUNT);
}

static ist_voxel_grid any_grid(void) {
    return (ist_voxel_grid){{1 + below(6), 1 + below(5), 1 + below(4)}, {1, 2, 3}, {(double)below(9)}};
}

static const char *choose_preference(ist_device **device) {
    *device = one_in(8) ? NULL : any_side();
    return *device ? ist_device_name(*device) : "cuda:63";
}

void begin_call(void) {
    watch_traffic();
    is_troubled = invite_trouble();
}

bool end_call(ist_status status, bool is_allowed) {
    note("  gives %s", status == IST_OK ? "IST_OK" : ist_last_error());
    is_troubled |= is_cramped[0] || is_cramped[1];
    bool has_met_trouble = is_troubled && (status == IST_OUT_OF_MEMORY || status == IST_DEVICE_ERROR);
    if (!has_met_trouble)
        check_status(__FILE__, __LINE__, "the call", status, is_allowed ? IST_OK : IST_INVALID_ARGUMENT, "");
    end_trouble();
    if (has_met_trouble) {
        watch_traffic();
        for (model *m = models; m < models + ARRAYS; m++)
            if (m->array) {
                adopt_location(m);
                m->visited = ~0u;
            }
    }
    return status == IST_OK;
}

void expect_placed(model *m) {
    if (is_troubled)
        watch_traffic();
    check_placed(m, is_troubled);
}

/* A change of count keeps the items where they are current, or goes through the host. */
static void allow_change(model *m, uint64_t count, bool keeps_items) {
    if (keeps_items && m->count && count && !is_current(m, goal_of(m))) {
        allow_refresh(m, ist_device_cpu());
        m->current = bit_of(ist_device_cpu());
        m->count = count;
        allow_refresh(m, goal_of(m));
    }
    m->count = count;
}

static void create(model *m) {
    do {
        *m = (model){.words = holds_cells() ? MAX_WORDS : 1};
        m->columns = shape == TABLE || shape == CELL_IMAGE ? 3 : 1;
        ist_array_options options = {choose_preference(&m->preferred), .leaves_unset = one_in(10)};
        is_cramped[m - models] = choose_resources(&options);
        is_pinned_afar[m - models] =
            options.host_resource && ist_resource_space(options.host_resource).device == cards[1];
        ist_voxel_grid grid = any_grid();
        m->count = shape >= WORD_IMAGE ? grid.size[0] * grid.size[1] * grid.size[2] : any_count();
        renew_items(m, 0, options.leaves_unset);
        note("create %d items for %s", (int)m->count, options.preferred_device);
        ist_stream *stream = any_stream();
        ist_array *made = NULL;
        begin_call();
        ist_status status =
            shape >= WORD_IMAGE   ? ist_image_create(item_type(), &grid, &options, stream, &m->image)
            : shape >= ONE_COLUMN ? ist_array_create_table(item_type(), m->count, &options, stream, &made)
                                  : ist_array_create(item_type(), m->count, &options, stream, &made);
        if (end_call(status, true))
            m->array = shape >= WORD_IMAGE ? ist_image_array(m->image) : made;
    } while (!m->array);
    expect_placed(m);
}

static void replace(void) {
    model *m = any_model();
    if (is_acquired(m) || is_exported(m))
        return;
    ist_array_release(m->array);
    create(m);
}

static void prefer(void) {
    model *m = any_model();
    ist_device *wanted = NULL;
    const char *name = choose_preference(&wanted);
    note("prefer %s", name);
    ist_stream *stream = any_stream();
    begin_call();
    if (!end_call(ist_array_prefer(m->array, name, stream), !is_acquired(m)))
        return;
    CHECK(strcmp(ist_array_preference(m->array), name) == 0);
    m->preferred = wanted;
    if (!owner_of(m))
        allow_refresh(m, goal_of(m));
    expect_placed(m);
}

static void set_grid(model *m) {
    ist_voxel_grid old = *ist_image_grid(m->image), grid = any_grid();
    if (one_in(4))
        memcpy(grid.size, old.size, sizeof grid.size);
    bool is_resized = memcmp(grid.size, old.size, sizeof grid.size) != 0;
    note("set a grid of %s size", is_resized ? "another" : "the same");
    ist_stream *stream = any_stream();
    begin_call();
    bool is_set = end_call(ist_image_set_grid(m->image, &grid, stream),
                           !is_resized || !(is_acquired(m) || is_exported(m)));
    CHECK_EQUAL(ist_image_grid(m->image)->origin[0], (is_set ? grid : old).origin[0]);
    if (is_set && is_resized) {
        allow_change(m, grid.size[0] * grid.size[1] * grid.size[2], false);
        renew_items(m, 0, false);
        expect_placed(m);
    }
}

static void resize(void) {
    model *m = any_model();
    if (m->image && !one_in(8)) {
        set_grid(m);
        return;
    }
    uint64_t old = m->count, count = one_in(8) ? old : any_count();
    ist_resize_options options = {.leaves_unset = one_in(10)};
    note("resize from %d to %d", (int)old, (int)count);
    ist_stream *stream = any_stream();
    begin_call();
    if (!end_call(ist_array_resize(m->array, count, &options, stream),
                  !m->image && !is_acquired(m) && !is_exported(m)))
        return;
    allow_change(m, count, true);
    renew_items(m, old, options.leaves_unset);
    expect_placed(m);
}

static ist_memory_kind any_memory(void) {
    return one_in(2) ? IST_MEMORY_PINNED : one_in(3) ? IST_MEMORY_DEVICE : IST_MEMORY_HOST;
}

static ist_device *side_of(ist_memory_kind memory) {
    return memory == IST_MEMORY_DEVICE ? cards[0] : ist_device_cpu();
}

/* Allows items to cross between the caller's memory and one of some sides. Pinned rows of one card are
 * converted on it. */
static void allow_exchange(const model *m, side_set some, ist_memory_kind memory, uint64_t count,
                           bool is_read) {
    ist_device *mine = side_of(memory), *all[] = {ist_device_cpu(), cards[0], cards[1]};
    if (m->columns > 1 && memory != IST_MEMORY_HOST && is_pinned_afar[m - models])
        allow_items(m, is_read ? cards[1] : NULL, is_read ? NULL : cards[1], count);
    for (int s = 0; s <= CARDS; s++)
        if ((some & bit_of(all[s])) && all[s] != mine)
            allow_items(m, is_read ? all[s] : mine, is_read ? mine : all[s], count);
    if (is_troubled)
        watch_traffic();
}

static void put_items(bool appends) {
    model *m = any_model();
    uint64_t old = m->count, first = appends ? old : one_in(3) ? 0 : below(old + 1);
    uint64_t count = appends     ? below((MAX_COUNT - old) / 3 + 1)
                     : one_in(3) ? old - first
                                 : below(old - first + 1);
    note("%s %d items at %d", appends ? "append" : "write", (int)count, (int)first);
    uint32_t words[MAX_COUNT * MAX_WORDS] = {0};
    for (uint64_t w = 0; w < count * m->words; w++)
        words[w] = (uint32_t)below(UINT32_MAX);
    ist_memory_kind memory = any_memory();
    uint32_t *items = new_sample(memory).words;
    if (memory == IST_MEMORY_DEVICE) {
        CHECK_OK(ist_copy(words, count * m->words * sizeof *words, NULL, items));
        CHECK_OK(ist_stream_wait(ist_stream_default(cards[0])));
    } else {
        memcpy(items, words, count * m->words * sizeof *words);
    }
    ist_stream *stream = any_stream();
    bool is_allowed = appends ? !is_acquired(m) && !is_exported(m) && !m->image : !is_acquired(m) || !count;
    begin_call();
    ist_status status = appends ? ist_array_append(m->array, item_type(), items, count, stream)
                                : ist_array_write(m->array, first, item_type(), items, count, stream);
    bool is_written = end_call(status, is_allowed);
    if (memory == IST_MEMORY_HOST)
        memset(items, 0, count * m->words * sizeof *items);
    for (uint64_t w = 0; is_allowed && w < count * m->words; w++)
        m->values.words[first + w / m->words][w % m->words] = is_written ? (word)words[w] : UNSPECIFIED;
    if (!is_written)
        return;
    side_set before = m->current;
    if (appends) {
        allow_exchange(m,
                       is_current(m, goal_of(m)) || old == 0 ? bit_of(goal_of(m)) : bit_of(ist_device_cpu()),
                       memory, count, false);
        allow_change(m, old + count, true);
        expect_placed(m);
    } else if (count) {
        adopt_location(m);
        allow_exchange(m, m->current, memory, count, false);
        CHECK_EQUAL(__builtin_popcount(m->current), 1);
        CHECK((m->current & before) || count == old || is_troubled);
        CHECK(!(before & bit_of(m->preferred)) || is_current(m, m->preferred) || is_troubled);
    }
}

static void write_items(void) {
    put_items(false);
}

static void append_items(void) {
    put_items(true);
}

static void read_range(model *m, uint64_t first, uint64_t count) {
    note("read %d items at %d", (int)count, (int)first);
    ist_memory_kind memory = any_memory();
    sample into = new_sample(memory);
    ist_stream *stream = any_stream();
    begin_call();
    if (!end_call(ist_array_read(m->array, first, count, stream, item_type(), into.words),
                  !is_being_written(m) || !count))
        return;
    allow_exchange(m, is_current(m, side_of(memory)) ? 0 : m->current, memory, count, true);
    if (is_troubled)
        adopt_location(m);
    for (uint64_t w = 0; w < count * m->words; w++)
        into.expected[w] = m->values.words[first + w / m->words][w % m->words];
    if (memory == IST_MEMORY_HOST)
        check_sample(into.words, into.expected);
}

static void read_items(void) {
    model *m = any_model();
    uint64_t first = one_in(2) ? 0 : below(m->count + 1);
    read_range(m, first, one_in(2) ? m->count - first : below(m->count - first + 1));
}

word changed_word(change how, word old, word added) {
    if (added == UNSPECIFIED || (how.reads && old == UNSPECIFIED))
        return UNSPECIFIED;
    return changed(how, (uint32_t)old, (uint64_t)added);
}

change change_for(ist_access access) {
    return (change){access != IST_OVERWRITE, access != IST_READ, (uint32_t)below(UINT32_MAX)};
}

static void launch(void) {
    model *from = any_model(), *to = any_model();
    from = from->count ? from : to;
    ist_device *side = any_side();
    ist_stream *stream = stream_on(side, any_stream());
    bool by_column = to->columns > 1 && one_in(2), is_wrong = one_in(12);
    field part = {NULL, 0, by_column ? 1 : to->words};
    change how = change_for(one_in(3) ? IST_OVERWRITE : IST_WRITE);
    note("launch: by column %d, reads %d, is wrong %d", by_column, (int)how.reads, is_wrong);
    ist_ref source = by_column ? ist_array_column_ref(from->array, "key") : ist_array_ref(from->array);
    ist_ref target = by_column ? ist_array_column_ref(to->array, "key") : ist_array_ref(to->array);
    target = how.reads ? target : ist_ref_overwritten(target);
    if (is_wrong && one_in(2))
        source = ist_span_ref(IST_TYPE(double), NULL, 0);
    else if (is_wrong)
        target = ist_array_column_ref(to->array, "none");
    uint32_t period = (uint32_t)from->count;
    const char *name = part.words == 1 ? "mix_words" : shape == CELLS ? "mix_cells" : "mix_rows";
    const ist_type *type = part.words == 1  ? IST_TYPE(words_arguments)
                           : shape == CELLS ? IST_TYPE(cells_arguments)
                                            : IST_TYPE(rows_arguments);
    words_arguments arguments = {source, target, how, period}; /* the three have one layout on the host */
    ist_kernel *kernel = get_kernel(side, placement_test_program(), name);
    bool is_allowed = !is_wrong && may_acquire(from, IST_READ) && may_acquire(to, IST_WRITE);
    begin_call();
    ist_status status = ist_launch(kernel, to->count, type, &arguments, NULL, stream);
    if (!end_call(status, is_allowed)) {
        if (is_allowed && owner_of(to))
            forget_field(to, part);
        if (status == IST_INVALID_ARGUMENT && source.owner == from->array && may_acquire(from, IST_READ))
            bring(from, side, true);
        return;
    }
    bring(from, side, true);
    if (to != from)
        bring(to, side, how.reads || by_column);
    if (to->count)
        end_write(to, side);
    for (uint64_t i = 0; i < to->count; i++)
        for (uint32_t w = 0; w < part.words; w++)
            to->values.words[i][w] =
                changed_word(how, to->values.words[i][w], from->values.words[i % period][w]);
}

static void check_held(size_t arrays) {
    ist_device *sides[] = {ist_device_cpu(), cards[0], cards[1]};
    for (int s = 0; s <= CARDS; s++)
        check_held_bytes(models, arrays, sides[s], live_bytes(sides[s]));
}

void check_models(void) {
    check_traffic();
    for (const model *m = models; m < models + ARRAYS; m++) {
        CHECK_EQUAL(ist_array_count(m->array), m->count);
        check_location(m);
    }
    check_held(ARRAYS);
}

/* Runs one stream's work ahead of the others'. */
static void wait_for_stream(void) {
    ist_stream *stream = any_stream();
    note("wait");
    if (stream)
        CHECK_OK(ist_stream_wait(stream));
}

static void run_steps(uint64_t seed) {
    static void (*const steps[])(void) = {
        launch,        launch,        launch,        launch,        acquire_parts,   acquire_parts,
        acquire_parts, release_lease, release_lease, release_lease, use_export,      use_export,
        use_export,    use_export,    read_items,    read_items,    write_items,     append_items,
        resize,        prefer,        replace,       change_stream, wait_for_stream, export_part};
    seed_rig(seed);
    shape = (kind)below(KINDS);
    note("seed %d, kind %d", (int)seed, (int)shape);
    memset(models, 0, sizeof models);
    for (model *m = models; m < models + ARRAYS; m++)
        create(m);
    /* Exports rule out much else, so half of the seeds have none. */
    uint64_t choices = sizeof steps / sizeof *steps - one_in(2);
    for (int step = 0; step < STEPS; step++) {
        note("-- %d", step);
        settle_samples(false);
        watch_traffic();
        steps[below(choices)]();
        check_models();
    }
    settle_samples(true);
    end_leases();
    for (model *m = models; m < models + ARRAYS; m++) {
        read_range(m, 0, m->count);
        ist_array_release(m->array);
        m->array = NULL;
    }
    settle_samples(true);
    check_held(0);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 || argc == 4);
    uint64_t first = argc == 4 ? strtoull(argv[2], NULL, 10) : 1;
    uint64_t seeds = argc == 4 ? strtoull(argv[3], NULL, 10) : 200;
    start_rig(argv[1]);
    for (uint64_t seed = first; seed < first + seeds; seed++) {
        printf("random steps match the model: seed %" PRIu64 "\n", seed);
        fflush(stdout);
        run_steps(seed);
    }
    end_rig();
    return 0;
}

/* Jobs with containers, placed arrays, their operations and their files. */
#include "base/checked.h"
#include "kernels.h"
#include "worker.h"

enum {
    MOST_FILED_ROWS = 2000
};

/* Device memory in a job's first variant, and pinned memory in its second. */
static ist_resource *chosen_memory(const worker *w) {
    return w->resources[IST_MEMORY_DEVICE + w->variant];
}

static ist_params *create_rules(worker *w) {
    ist_params *params = NULL;
    rules_builder builder;
    CHECK_OK(ist_params_begin(rules, &builder));
    for (int64_t k = 0; k < RATES; k++)
        ist_params_push(builder.rates, (rate){k + 1});
    DO(ist_params_create(builder.untyped, chosen_memory(w), w->stream, &params));
    ist_params_builder_release(builder.untyped);
    return params;
}

static void check_signals(worker *w, const ist_fixed_vector *signals, uint64_t launches) {
    uint64_t count = 0;
    DO(ist_fixed_vector_count(signals, w->stream, &count));
    uint32_t *heard = zeroed(count * sizeof *heard);
    uint8_t *times = zeroed(w->count);
    DO(ist_fixed_vector_read(signals, 0, count, w->stream, IST_TYPED(uint32_t, heard)));
    for (uint64_t k = 0; k < count; k++) {
        CHECK(heard[k] < w->count);
        times[heard[k]]++;
    }
    for (uint64_t i = 0; i < w->count; i++)
        CHECK_EQUAL(times[i], i % SIGNAL_PERIOD ? 0 : launches);
    free(times);
    free(heard);
}

static void simulate(worker *w) {
    uint64_t signalling = isti_divide_up(w->count, SIGNAL_PERIOD);
    ist_params *own = create_rules(w);
    ist_state *state = NULL;
    ist_fixed_vector *signals = NULL;
    DO(ist_state_create(IST_TYPE(walkers_view), w->count, chosen_memory(w), NULL, w->stream, &state));
    DO(ist_fixed_vector_create(IST_TYPE(uint32_t), signalling, chosen_memory(w), w->stream, &signals));
    walk_arguments arguments = {ist_params_ref(own), ist_state_ref(state), ist_fixed_vector_ref(signals)};
    DO(launch("walk", w->count, IST_TYPED(walk_arguments, &arguments), w->stream));
    ist_params_release(own);
    DO(ist_fixed_vector_reserve(signals, 2 * signalling, w->stream));
    arguments.rules = ist_params_ref(w->shared->rules);
    DO(launch("walk", w->count, IST_TYPED(walk_arguments, &arguments), w->stream));
    check_signals(w, signals, 2);
    int64_t *places = zeroed(w->count * sizeof *places);
    DO(ist_state_read_column(state, "place", 0, w->count, w->stream, IST_TYPED(int64_t, places)));
    for (uint64_t i = 0; i < w->count; i++)
        CHECK_EQUAL(places[i], 2 * (i % RATES + 1));
    free(places);
    ist_fixed_vector_release(signals);
    ist_state_release(state);
}

static ist_status make_walkers(const ist_aux_entry *entry, uint64_t slot_count, ist_resource *resource,
                               ist_stream *stream, ist_aux_parts *out) {
    (void)entry;
    return ist_state_create(IST_TYPE(walkers_view), slot_count, resource, NULL, stream, &out->state);
}

static void attach_states(worker *w) {
    ist_aux_registry *registry = NULL;
    ist_aux_states *states = NULL;
    ist_aux_id last;
    ist_state *state = NULL;
    CHECK_OK(ist_aux_registry_create(&registry));
    CHECK_OK(ist_aux_attach(registry, &(ist_aux_entry){"first", w->shared->rules, make_walkers}, NULL));
    CHECK_OK(ist_aux_attach(registry, &(ist_aux_entry){"last", NULL, make_walkers}, &last));
    DO(ist_aux_states_create(registry, w->count, device_memory(w), w->stream, &states));
    CHECK_OK(ist_aux_state(states, last, IST_TYPE(walkers_view), &state));
    int64_t place = -1;
    DO(ist_state_read_column(state, "place", w->count - 1, 1, w->stream, IST_TYPED(int64_t, &place)));
    CHECK_EQUAL(place, 0);
    ist_aux_states_release(states);
    ist_aux_registry_release(registry);
}

static void grow_a_vector(worker *w) {
    uint32_t *numbers = new_numbers(w);
    uint64_t half = w->count / 2;
    ist_vector *vector = NULL, *copy = NULL;
    DO(ist_vector_create(IST_TYPE(uint32_t), chosen_memory(w), &vector));
    DO(ist_vector_create(IST_TYPE(uint32_t), device_memory(w), &copy));
    DO(ist_vector_append(vector, IST_TYPED(uint32_t, numbers), half, w->stream));
    DO(ist_vector_append(vector, IST_TYPED(uint32_t, numbers + half), w->count - half, w->stream));
    DO(advance(ist_vector_ref(vector), w->count, w->stream));
    DO(ist_vector_reserve(vector, 2 * w->count, w->stream));
    DO(ist_vector_resize(vector, 3 * w->count, NULL, w->stream));
    DO(ist_vector_resize(vector, w->count, NULL, w->stream));
    DO(ist_vector_shrink(vector, w->stream));
    DO(ist_vector_copy(vector, w->stream, copy));
    ist_vector_release(vector);
    DO(ist_vector_read(copy, 0, w->count, w->stream, IST_TYPED(uint32_t, numbers)));
    ist_vector_release(copy);
    check_numbers(numbers, w->count, 1);
    free(numbers);
}

static void grow_a_stack(worker *w) {
    uint32_t *numbers = new_numbers(w), *back = zeroed(w->count * sizeof *back);
    ist_stack *stack = NULL, *copy = NULL;
    DO(ist_stack_create(IST_TYPE(uint32_t), w->count, device_memory(w), w->stream, &stack));
    DO(ist_stack_create(IST_TYPE(uint32_t), 1, device_memory(w), w->stream, &copy));
    DO(ist_stack_assign(stack, IST_TYPED(uint32_t, numbers), w->count, w->stream));
    DO(ist_stack_reserve(stack, 2 * w->count, w->stream));
    DO(ist_stack_copy(stack, w->stream, copy));
    ist_stack_release(stack);
    DO(ist_stack_read(copy, 0, w->count, w->stream, IST_TYPED(uint32_t, back)));
    ist_stack_release(copy);
    check_numbers(back, w->count, 0);
    free(back);
    free(numbers);
}

static sample *new_samples(uint64_t count) {
    sample *samples = zeroed(count * sizeof *samples);
    for (uint32_t i = 0; i < count; i++)
        samples[i] = (sample){i / 4.0, i};
    return samples;
}

static void check_and_free_samples(sample *samples, uint64_t count, unsigned advances) {
    uint32_t *tags = zeroed(count * sizeof *tags);
    for (uint32_t i = 0; i < count; i++) {
        CHECK(samples[i].weight == i / 4.0);
        tags[i] = samples[i].tag;
    }
    check_numbers(tags, count, advances);
    free(tags);
    free(samples);
}

static void grow_a_table(worker *w) {
    sample *samples = new_samples(w->count);
    uint64_t half = w->count / 2;
    ist_table *table = NULL, *copy = NULL;
    DO(ist_table_upload(w->device, IST_TYPED(sample, samples), half, w->stream, &table));
    DO(ist_table_create(IST_TYPE(sample), 1, chosen_memory(w), w->stream, &copy));
    DO(ist_table_append(table, IST_TYPED(sample, samples + half), w->count - half, w->stream));
    DO(ist_table_reserve(table, 2 * w->count, w->stream));
    DO(ist_table_write(table, 0, IST_TYPED(sample, samples), half, w->stream));
    DO(advance(ist_table_column_ref(table, "tag"), w->count, w->stream));
    DO(ist_table_copy(table, w->stream, copy));
    ist_table_release(table);
    DO(ist_table_resize(copy, 3 * w->count, NULL, w->stream));
    DO(ist_table_resize(copy, w->count, NULL, w->stream));
    DO(ist_table_shrink(copy, w->stream));
    DO(ist_table_read(copy, 0, w->count, w->stream, IST_TYPED(sample, samples)));
    ist_table_release(copy);
    check_and_free_samples(samples, w->count, 1);
}

static void check_dealt_rows(worker *w, const ist_jagged *rows, uint64_t row_count) {
    int64_t *offsets = zeroed((row_count + 1) * sizeof *offsets);
    uint32_t *items = zeroed(w->count * sizeof *items);
    bool *is_seen = zeroed(w->count);
    DO(ist_jagged_read_offsets(rows, 0, row_count + 1, w->stream, offsets));
    DO(ist_jagged_read(rows, 0, w->count, w->stream, IST_TYPED(uint32_t, items)));
    CHECK_EQUAL(offsets[row_count], w->count);
    for (uint64_t row = 0; row < row_count; row++)
        for (int64_t k = offsets[row]; k < offsets[row + 1]; k++) {
            CHECK(items[k] < w->count && items[k] % row_count == row && !is_seen[items[k]]);
            is_seen[items[k]] = true;
        }
    free(is_seen);
    free(items);
    free(offsets);
}

/* The first vector has no room, and only counts. */
static void deal_into_rows(worker *w) {
    static const ist_jagged_options resizable = {.is_resizable = true};
    deal_arguments arguments = {.row_count = w->count / 3 + 1};
    ist_jagged *counted = NULL, *dealt = NULL, *packed = NULL;
    ist_rows empty = ist_rows_even(0, arguments.row_count);
    DO(ist_jagged_create(IST_TYPE(uint32_t), empty, device_memory(w), &resizable, w->stream, &counted));
    arguments.rows = ist_jagged_ref(counted);
    DO(launch("deal", w->count, IST_TYPED(deal_arguments, &arguments), w->stream));
    ist_rows needed = ist_jagged_needed_rows(counted);
    DO(ist_jagged_create(IST_TYPE(uint32_t), needed, chosen_memory(w), &resizable, w->stream, &dealt));
    arguments.rows = ist_jagged_ref(dealt);
    DO(launch("deal", w->count, IST_TYPED(deal_arguments, &arguments), w->stream));
    DO(ist_jagged_pack(dealt, w->stream, &packed));
    ist_jagged_release(dealt);
    DO(ist_jagged_copy(packed, w->stream, counted));
    ist_jagged_release(packed);
    check_dealt_rows(w, counted, arguments.row_count);
    ist_jagged_release(counted);
}

static void gather_rows(worker *w) {
    uint32_t *numbers = new_numbers(w);
    const void *row = numbers;
    ist_jagged *given = NULL, *gathered = NULL;
    DO(ist_jagged_from_items(IST_TYPED(uint32_t, numbers), w->count, ist_rows_even(1, w->count),
                             device_memory(w), w->stream, &given));
    DO(ist_jagged_from_pointers(IST_TYPE(uint32_t), &row, &w->count, 1, device_memory(w), w->stream,
                                &gathered));
    free(numbers);
    check_dealt_rows(w, given, w->count);
    check_dealt_rows(w, gathered, 1);
    ist_jagged_release(given);
    ist_jagged_release(gathered);
}

/* Placed arrays */

static ist_array *place_samples(worker *w, uint64_t count) {
    sample *samples = new_samples(count);
    ist_array_options options = {ist_device_name(w->device),
                                 .host_resource = w->variant ? chosen_memory(w) : NULL};
    ist_array *table = NULL;
    DO(ist_array_create_table(IST_TYPE(sample), count / 2, &options, w->stream, &table));
    DO(ist_array_write(table, 0, IST_TYPED(sample, samples), count / 2, w->stream));
    DO(ist_array_append(table, IST_TYPED(sample, samples + count / 2), count - count / 2, w->other));
    free(samples);
    return table;
}

static void check_and_release_samples(worker *w, ist_array *table, uint64_t count, unsigned advances) {
    sample *samples = zeroed(count * sizeof *samples);
    DO(ist_array_read(table, 0, count, w->stream, IST_TYPED(sample, samples)));
    ist_array_release(table);
    check_and_free_samples(samples, count, advances);
}

/* The array orders the two streams and the host. */
static void move_a_table(worker *w) {
    ist_array *table = place_samples(w, w->count);
    ist_ref tags = ist_array_column_ref(table, "tag");
    DO(advance(tags, w->count, w->stream));
    DO(advance(tags, w->count, w->other));
    DO(advance(tags, w->count, ist_stream_default(ist_device_cpu())));
    DO(ist_array_resize(table, 2 * w->count, NULL, w->stream));
    DO(ist_array_prefer(table, "cpu", w->other));
    ist_strided_view view;
    ist_lease *lease = NULL;
    DO(ist_part_export(ist_array_part(table, "tag"), w->device, IST_WRITE, w->stream, &view, &lease));
    DO(advance(ist_span_ref(IST_TYPE(uint32_t), view.data, w->count), w->count, w->stream));
    DO(ist_lease_release(lease));
    DO(ist_array_prefer(table, ist_device_name(w->device), w->other));
    check_and_release_samples(w, table, w->count, 4);
}

/* Placed, shared and pageable parts, some changed in place. Every value is exact. */
static void operate(worker *w) {
    uint64_t count = w->count;
    ist_array *table = place_samples(w, count);
    uint32_t *numbers = new_numbers(w);
    ist_part tags = ist_array_part(table, "tag"), weights = ist_array_part(table, "weight");
    ist_part pageable = ist_strided_part(IST_TYPED(uint32_t, numbers), count, 1, 0);
    DO(ist_part_scale(tags, 2, 1, w->stream, tags));
    DO(ist_part_combine(tags, IST_COMBINE_ADD, pageable, w->other, tags));
    DO(ist_part_add_weighted(4, weights, 0, pageable, NULL, weights));
    DO(ist_part_scale(weights, 0.25, 0, w->stream, weights));
    DO(ist_part_copy(tags, w->stream, pageable));
    check_numbers(numbers, count, 1);
    double sum = 0, most = 0;
    DO(ist_part_sum(weights, w->other, &sum));
    DO(ist_part_maximum(ist_array_part(w->shared->numbers, NULL), w->stream, &most));
    CHECK(sum == (double)(count * (count - 1)) / 8 && most == SHARED_COUNT - 1);
    ist_comparison comparison;
    DO(ist_parts_compare(tags, pageable, NULL, w->stream, &comparison));
    CHECK_EQUAL(comparison.differing_count, 0);
    free(numbers);
    check_and_release_samples(w, table, count, 1);
}

/* Files */

static void save_and_load(worker *w) {
    uint64_t count = isti_min(w->count, MOST_FILED_ROWS);
    const char *path = w->file;
    ist_array *table = place_samples(w, count), *loaded = NULL;
    ist_params *rules = NULL;
    ist_document *document = NULL;
    DO(advance(ist_array_column_ref(table, "tag"), count, w->other));
    ist_document_entry entries[] = {{"samples", table}, {"rules", .params = w->shared->rules}};
    DO(ist_document_save(path, entries, ISTI_LENGTH(entries), NULL, w->stream));
    ist_array_release(table);
    DO(ist_document_open(path, &document));
    DO(ist_document_load_array(document, "samples", NULL, w->stream, &loaded));
    DO(ist_document_load_params(document, "rules", NULL, chosen_memory(w), w->stream, &rules));
    ist_document_release(document);
    ist_params_member rates;
    CHECK_OK(ist_params_describe_member(rules, "rates", &rates));
    CHECK(rates.count == RATES && ((const rate *)rates.items)[RATES - 1].steps == RATES);
    ist_params_release(rules);
    DO(advance(ist_array_column_ref(loaded, "tag"), count, w->other));
    DO(ist_csv_save(path, loaded, NULL, w->stream));
    ist_array_release(loaded);
    ist_csv_load_options options = {&(ist_array_options){ist_device_name(w->device)}};
    DO(ist_csv_load(path, IST_TYPE(sample), &options, w->stream, &loaded));
    check_and_release_samples(w, loaded, count, 2);
}

const job data_jobs[] = {
    {"simulation", simulate, 2},
    {"auxiliary data", attach_states, 1},
    {"vector", grow_a_vector, 2},
    {"stack", grow_a_stack, 1},
    {"table", grow_a_table, 2},
    {"dealt rows", deal_into_rows, 2},
    {"gathered rows", gather_rows, 1},
    {"placement", move_a_table, 2},
    {"operations", operate, 1},
    {"documents", save_and_load, 1},
    {0},
};

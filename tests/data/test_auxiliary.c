/* Usage: test_auxiliary DEVICE */
#include "data/groups.h"
#include "data/spaces.h"

#include <pthread.h>

#define THREADS 3
#define ENTRIES 40

IST_STATE(tally, track, IST_ROWS(uint32_t, bins));

static ist_device *device;
static ist_resource *pool;

/* It leaves a message behind, as a user's code may. */
static void release_hits(void *hits) {
    ist_fixed_vector_release(hits);
    ist_fail(IST_CANCELLED, "another message");
}

/* A tally has a bin for each knot of its curve, and a list of hits. An entry's object is the number of slots
 * that it refuses. */
static ist_status make_tally(const ist_aux_entry *entry, uint64_t slot_count, ist_resource *resource,
                             ist_stream *stream, ist_aux_parts *out) {
    curve_view curve;
    IST_TRY(ist_view_on_host(ist_params_ref(entry->params), IST_TYPED(curve_view, &curve)));
    ist_state_options options = {&(ist_state_width){"bins", curve.x.count}, 1};
    IST_TRY(ist_state_create(IST_TYPE(tally_view), slot_count, resource, &options, stream, &out->state));
    ist_fixed_vector *hits = NULL;
    IST_TRY(ist_fixed_vector_create(IST_TYPE(part), slot_count, resource, stream, &hits));
    out->object = (ist_aux_object){"hits", hits, release_hits};
    const uint64_t *refused = entry->object.address;
    return refused && slot_count == *refused ? ist_fail(IST_CANCELLED, "not that many") : IST_OK;
}

static ist_status make_nameless(const ist_aux_entry *entry, uint64_t slot_count, ist_resource *resource,
                                ist_stream *stream, ist_aux_parts *out) {
    (void)slot_count, (void)resource, (void)stream;
    out->object = entry->object;
    out->object.type_name = NULL;
    return IST_OK;
}

static void count_release(void *count) {
    ++*(uint64_t *)count;
}

static ist_aux_id attach_tally(ist_aux_registry *registry, const char *label, int knots, uint64_t *refused) {
    curve_builder b;
    CHECK_OK(ist_params_begin(curve, &b));
    while (knots--) {
        ist_params_push(b.x, 0);
        ist_params_push(b.y, 0);
    }
    ist_aux_entry entry = {label, NULL, make_tally, {"limit", refused}};
    ist_aux_id id = {-1};
    CHECK_OK(ist_params_finish(&b, pool, NULL, &entry.params));
    CHECK_OK(ist_aux_attach(registry, &entry, &id));
    ist_params_release(entry.params);
    return id;
}

static ist_aux_registry *new_registry(void) {
    ist_aux_registry *registry = NULL;
    CHECK_OK(ist_aux_registry_create(&registry));
    return registry;
}

static uint64_t live_blocks(void) {
    ist_resource_stats stats = {0};
    CHECK_OK(ist_resource_trim(pool, 0));
    CHECK_OK(ist_resource_measure(pool, &stats));
    return stats.live_blocks;
}

static void *use_a_set(void *registry) {
    ist_stream *stream = new_stream(device);
    ist_aux_states *states = NULL;
    CHECK_OK(ist_aux_states_create(registry, 3, pool, stream, &states));
    for (ist_aux_id id = {0}; id.index < ENTRIES; id.index++) {
        ist_state *state = NULL;
        void *hits = NULL;
        CHECK_OK(ist_aux_state(states, id, IST_TYPE(tally_view), &state));
        CHECK_OK(ist_aux_state_object(states, id, "hits", &hits));
        uint64_t width = 0, hit_count = 1;
        CHECK_OK(ist_fixed_vector_count(hits, stream, &hit_count));
        uint32_t bins[ENTRIES] = {0}, one = 1;
        CHECK_OK(ist_state_column_width(state, "bins", &width));
        CHECK_OK(ist_state_read_column(state, "bins", 2, 1, stream, IST_TYPED(uint32_t, bins)));
        CHECK(hit_count == 0 && width == (uint64_t)id.index && bins[0] == 0);
        CHECK_OK(ist_state_fill_column(state, "bins", IST_TYPED(uint32_t, &one), stream));
    }
    ist_aux_states_release(states);
    ist_stream_release(stream);
    return NULL;
}

static void entries_get_dense_ids_and_each_stream_its_own_states(void) {
    ist_aux_registry *registry = new_registry();
    for (int k = 0; k < ENTRIES; k++) {
        char label[32];
        snprintf(label, sizeof label, "tally %d", k);
        CHECK_EQUAL(attach_tally(registry, label, k, NULL).index, k);
    }
    ist_aux_id id = {0};
    CHECK_OK(ist_aux_find(registry, "tally 7", &id));
    ist_params *params = NULL, *found = NULL;
    CHECK_OK(ist_aux_params(registry, id, IST_TYPE(curve_view), &params));
    CHECK_OK(ist_aux_params(registry, id, NULL, &found));
    CHECK(id.index == 7 && params == found && ist_aux_count(registry) == ENTRIES);
    pthread_t threads[THREADS];
    for (int k = 0; k < THREADS; k++)
        CHECK_EQUAL(pthread_create(&threads[k], NULL, use_a_set, registry), 0);
    for (int k = 0; k < THREADS; k++)
        pthread_join(threads[k], NULL);
    ist_aux_registry_release(registry);
}

static void a_wrong_label_id_or_type_is_refused(void) {
    ist_aux_registry *registry = new_registry();
    ist_aux_id id = attach_tally(registry, "dose", 2, NULL), none = {0}, bare = {0};
    CHECK_FAILS(ist_aux_find(registry, "other", &none), IST_INVALID_ARGUMENT,
                "no aux is attached as 'other'");
    CHECK(none.index == -1 && !ist_aux_label(registry, none) && !ist_aux_label(registry, (ist_aux_id){1}));
    CHECK_FAILS(ist_aux_attach(registry, &(ist_aux_entry){"dose"}, NULL), IST_INVALID_ARGUMENT,
                "aux 'dose' is attached already");
    CHECK_FAILS(ist_aux_attach(registry, &(ist_aux_entry){""}, NULL), IST_INVALID_ARGUMENT, "empty");
    CHECK_OK(ist_aux_attach(registry, &(ist_aux_entry){"bare"}, &bare));
    ist_aux_states *states = NULL;
    ist_params *params = NULL;
    ist_state *state = NULL;
    CHECK_OK(ist_aux_states_create(registry, 1, pool, NULL, &states));
    CHECK_FAILS(ist_aux_attach(registry, &(ist_aux_entry){"late"}, NULL), IST_INVALID_ARGUMENT,
                "while a set of states exists");
    CHECK_FAILS(ist_aux_params(registry, id, IST_TYPE(matter_view), &params), IST_INVALID_ARGUMENT,
                "the params of aux 'dose': expected matter_view, not curve_view");
    CHECK_FAILS(ist_aux_state(states, id, IST_TYPE(tracks_view), &state), IST_INVALID_ARGUMENT,
                "not tally_view");
    CHECK_FAILS(ist_aux_params(registry, none, NULL, &params), IST_INVALID_ARGUMENT, "none at -1");
    CHECK_FAILS(ist_aux_state(states, (ist_aux_id){2}, NULL, &state), IST_INVALID_ARGUMENT, "none at 2");
    CHECK_FAILS(ist_aux_params(registry, bare, NULL, &params), IST_INVALID_ARGUMENT, "has no params");
    CHECK_FAILS(ist_aux_state(states, bare, NULL, &state), IST_INVALID_ARGUMENT, "has no state");
    void *object = NULL;
    CHECK_FAILS(ist_aux_entry_object(registry, id, NULL, &object), IST_INVALID_ARGUMENT,
                "has no entry object");
    CHECK_FAILS(ist_aux_state_object(states, bare, NULL, &object), IST_INVALID_ARGUMENT,
                "has no state object");
    CHECK_FAILS(ist_aux_state_object(states, id, "misses", &object), IST_INVALID_ARGUMENT,
                "the state object of aux 'dose': expected misses, not hits");
    ist_aux_states_release(states);
    ist_aux_registry_release(registry);
}

static void a_failure_half_way_leaves_nothing_behind(void) {
    ist_aux_registry *registry = new_registry();
    ist_aux_states *states = NULL;
    uint64_t refused = 13;
    attach_tally(registry, "first", 2, NULL);
    attach_tally(registry, "second", 2, &refused);
    attach_tally(registry, "third", 2, NULL);
    CHECK_FAILS(ist_aux_states_create(registry, 13, pool, NULL, &states), IST_CANCELLED,
                "aux 'second': not that many");
    CHECK_EQUAL(live_blocks(), 3);
    attach_tally(registry, "fourth", 2, NULL);
    CHECK_OK(ist_aux_states_create(registry, 12, pool, NULL, &states));
    CHECK_EQUAL(live_blocks(), 12);
    ist_aux_states_release(states);
    ist_aux_registry_release(registry);
}

static void a_set_keeps_its_registry_and_the_entries_objects_alive(void) {
    ist_aux_registry *registry = new_registry();
    ist_aux_states *states = NULL;
    uint64_t releases = 0;
    ist_aux_entry entry = {"counted", .object = {"counter", &releases, count_release}};
    ist_aux_id id = {0};
    void *object = NULL;
    CHECK_OK(ist_aux_attach(registry, &entry, &id));
    CHECK_OK(ist_aux_entry_object(registry, id, "counter", &object));
    CHECK(object == &releases);
    CHECK(ist_aux_attach(registry, &entry, NULL) != IST_OK);
    CHECK_OK(ist_aux_states_create(registry, 1, pool, NULL, &states));
    ist_aux_registry_release(registry);
    CHECK_EQUAL(releases, 0);
    ist_aux_states_release(states);
    CHECK_EQUAL(releases, 1);
}

static void an_object_needs_the_name_of_its_type(void) {
    ist_aux_registry *registry = new_registry();
    ist_aux_states *states = NULL;
    uint64_t releases = 0;
    ist_aux_entry entry = {"counted", NULL, make_nameless, {"", &releases, count_release}};
    CHECK_FAILS(ist_aux_attach(registry, &entry, NULL), IST_INVALID_ARGUMENT, "aux 'counted': the type_name");
    entry.object.type_name = "counter";
    CHECK_OK(ist_aux_attach(registry, &entry, NULL));
    CHECK_FAILS(ist_aux_states_create(registry, 1, pool, NULL, &states), IST_INVALID_ARGUMENT, "type_name");
    CHECK_EQUAL(releases, 1);
    ist_aux_registry_release(registry);
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    pool = new_pool(device, IST_MEMORY_DEVICE);
    RUN(entries_get_dense_ids_and_each_stream_its_own_states);
    RUN(a_wrong_label_id_or_type_is_refused);
    RUN(a_failure_half_way_leaves_nothing_behind);
    RUN(a_set_keeps_its_registry_and_the_entries_objects_alive);
    RUN(an_object_needs_the_name_of_its_type);
    release_pool(pool);
    return 0;
}

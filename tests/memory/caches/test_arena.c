/* Resets, marks and rewinds. A maximum keeps a memory checker's gaps out of the addresses. */
#include "memory/rig.h"

#include "memory/hold.h"

#include "base/internal.h"

static ist_device *device;

static bool is_live(ist_resource *arena, const void *block) {
    size_t bytes = 0;
    return ist_resource_block_bytes(arena, block, &bytes) == IST_OK;
}

static ist_arena_position mark_of(ist_resource *arena) {
    ist_arena_position mark;
    CHECK_OK(ist_arena_mark(arena, &mark));
    return mark;
}

static void a_reset_frees_every_block_and_keeps_the_chunks(void) {
    ist_resource *arena = resource_from("arena(@, initial=4KiB)", device);
    CHECK_EQUAL(stats_of(arena).reserved_bytes, 4 * KIB);
    uint64_t reserved = 0;
    for (int round = 0; round < 3; round++) {
        void *block = NULL;
        for (int i = 0; i < 100; i++)
            block = allocate(arena, 3 * KIB, NULL);
        reserved = round ? reserved : stats_of(arena).reserved_bytes;
        CHECK_OK(ist_arena_reset(arena, NULL));
        CHECK(!is_live(arena, block));
        CHECK_EQUAL(stats_of(arena).live_bytes, 0);
        CHECK_EQUAL(stats_of(arena).reserved_bytes, reserved);
    }
    ist_resource_release(arena);
}

static void a_rewind_frees_only_the_blocks_after_its_mark(void) {
    ist_resource *arena = resource_from("arena(@, initial=4KiB, max=1MiB)", device);
    char *kept = allocate(arena, KIB, NULL);
    ist_arena_position mark = mark_of(arena);
    for (int round = 0; round < 3; round++) {
        CHECK(allocate(arena, KIB, NULL) == kept + KIB);
        void *in_another_chunk = allocate(arena, 8 * KIB, NULL);
        CHECK_OK(ist_arena_rewind(arena, mark, NULL));
        CHECK(is_live(arena, kept) && !is_live(arena, kept + KIB) && !is_live(arena, in_another_chunk));
    }
    ist_resource_release(arena);
}

static void a_mark_stays_true_when_the_arena_empties_or_is_trimmed(void) {
    ist_resource *arena = resource_from("arena(@)", device);
    void *early = allocate(arena, KIB, NULL);
    ist_arena_position mark = mark_of(arena);
    ist_deallocate(arena, early, KIB, NULL);
    CHECK(allocate(arena, KIB, NULL) == early);
    CHECK_OK(ist_arena_rewind(arena, mark, NULL));
    CHECK(!is_live(arena, early));
    CHECK_OK(ist_resource_trim(arena, 0));
    CHECK_EQUAL(stats_of(arena).reserved_bytes, 0);
    void *late = allocate(arena, KIB, NULL);
    CHECK_OK(ist_arena_rewind(arena, mark, NULL));
    CHECK(!is_live(arena, late));
    ist_resource_release(arena);
}

static void stale_and_foreign_marks_are_refused(void) {
    ist_resource *arena = resource_from("arena(@)", device), *other = resource_from("arena(@)", device);
    ist_arena_position marks[20];
    for (size_t i = 0; i < ISTI_LENGTH(marks); i++) {
        marks[i] = mark_of(arena);
        allocate(arena, 1, NULL);
    }
    CHECK_OK(ist_arena_rewind(arena, marks[3], NULL));
    allocate(arena, 1, NULL);
    mark_of(arena);
    CHECK_FAILS(ist_arena_rewind(arena, marks[4], NULL), IST_INVALID_ARGUMENT, "the mark is stale");
    CHECK_FAILS(ist_arena_rewind(arena, mark_of(other), NULL), IST_INVALID_ARGUMENT,
                "not made on this arena");
    CHECK_FAILS(ist_arena_rewind(arena, (ist_arena_position){0}, NULL), IST_INVALID_ARGUMENT, "not made on");
    CHECK_EQUAL(stats_of(arena).live_blocks, 4);
    CHECK_OK(ist_arena_reset(arena, NULL));
    mark_of(arena);
    CHECK_FAILS(ist_arena_rewind(arena, marks[0], NULL), IST_INVALID_ARGUMENT, "the mark is stale");
    ist_resource_release(other);
    ist_resource_release(arena);
}

static void a_long_loop_of_frees_fits_in_the_maximum(void) {
    static const char *const specs[] = {"arena(@, max=16KiB)", "arena(pinned(@), max=16KiB)"};
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++) {
        ist_resource *arena = resource_from(specs[i], device);
        for (int round = 0; round < 200; round++) {
            void *block = allocate(arena, 5000, NULL);
            CHECK_OK(ist_fill(1, 5000, NULL, block));
            ist_deallocate(arena, block, 5000, NULL);
        }
        ist_resource_release(arena);
    }
}

static void a_release_gives_back_live_blocks_too(void) {
    ist_resource *arena = resource_from("arena(@)", device), *upstream = resource_from("@", device);
    uint64_t before = stats_of(upstream).live_bytes;
    CHECK_OK(ist_fill(1, MIB, NULL, allocate(arena, MIB, NULL)));
    ist_resource_release(arena);
    CHECK_EQUAL(stats_of(upstream).live_bytes, before);
    ist_resource_release(upstream);
}

static void a_graphs_block_is_not_reset_away(void) {
    ist_resource *arena = resource_from("arena(@)", device);
    ist_stream *stream = new_stream(device);
    ist_graph *graph = NULL;
    CHECK_OK(ist_stream_begin_capture(stream));
    void *held = allocate(arena, KIB, stream);
    CHECK_OK(ist_fill(1, KIB, stream, held));
    CHECK_FAILS(ist_arena_reset(arena, stream), IST_INVALID_ARGUMENT, "a stream that is capturing");
    CHECK_OK(ist_stream_end_capture(stream, &graph));
    ist_arena_position mark = mark_of(arena);
    void *later = allocate(arena, KIB, stream);
    CHECK_FAILS(ist_arena_reset(arena, stream), IST_INVALID_ARGUMENT, "a graph still holds the block");
    CHECK(is_live(arena, held) && is_live(arena, later));
    CHECK_OK(ist_arena_rewind(arena, mark, stream));
    ist_graph_release(graph);
    CHECK_OK(ist_arena_reset(arena, stream));
    ist_stream_release(stream);
    ist_resource_release(arena);
}

/* Either chunk may be the lower one, so each takes its turn as the marked one. */
static void a_refused_reset_keeps_the_marks_in_other_chunks(void) {
    for (size_t marked = 0; marked < 2; marked++) {
        ist_resource *arena = resource_from("arena(@)", device);
        ist_stream *stream = new_stream(device), *side = new_stream(device);
        ist_graph *graph = NULL;
        void *blocks[] = {allocate(arena, 8 * MIB, stream), allocate(arena, 8 * MIB, stream)};
        CHECK_OK(ist_resource_mark_in_use(arena, blocks[marked], side));
        CHECK_OK(ist_stream_begin_capture(stream));
        CHECK_OK(ist_fill(1, 1, stream, blocks[!marked]));
        CHECK_OK(ist_resource_mark_in_use(arena, blocks[!marked], stream));
        CHECK_OK(ist_stream_end_capture(stream, &graph));
        CHECK_FAILS(ist_arena_reset(arena, stream), IST_INVALID_ARGUMENT, "a graph still holds the block");
        CHECK(isti_may_be_held(blocks[marked]));
        ist_graph_release(graph);
        ist_stream_release(side);
        ist_stream_release(stream);
        ist_resource_release(arena);
    }
}

static ist_status pass_allocation(void *below, size_t bytes, size_t alignment, ist_stream *stream,
                                  void **out) {
    return ist_allocate(below, bytes, alignment, stream, out);
}

static ist_status pass_free(void *below, void *block, size_t bytes, ist_stream *stream) {
    return ist_deallocate_upstream(below, block, bytes, stream);
}

static void an_arena_is_found_only_under_transparent_wrappers(void) {
    ist_resource *arena = resource_from("arena(@)", device), *bins = NULL;
    ist_resource_table table = {"wrapper", pass_allocation, pass_free, .is_transparent = true};
    ist_resource *wrapper = NULL;
    CHECK_OK(ist_resource_create(&table, arena, (ist_space){0}, &arena, 1, &wrapper));
    ist_arena_position mark = mark_of(wrapper);
    void *block = allocate(wrapper, 1, NULL);
    CHECK_OK(ist_arena_rewind(wrapper, mark, NULL));
    CHECK(!is_live(arena, block));
    CHECK_OK(ist_arena_reset(wrapper, NULL));
    CHECK_FAILS(ist_arena_reset(ist_resource_upstream(arena, 0), NULL), IST_INVALID_ARGUMENT, "is no arena");
    CHECK_OK(ist_bins_create(wrapper, NULL, &bins));
    CHECK_FAILS(ist_arena_mark(bins, &mark), IST_INVALID_ARGUMENT, "put it under the arena");
    CHECK_FAILS(ist_arena_reset(arena, NULL), IST_INVALID_ARGUMENT, "a resource above it keeps books");
    ist_resource_release(bins);
    CHECK_OK(ist_arena_reset(arena, NULL));
    CHECK_FAILS(ist_arena_reset(NULL, NULL), IST_INVALID_ARGUMENT, "'arena' is null");
    CHECK_EQUAL(ist_arena_reset(arena, ist_stream_default(get_device("emu:1"))),
                device == ist_device_cpu() ? IST_OK : IST_INVALID_ARGUMENT);
    ist_resource_release(wrapper);
    ist_resource_release(arena);
}

static void wrappers_hear_of_each_block_that_is_freed_through_them(void) {
    ist_resource *counted = resource_from("stats(stats(arena(@, initial=4KiB)))", device);
    ist_resource *inner = ist_resource_upstream(counted, 0);
    allocate(counted, 100, NULL);
    ist_arena_position mark = mark_of(counted);
    for (int round = 0; round < 3; round++) {
        allocate(counted, KIB, NULL);
        allocate(counted, 8 * KIB, NULL);
        CHECK_OK(ist_arena_rewind(counted, mark, NULL));
        CHECK_EQUAL(stats_of(counted).live_bytes, 100);
    }
    CHECK_OK(ist_arena_reset(counted, NULL));
    ist_resource_stats stats = stats_of(inner);
    CHECK(stats.live_blocks == 0 && stats.live_bytes == 0 && stats.deallocations == 7);
    CHECK_EQUAL(stats.peak_live_bytes, 100 + 9 * KIB);
    ist_resource_release(counted);
}

static void a_reset_through_a_resource_that_keeps_books_is_refused(void) {
    static const char *const specs[] = {"limit(arena(@), max=1MiB)", "stats(debug(arena(@)))"};
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++) {
        ist_resource *above = resource_from(specs[i], device);
        void *block = allocate(above, KIB, NULL);
        CHECK_FAILS(ist_arena_reset(above, NULL), IST_INVALID_ARGUMENT, "put it under the arena");
        ist_deallocate(above, block, KIB, NULL);
        ist_resource_release(above);
    }
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(a_reset_frees_every_block_and_keeps_the_chunks);
    RUN(a_rewind_frees_only_the_blocks_after_its_mark);
    RUN(a_mark_stays_true_when_the_arena_empties_or_is_trimmed);
    RUN(stale_and_foreign_marks_are_refused);
    RUN(a_long_loop_of_frees_fits_in_the_maximum);
    RUN(a_release_gives_back_live_blocks_too);
    if (has_graphs(device)) {
        RUN(a_graphs_block_is_not_reset_away);
        RUN(a_refused_reset_keeps_the_marks_in_other_chunks);
    }
    RUN(an_arena_is_found_only_under_transparent_wrappers);
    RUN(wrappers_hear_of_each_block_that_is_freed_through_them);
    RUN(a_reset_through_a_resource_that_keeps_books_is_refused);
}

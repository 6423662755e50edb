#include "watch.h"

static ist_device *device;

/* As a kernel that strays would. */
static void scribble(char *block, ptrdiff_t offset, size_t bytes, ist_stream *stream) {
    CHECK_OK(isti_raw_fill(0, bytes, stream, block + offset));
}

static void *labelled(ist_resource *resource, const char *label, size_t bytes, ist_stream *stream) {
    ist_label previous = ist_label_set(label);
    void *block = allocate(resource, bytes, stream);
    ist_label_set(previous.text);
    return block;
}

static void each_bad_free_is_told_apart_and_changes_nothing(void) {
    ist_resource *resource = resource_from("debug(pool(@))", device);
    char *block = labelled(resource, "100%s", 100, NULL), foreign = 0;
    CHECK_REPORTS(ist_deallocate(resource, &foreign, 1, NULL), "was not allocated here");
    CHECK_REPORTS(ist_deallocate(resource, block + 8, 92, NULL), "but offset 8 of the block of 100 bytes");
    CHECK_REPORTS(ist_deallocate(resource, block - 1, 100, NULL), "but offset -1 of");
    CHECK_REPORTS(ist_deallocate(resource, block, 99, NULL), "labelled '100%s' was freed with 99 bytes");
    size_t bytes = 0;
    CHECK_OK(ist_resource_block_bytes(resource, block, &bytes));
    CHECK(bytes == 100 && stats_of(resource).live_bytes == 100);
    ist_deallocate(resource, block, 100, NULL);
    CHECK_REPORTS(ist_deallocate(resource, block, 100, NULL), "labelled '100%s' was freed already");
    CHECK_FAILS(ist_resource_block_bytes(resource, block, &bytes), IST_INVALID_ARGUMENT, "freed already");
    ist_resource_release(resource);
}

static void a_free_that_is_too_old_to_remember_is_not_called_foreign(void) {
    ist_resource *resource = resource_from("debug(pool(host))", device);
    char foreign = 0;
    for (int i = 0; i < 5000; i++)
        ist_deallocate(resource, allocate(resource, 1, NULL), 1, NULL);
    CHECK_REPORTS(ist_deallocate(resource, &foreign, 1, NULL), "or was freed more than 4096 frees ago");
    ist_resource_release(resource);
}

static void check_stray(const char *spec, ptrdiff_t offset, size_t bytes, const char *fault,
                        const char *place) {
    ist_resource *resource = resource_from(spec, device), *pool = ist_resource_upstream(resource, 0);
    ist_stream *stream = new_stream(device);
    char *block = labelled(resource, "rays", 101, stream);
    scribble(block, 0, 101, stream);
    CHECK_OK(ist_debug_check_guards(resource));
    scribble(block, offset, bytes, stream);
    CHECK_REPORTS(ist_deallocate(resource, block, 101, stream), fault);
    CHECK_CONTAINS(heard, "the block of 101 bytes");
    CHECK_CONTAINS(heard, place);
    CHECK_EQUAL(stats_of(pool).live_blocks, 0);
    ist_stream_release(stream);
    ist_resource_release(resource);
}

static void queued_writes_to_a_guard_are_reported_at_the_free_which_still_happens(void) {
    const char *specs[] = {"debug(pool(@))", "debug(pool(pinned(@)))", "debug(pool(managed(@)))"};
    for (size_t i = 0; i < sizeof specs / sizeof *specs; i++) {
        check_stray(specs[i], 101, 1, ": overrun of", "'rays': 1 byte was written at offset 101");
        check_stray(specs[i], -256, 4, ": underrun of", "4 bytes were written from offset -256 to -253");
        check_stray(specs[i], -1, 103, "underrun and overrun", "2 bytes were written from offset -1 to 101");
    }
    check_stray("debug(pool(@), guard=10000)", 10100, 1, ": overrun of", "at offset 10100");
}

static void the_host_is_caught_in_pinned_and_managed_memory(void) {
    const char *specs[] = {"debug(pinned(@))", "debug(managed(@))"};
    for (size_t i = 0; i < sizeof specs / sizeof *specs; i++) {
        ist_resource *resource = resource_from(specs[i], device);
        char *block = allocate(resource, 10, NULL);
        block[10] = 0;
        CHECK_REPORTS(ist_deallocate(resource, block, 10, NULL), "with no label: 1 byte was written");
        ist_resource_release(resource);
    }
}

static void a_check_on_demand_waits_even_for_a_released_stream(void) {
    ist_resource *resource = resource_from("stats(debug(pool(@)))", device);
    ist_stream *stream = new_stream(device);
    char *whole = allocate(resource, 8, stream), *first = labelled(resource, "first", 8, stream);
    char *second = allocate(resource, 8, stream);
    scribble(first, 9, 1, stream);
    scribble(second, 8, 1, stream);
    ist_stream_release(stream);
    CHECK_FAILS(ist_debug_check_guards(resource), IST_BAD_DATA,
                "'first': 1 byte was written at offset 9; 2 blocks are damaged in all");
    ist_deallocate(resource, whole, 8, NULL);
    CHECK_REPORTS(ist_deallocate(resource, first, 8, NULL), "overrun");
    CHECK_REPORTS(ist_deallocate(resource, second, 8, NULL), "overrun");
    ist_resource_release(resource);
}

static void an_untouched_block_may_be_freed_as_idle_at_any_alignment(void) {
    ist_resource *resource = resource_from("debug(pool(@), guard=3)", device);
    ist_stream *idle = ist_stream_default(ist_device_cpu());
    for (size_t alignment = 1; alignment <= MIB; alignment *= 16) {
        void *block = NULL;
        CHECK_OK(ist_allocate(resource, 5, alignment, NULL, &block));
        CHECK_EQUAL((uintptr_t)block % alignment, 0);
        ist_deallocate(resource, block, 5, idle);
    }
    ist_resource_release(resource);
}

static void a_block_of_a_graph_is_checked_when_the_graph_goes(void) {
    ist_resource *resource = resource_from("debug(pool(@))", device);
    ist_stream *stream = new_stream(device);
    ist_graph *graph = NULL;
    CHECK_OK(ist_stream_begin_capture(stream));
    char *block = allocate(resource, 8, stream);
    scribble(block, 0, 9, stream);
    ist_deallocate(resource, block, 8, stream);
    CHECK_OK(ist_stream_end_capture(stream, &graph));
    CHECK_OK(ist_graph_launch(graph, stream));
    CHECK_OK(ist_stream_wait(stream));
    CHECK_REPORTS((ist_graph_release(graph), ist_resource_release(resource)), "overrun");
    ist_stream_release(stream);
}

static void print_total(void *text, const char *label, uint64_t blocks, uint64_t bytes) {
    sprintf(strchr(text, '\0'), "[%s %" PRIu64 " %" PRIu64 "]", label, blocks, bytes);
}

static void leaks_are_grouped_by_label_with_the_most_bytes_first(void) {
    ist_resource *resource = resource_from("debug(pool(@))", device);
    const char *labels[] = {"mesh", NULL, "rays", "mesh"};
    const size_t sizes[] = {10, 1, 25, 20};
    void *blocks[4];
    for (size_t i = 0; i < 4; i++)
        blocks[i] = labelled(resource, labels[i], sizes[i], NULL);
    char text[100] = "";
    CHECK_OK(ist_debug_enumerate_live(resource, print_total, text));
    CHECK(strcmp(text, "[mesh 2 30][rays 1 25][ 1 1]") == 0);
    CHECK_REPORTS(ist_resource_release(resource),
                  "4 of its blocks are live: 30 bytes in 2 labelled 'mesh', 25 bytes in 1 labelled 'rays', "
                  "1 bytes in 1 with no label");
    for (size_t i = 0; i < 4; i++)
        ist_deallocate(resource, blocks[i], sizes[i], NULL);
    ist_resource_release(resource);
}

static void an_instrument_that_two_branches_share_is_reached_once(void) {
    ist_resource *shared = resource_from("debug(@)", device), *route = NULL;
    CHECK_OK(ist_route_create(shared, shared, 100, NULL, &route));
    void *block = labelled(route, "mesh", 10, NULL);
    char text[100] = "";
    CHECK_OK(ist_debug_enumerate_live(route, print_total, text));
    CHECK(strcmp(text, "[mesh 1 10]") == 0);
    ist_deallocate(route, block, 10, NULL);
    ist_resource_release(route);
    ist_resource_release(shared);
}

static void a_leak_report_counts_the_labels_that_do_not_fit(void) {
    ist_resource *resource = resource_from("debug(host)", device);
    void *blocks[50];
    for (int i = 0; i < 50; i++) {
        char label[64];
        snprintf(label, sizeof label, "%063d", i);
        blocks[i] = labelled(resource, label, 8, NULL);
    }
    CHECK_REPORTS(ist_resource_release(resource), " more labels");
    for (int i = 0; i < 50; i++)
        ist_deallocate(resource, blocks[i], 8, NULL);
    ist_resource_release(resource);
}

/* An upstream that gives whatever it is told to. */
typedef struct puppet {
    char *next;
    int frees;
    bool refuses;
} puppet;

static ist_status give_next(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    (void)bytes, (void)alignment, (void)stream;
    *out = ((puppet *)state)->next;
    return IST_OK;
}

static ist_status count_free(void *state, void *block, size_t bytes, ist_stream *stream) {
    (void)block, (void)bytes, (void)stream;
    puppet *p = state;
    p->frees += !p->refuses;
    return p->refuses ? ist_fail(IST_INVALID_ARGUMENT, "not mine") : IST_OK;
}

static void a_faulty_upstream_is_caught_before_it_does_harm(void) {
    static _Alignas(64) char memory[4096];
    puppet p = {memory};
    ist_resource *upstream = NULL, *resource = NULL;
    CHECK_OK(ist_resource_create(&(ist_resource_table){"puppet", give_next, count_free}, &p,
                                 (ist_space){ist_device_cpu()}, NULL, 0, &upstream));
    CHECK_OK(ist_debug_create(upstream, NULL, &resource));
    void *block = labelled(resource, "victim", 1024, NULL), *none = NULL;
    p.next = memory + 512;
    CHECK_REPORTS(CHECK_FAILS(ist_allocate(resource, 8, 0, NULL, &none), IST_BAD_DATA, "'victim'"),
                  "which overlap the block of 1024 bytes");
    CHECK(p.frees == 0 && holds_only(block, 1024, 0, NULL));
    p.next = memory + 2049;
    CHECK_REPORTS(CHECK_FAILS(ist_allocate(resource, 8, 0, NULL, &none), IST_BAD_DATA, "aligned to 64"),
                  "the upstream gave");
    CHECK_EQUAL(p.frees, 1);
    p.next = memory + 1536;
    ist_deallocate(resource, allocate(resource, 8, NULL), 8, NULL);
    p.refuses = true;
    CHECK_REPORTS(ist_deallocate(resource, block, 1024, NULL), "not mine");
    p.refuses = false;
    ist_deallocate(resource, block, 1024, NULL);
    CHECK_EQUAL(p.frees, 3);
    ist_resource_release(resource);
    ist_resource_release(upstream);
}

static void bad_arguments_are_refused(void) {
    ist_resource *host = resource_from("host", device), *made = NULL;
    CHECK_FAILS(ist_resource_parse("debug(host, guard=2MiB)", &made), IST_OVER_LIMIT,
                "at most 1048576 bytes");
    CHECK_FAILS(ist_debug_create(host, &(ist_debug_options){.reserved = {1}}, &made), IST_INVALID_ARGUMENT,
                "reserved");
    CHECK_FAILS(ist_debug_check_guards(host), IST_INVALID_ARGUMENT, "no debug resource");
    CHECK_FAILS(ist_debug_enumerate_live(host, NULL, NULL), IST_INVALID_ARGUMENT, "'callback' is null");
    ist_resource_release(host);
}

static void check_guards(ist_resource *resource) {
    CHECK_OK(ist_debug_check_guards(resource));
}

static void checks_raise_no_false_alarm_among_threads(void) {
    ist_resource *resource = resource_from("debug(pool(@))", device);
    churn_on_threads(resource, check_guards);
    ist_resource_release(resource);
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(each_bad_free_is_told_apart_and_changes_nothing);
    RUN(a_free_that_is_too_old_to_remember_is_not_called_foreign);
    RUN(queued_writes_to_a_guard_are_reported_at_the_free_which_still_happens);
    RUN(the_host_is_caught_in_pinned_and_managed_memory);
    RUN(a_check_on_demand_waits_even_for_a_released_stream);
    RUN(an_untouched_block_may_be_freed_as_idle_at_any_alignment);
    RUN_IF(has_graphs(device), a_block_of_a_graph_is_checked_when_the_graph_goes);
    RUN(leaks_are_grouped_by_label_with_the_most_bytes_first);
    RUN(an_instrument_that_two_branches_share_is_reached_once);
    RUN(a_leak_report_counts_the_labels_that_do_not_fit);
    RUN(a_faulty_upstream_is_caught_before_it_does_harm);
    RUN(bad_arguments_are_refused);
    RUN(checks_raise_no_false_alarm_among_threads);
}

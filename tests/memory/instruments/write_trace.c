/* write_trace SCENE SPEC: makes a scene's calls on a resource, for test_trace_format.py. */
#include "watch.h"

#include <signal.h>
#include <sys/resource.h>

static ist_resource *resource;

static void make_calls(int rounds, size_t bytes) {
    for (int i = 0; i < rounds; i++)
        ist_deallocate(resource, allocate(resource, bytes, NULL), bytes, NULL);
}

/* The spec fails the third allocation. It prints what the reader cannot know. */
static void fields(void) {
    ist_stream *stream = new_stream(ist_resource_space(resource).device);
    void *first = allocate(resource, 100, NULL), *second = NULL, *none = NULL;
    ist_label_set("a\n\"%s\" \xc3\xa9");
    CHECK_OK(ist_allocate(resource, 3 * MIB, 4096, stream, &second));
    ist_label_set(NULL);
    CHECK_FAILS(ist_allocate(resource, 7, 0, stream, &none), IST_OUT_OF_MEMORY, "set to fail");
    CHECK_OK(ist_trace_flush(resource));
    printf("%d %zu %zu %" PRIu64 " %" PRIu64 "\n", (int)getpid(), (size_t)first, (size_t)second, stream->id,
           stats_of(resource).reserved_bytes);
    CHECK_REPORTS(ist_deallocate(resource, first, 99, NULL), "freed with 99");
    ist_deallocate(resource, first, 100, NULL);
    ist_deallocate(resource, second, 3 * MIB, stream);
    ist_stream_release(stream);
}

static void nothing(void) {
}

static void threads(void) {
    churn_on_threads(resource, NULL);
}

static void make_late_calls(void) {
    make_calls(1, 2);
}

static void unreleased(void) {
    make_calls(10, 1);
    exit(0);
}

static void killed(void) {
    make_calls(20000, 1);
    raise(SIGKILL);
}

static void trace_in_child(void) {
    make_calls(20000, 2);
    CHECK_OK(ist_trace_flush(resource));
}

static void trace_and_release_in_child(void) {
    trace_in_child();
    ist_resource_release(resource);
}

static void forked(void) {
    make_calls(5, 1);
    CHECK_EQUAL(status_of_child(trace_in_child, exit), 0);
    CHECK_EQUAL(status_of_child(trace_and_release_in_child, exit), 0);
    make_calls(5, 1);
}

static void full(void) {
    signal(SIGXFSZ, SIG_IGN);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, 10000}) == 0);
    CHECK_REPORTS(make_calls(20000, 1), "cannot write the trace: File too large");
    CHECK_FAILS(ist_trace_flush(resource), IST_IO_ERROR, "File too large");
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"fields", fields}, {"nothing", nothing}, {"threads", threads}, {"unreleased", unreleased},
                  {"killed", killed}, {"forked", forked},   {"full", full}};
    CHECK_EQUAL(count, 3);
    if (strcmp(arguments[1], "unreleased") == 0)
        atexit(make_late_calls); /* so that it runs after the library's own handler */
    ist_misuse_set_handler(forbid_misuse, NULL);
    CHECK_OK(ist_resource_parse(arguments[2], &resource));
    size_t chosen = 0;
    while (strcmp(scenes[chosen].name, arguments[1]) != 0)
        CHECK(++chosen < sizeof scenes / sizeof *scenes);
    scenes[chosen].play();
    ist_resource_release(resource);
}

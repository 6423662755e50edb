/* What becomes of the file. test_trace_format.py reads what is in it. */
#include "io/scratch.h"
#include "watch.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

static void make_calls(ist_resource *resource) {
    ist_deallocate(resource, allocate(resource, 1, NULL), 1, NULL);
}

static void bad_arguments_are_refused(void) {
    ist_resource *host = resource_from("host", NULL), *made = NULL;
    CHECK_FAILS(ist_resource_parse("trace(host)", &made), IST_INVALID_ARGUMENT, "needs the option file");
    CHECK_FAILS(ist_trace_create(host, NULL, NULL, &made), IST_INVALID_ARGUMENT, "'file' is null");
    CHECK_FAILS(ist_trace_create(host, "t", &(ist_trace_options){{1}}, &made), IST_INVALID_ARGUMENT,
                "reserved");
    CHECK_FAILS(ist_trace_create(host, "absent/%n", NULL, &made), IST_IO_ERROR,
                "absent/%n: cannot open the trace: No such file");
    CHECK_FAILS(ist_trace_create(host, ".", NULL, &made), IST_IO_ERROR, "Is a directory");
    CHECK_FAILS(ist_trace_flush(host), IST_INVALID_ARGUMENT, "no trace resource");
    ist_resource_release(host);
}

static void an_existing_file_outlasts_a_failed_creation_and_goes_at_the_first_call(void) {
    write_file("old", "precious", 1000);
    ist_resource *resource = NULL;
    CHECK_FAILS(ist_resource_parse("pool(trace(host, file=old), max=no)", &resource), IST_INVALID_ARGUMENT,
                "position");
    resource = resource_from("trace(host, file=old)", NULL);
    CHECK(file_begins_with("old", "precious"));
    make_calls(resource);
    struct stat file;
    CHECK(file_begins_with("old", "ISTTRACE") && stat("old", &file) == 0 && file.st_size < 1000);
    ist_resource_release(resource);
    CHECK(unlink("old") == 0);
}

static void create_with_no_room(void) {
    signal(SIGXFSZ, SIG_IGN);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, 4}) == 0);
    ist_resource *resource = NULL;
    CHECK_FAILS(ist_resource_parse("trace(host, file=new)", &resource), IST_IO_ERROR,
                "cannot write the trace");
}

static void a_failed_creation_leaves_no_new_file(void) {
    CHECK_EQUAL(status_of_child(create_with_no_room, _exit), 0);
    CHECK(access("new", F_OK) != 0);
}

static void a_full_disk_is_reported_once_and_by_each_flush_while_allocations_go_on(void) {
    ist_resource *resource = resource_from("trace(fail(host, nth=1), file=/dev/full)", NULL);
    void *none = NULL;
    CHECK_REPORTS(CHECK_FAILS(ist_allocate(resource, 1, 0, NULL, &none), IST_OUT_OF_MEMORY, "set to fail"),
                  "/dev/full: cannot write the trace: No space left");
    for (int i = 0; i < 2; i++) {
        make_calls(resource);
        CHECK_FAILS(ist_trace_flush(resource), IST_IO_ERROR, "No space left");
    }
    ist_resource_release(resource);
}

static void a_second_trace_leaves_the_file_to_the_first(void) {
    ist_resource *first = resource_from("trace(host, file=shared)", NULL);
    ist_resource *second = resource_from(ist_resource_spec(first), NULL);
    make_calls(first);
    CHECK_REPORTS(make_calls(second), "another trace is being written there");
    ist_resource_release(second);
    CHECK_OK(ist_trace_flush(first));
    ist_resource_release(first);
    CHECK(unlink("shared") == 0);
}

static void flush(ist_resource *resource) {
    CHECK_OK(ist_trace_flush(resource));
}

static void threads_may_flush_while_others_record(void) {
    ist_resource *resource = resource_from("stats(trace(pool(emu), file=busy))", NULL);
    churn_on_threads(resource, flush);
    ist_resource_release(resource);
    struct stat file;
    CHECK(stat("busy", &file) == 0 && file.st_size > 2 * CHURN_THREADS * CHURN_ROUNDS * 7);
    CHECK(unlink("busy") == 0);
}

int main(void) {
    ist_misuse_set_handler(forbid_misuse, NULL);
    enter_scratch_folder();
    RUN(bad_arguments_are_refused);
    RUN(an_existing_file_outlasts_a_failed_creation_and_goes_at_the_first_call);
    RUN(a_failed_creation_leaves_no_new_file);
    RUN(a_full_disk_is_reported_once_and_by_each_flush_while_allocations_go_on);
    RUN(a_second_trace_leaves_the_file_to_the_first);
    RUN(threads_may_flush_while_others_record);
    leave_scratch_folder();
}

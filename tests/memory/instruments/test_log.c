#include "io/scratch.h"
#include "watch.h"

#include <fcntl.h>

static char latest[4096];

static void keep_line(void *lines, const char *line) {
    ++*(int *)lines;
    snprintf(latest, sizeof latest, "%s", line);
    ist_fail(IST_CANCELLED, "the callback's own trouble");
}

static ist_resource *log_to_callback(const char *spec, int *lines) {
    ist_resource *upstream = resource_from(spec, NULL), *resource = NULL;
    CHECK_OK(
        ist_log_create(upstream, &(ist_log_options){.callback = keep_line, .context = lines}, &resource));
    ist_resource_release(upstream);
    return resource;
}

/* Each must be whole. */
static int count_lines(const char *path) {
    FILE *file = fopen(path, "r");
    CHECK(file);
    int lines = 0;
    for (; fgets(latest, sizeof latest, file); lines++)
        CHECK(strstr(latest, " time=") == strchr(latest, ' ') && strstr(latest, " resource=\"host\"\n"));
    fclose(file);
    return lines;
}

static void labels_nest_and_are_copied(void) {
    char text[] = "outer";
    ist_label none = ist_label_set(text);
    text[0] = 'X';
    ist_label outer = ist_label_set("inner");
    CHECK(strcmp(ist_label_set(outer.text).text, "inner") == 0);
    CHECK(strcmp(ist_label_set(none.text).text, "outer") == 0);
    CHECK(strcmp(ist_label_set(NULL).text, "") == 0);
}

static void a_long_label_is_cut_between_characters(void) {
    for (size_t start = 59; start <= 64; start++) {
        char text[100];
        memset(text, 'a', sizeof text);
        memcpy(text + start, "\xf0\x9f\x8c\x8d and more", sizeof "1234 and more");
        ist_label_set(text);
        CHECK_EQUAL(strlen(ist_label_set(NULL).text), start > 59 && start < 63 ? start : IST_LABEL_MAX_BYTES);
    }
}

static void each_call_gives_a_line_and_keeps_its_own_error(void) {
    int lines = 0;
    ist_resource *resource = log_to_callback("fail(host, nth=2)", &lines);
    void *block = NULL, *none = NULL;
    ist_label_set("mesh");
    CHECK_OK(ist_allocate(resource, 100, 512, NULL, &block));
    char expected[200];
    snprintf(expected, sizeof expected,
             " stream=1 block=%p bytes=100 alignment=512 label=\"mesh\" resource=\"fail(host, nth=2)\"",
             block);
    CHECK_CONTAINS(latest, expected);
    ist_label_set(NULL);
    CHECK_FAILS(ist_allocate(resource, 7, 0, NULL, &none), IST_OUT_OF_MEMORY, "was set to fail");
    CHECK_CONTAINS(latest, "block=0x0 bytes=7 alignment=64 resource=");
    CHECK_CONTAINS(latest, "status=IST_OUT_OF_MEMORY error=\"fail(host, nth=2): allocation 2");
    CHECK_REPORTS(ist_deallocate(resource, block, 99, NULL), "freed with 99");
    CHECK_CONTAINS(latest, "status=IST_INVALID_ARGUMENT");
    ist_deallocate(resource, block, 100, NULL);
    CHECK(strncmp(latest, "free time=", 10) == 0 && !strstr(latest, "status="));
    CHECK_EQUAL(lines, 4);
    ist_resource_release(resource);
}

static void a_label_stays_text_on_one_line(void) {
    int lines = 0;
    ist_resource *resource = log_to_callback("host", &lines);
    ist_label_set("a\nb\r\x1b\"%n%s\\ \xc3\xa9\xe2\x80\xa8\xc2\x85");
    void *block = allocate(resource, 1, NULL);
    CHECK_CONTAINS(latest, "label=\"a\\x0ab\\x0d\\x1b\\\"%n%s\\\\ \xc3\xa9\\xe2\\x80\\xa8\\xc2\\x85\" ");
    ist_label_set(NULL);
    ist_deallocate(resource, block, 1, NULL);
    ist_resource_release(resource);
}

static void a_file_is_appended_to_in_whole_lines_by_any_thread(void) {
    for (int run = 1; run <= 2; run++) {
        ist_resource *resource = resource_from("log(host, file=\"a, log\")", NULL);
        CHECK(strcmp(ist_resource_spec(resource), "log(host, file=\"a, log\")") == 0);
        churn_on_threads(resource, NULL);
        CHECK_EQUAL(count_lines("a, log"), run * 2 * CHURN_THREADS * CHURN_ROUNDS);
        ist_resource_release(resource);
    }
    CHECK(unlink("a, log") == 0);
}

static void log_with_standard_error_in_a_file(void) {
    CHECK(dup2(open("errors", O_WRONLY | O_CREAT, 0600), STDERR_FILENO) == STDERR_FILENO);
    ist_resource *resource = resource_from("log(host)", NULL);
    ist_deallocate(resource, allocate(resource, 1, NULL), 1, NULL);
    ist_resource_release(resource);
}

static void lines_go_to_standard_error_by_default(void) {
    CHECK_EQUAL(status_of_child(log_with_standard_error_in_a_file, _exit), 0);
    CHECK_EQUAL(count_lines("errors"), 2);
    CHECK(unlink("errors") == 0);
}

static void a_file_that_fails_is_reported_once_and_allocations_go_on(void) {
    ist_resource *resource = NULL;
    CHECK_FAILS(ist_resource_parse("log(host, file=absent/log)", &resource), IST_IO_ERROR,
                "absent/log: cannot open the log: No such file");
    resource = resource_from("log(host, file=/dev/full)", NULL);
    CHECK_REPORTS(ist_deallocate(resource, allocate(resource, 1, NULL), 1, NULL), "No space left");
    ist_resource_release(resource);
}

int main(void) {
    ist_misuse_set_handler(forbid_misuse, NULL);
    enter_scratch_folder();
    RUN(labels_nest_and_are_copied);
    RUN(a_long_label_is_cut_between_characters);
    RUN(each_call_gives_a_line_and_keeps_its_own_error);
    RUN(a_label_stays_text_on_one_line);
    RUN(lines_go_to_standard_error_by_default);
    RUN(a_file_is_appended_to_in_whole_lines_by_any_thread);
    RUN(a_file_that_fails_is_reported_once_and_allocations_go_on);
    leave_scratch_folder();
}

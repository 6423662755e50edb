/* What only a caller of ist_rsi_run can ask for. */
#include "io/scratch.h"

#include <isthmus/rsi.h>

#include <sys/stat.h>

enum {
    SEGMENTS = 5000
};

static const char *const inputs[] = {"vertices", "triangles", "starts", "ends"};

static void write_rows(const char *path, const void *rows, size_t bytes, int times) {
    FILE *file = fopen(path, "wb");
    CHECK(file);
    for (int i = 0; i < times; i++)
        CHECK_EQUAL(fwrite(rows, bytes, 1, file), 1);
    CHECK(fclose(file) == 0);
}

static ist_rsi_options usual_options(void) {
    return (ist_rsi_options){inputs[0], inputs[1], inputs[2], inputs[3], "out", .device = ist_device_cpu()};
}

static bool note_progress(void *latest, uint64_t done, uint64_t total) {
    CHECK(done > *(uint64_t *)latest && total == SEGMENTS);
    *(uint64_t *)latest = done;
    return true;
}

static void the_results_go_to_the_folder_and_the_progress_reaches_the_total(void) {
    uint64_t latest = 0;
    ist_rsi_options options = usual_options();
    options.progress = note_progress;
    options.progress_context = &latest;
    ist_rsi_summary summary;
    CHECK_OK(ist_rsi_run(&options, &summary));
    CHECK(latest == SEGMENTS && summary.segments == SEGMENTS && summary.with_contact == SEGMENTS);
    struct stat results;
    CHECK(stat("out/results_i32", &results) == 0 && results.st_size == SEGMENTS * sizeof(int32_t));
    CHECK(unlink("out/results_i32") == 0);
}

static bool cancel(void *context, uint64_t done, uint64_t total) {
    (void)context;
    return done < total;
}

static void a_run_that_is_cancelled_or_refused_leaves_no_file(void) {
    ist_rsi_options options = usual_options();
    options.mode = IST_RSI_BARYCENTRIC;
    options.progress = cancel;
    CHECK_FAILS(ist_rsi_run(&options, NULL), IST_CANCELLED, "after 5000 segments");
    options.mode = (ist_rsi_mode)3;
    CHECK_FAILS(ist_rsi_run(&options, NULL), IST_INVALID_ARGUMENT, "3 is not an ist_rsi_mode");
    options.reserved[0] = 1;
    CHECK_FAILS(ist_rsi_run(&options, NULL), IST_INVALID_ARGUMENT, "reserved word 0");
    CHECK_FAILS(ist_rsi_run(NULL, NULL), IST_IO_ERROR, "input/vertices_f32: cannot open");
    CHECK(rmdir("out") == 0);
}

int main(void) {
    enter_scratch_folder();
    CHECK(mkdir("out", S_IRWXU) == 0);
    write_rows(inputs[0], (float[]){0, 0, 0, 4, 0, 0, 0, 4, 0}, sizeof(float[9]), 1);
    write_rows(inputs[1], (int32_t[]){0, 1, 2}, sizeof(int32_t[3]), 1);
    write_rows(inputs[2], (float[]){1, 1, -1}, sizeof(float[3]), SEGMENTS);
    write_rows(inputs[3], (float[]){1, 1, 1}, sizeof(float[3]), SEGMENTS);
    RUN(the_results_go_to_the_folder_and_the_progress_reaches_the_total);
    RUN(a_run_that_is_cancelled_or_refused_leaves_no_file);
    for (int i = 0; i < 4; i++)
        CHECK(unlink(inputs[i]) == 0);
    leave_scratch_folder();
    return 0;
}

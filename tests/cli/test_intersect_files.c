/* What a C caller can see and the command cannot. */
#include "io/scratch.h"

#include <isthmus/intersect_files.h>

enum {
    SEGMENTS = 20000
};

static const char *const mesh_path = "mesh.obj";
static const ist_mesh_files meshes = {&mesh_path, 1};

typedef struct listener {
    uint64_t done, total, stop_at;
} listener;

static bool listen_to(void *context, uint64_t done, uint64_t total) {
    listener *heard = context;
    CHECK(done >= heard->done && done <= total);
    CHECK(file_begins_with("hits.csv", "old"));
    heard->done = done;
    heard->total = total;
    return done < heard->stop_at;
}

static ist_status query(ist_intersect_files_options options, ist_intersect_files_summary *summary) {
    write_file("hits.csv", "old", 1);
    options.job.device = ist_device_cpu();
    return ist_intersect_files(&meshes, "segments.csv", "hits.csv", &options, summary);
}

static void progress_rises_to_the_true_total_before_the_results_appear(void) {
    listener heard = {.stop_at = UINT64_MAX};
    ist_intersect_files_summary summary;
    CHECK_OK(
        query((ist_intersect_files_options){{.progress = listen_to, .progress_context = &heard}}, &summary));
    CHECK(heard.done == SEGMENTS && heard.total == SEGMENTS);
    CHECK(summary.job.rows == SEGMENTS && summary.with_contact == SEGMENTS / 2 && summary.job.triangles == 1);
    CHECK(file_begins_with("hits.csv", "segment,triangle,"));
}

static void every_job_on_a_solid_reports_its_progress_and_its_totals(void) {
    const ist_mesh_files solid = {&(const char *){"solid.obj"}, 1, .closes_gaps = true};
    write_file("solid.obj", "v 0 0 0\nv 4 0 0\nv 0 4 0\nv 0 0 4\nf 1 2 4\nf 2 3 4\nf 3 1 4\n", 1);
    listener heard[3] = {{.stop_at = UINT64_MAX}, {.stop_at = UINT64_MAX}, {.stop_at = UINT64_MAX}};
    ist_table_job_options job = {ist_device_cpu(), .progress = listen_to};
    for (int k = 0; k < 2; k++) {
        write_file("hits.csv", "old", 1);
        job.progress_context = &heard[k];
        ist_intersect_files_options options = {job, k ? 0 : IST_INTERSECT_ALL, .gives_intervals = k};
        ist_intersect_files_summary summary;
        CHECK_OK(ist_intersect_files(&solid, "segments.csv", "hits.csv", &options, &summary));
        CHECK(heard[k].done == SEGMENTS && summary.with_contact == SEGMENTS / 2 &&
              summary.job.mesh.gaps.loops == 1);
        CHECK_EQUAL(summary.contacts, k ? SEGMENTS / 2 : SEGMENTS);
    }
    write_file("hits.csv", "old", 1);
    job.progress_context = &heard[2];
    job.columns = "1,1,2";
    CHECK_FAILS(ist_locate_files(&solid, "segments.csv", "hits.csv", &job, NULL), IST_INVALID_ARGUMENT,
                "twice");
    job.columns = "1,4,2";
    ist_locate_files_summary found;
    CHECK_OK(ist_locate_files(&solid, "segments.csv", "hits.csv", &job, &found));
    CHECK(heard[2].done == SEGMENTS && found.on_surface == SEGMENTS / 2 && found.outside == SEGMENTS / 2);
    CHECK(unlink("solid.obj") == 0);
}

static void cancelling_at_any_stage_keeps_the_old_results(void) {
    const ist_intersect_files_options stages[] = {
        {{.load_progress = listen_to}}, {{.progress = listen_to}}, {{.progress = listen_to}}};
    const uint64_t stops[] = {1, 1, SEGMENTS};
    for (size_t i = 0; i < 3; i++) {
        listener heard = {.stop_at = stops[i]};
        ist_intersect_files_options options = stages[i];
        options.job.progress_context = &heard;
        CHECK_FAILS(query(options, NULL), IST_CANCELLED, "");
        CHECK(file_begins_with("hits.csv", "old"));
    }
}

static void wrong_options_are_refused(void) {
    CHECK_FAILS(query((ist_intersect_files_options){.mode = 9}, NULL), IST_INVALID_ARGUMENT, "9 is not");
    CHECK_FAILS(query((ist_intersect_files_options){.reserved = {1}}, NULL), IST_INVALID_ARGUMENT,
                "reserved");
    CHECK_FAILS(query((ist_intersect_files_options){.trim = -1}, NULL), IST_INVALID_ARGUMENT, "trim");
    CHECK_FAILS(ist_locate_files(&(ist_mesh_files){0}, NULL, NULL, NULL, NULL), IST_INVALID_ARGUMENT,
                "no mesh");
}

int main(void) {
    enter_scratch_folder();
    write_file("mesh.obj", "v 0 0 0\nv 4 0 0\nv 0 4 0\nf 1 2 3\n", 1);
    write_file("segments.csv", "1,2,-1,1,2,3\n9,9,-1,9,9,3\n", SEGMENTS / 2);
    RUN(progress_rises_to_the_true_total_before_the_results_appear);
    RUN(every_job_on_a_solid_reports_its_progress_and_its_totals);
    RUN(cancelling_at_any_stage_keeps_the_old_results);
    RUN(wrong_options_are_refused);
    CHECK(unlink("mesh.obj") == 0 && unlink("segments.csv") == 0 && unlink("hits.csv") == 0);
    leave_scratch_folder();
    return 0;
}

/* With a list of devices, every summary names the one that answered most. The dealer's true shares depend on
 * timing, so the linker puts a function here in its place, which credits all to the list's last device. */
#include "io/scratch.h"

#include <isthmus/geometry.h>

#include "base/internal.h"
#include "sharing/dealer.h"

ist_status __real_isti_deal_portions(const isti_dealt_job *job, uint64_t shares[IST_DEVICE_LIST_MAX_COUNT]);
ist_status __wrap_isti_deal_portions(const isti_dealt_job *job, uint64_t shares[IST_DEVICE_LIST_MAX_COUNT]);

ist_status __wrap_isti_deal_portions(const isti_dealt_job *job, uint64_t shares[IST_DEVICE_LIST_MAX_COUNT]) {
    IST_TRY(__real_isti_deal_portions(job, shares));
    for (uint32_t k = 0; k < job->devices->count; k++)
        shares[k] = k + 1 == job->devices->count ? job->count : 0;
    return IST_OK;
}

static const float corners[4][3] = {{0, 0, 0}, {4, 0, 0}, {0, 4, 0}, {0, 0, 4}};
static const int32_t faces[4][3] = {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}};
static const float start[3] = {1, 1, 5}, end[3] = {1, 1, -1};

static ist_device_list listed;
static ist_device *busiest;
static ist_mesh *mesh;

static void a_job_on_files_names_it(void) {
    const ist_mesh_files meshes = {(const char *[]){"mesh.obj"}, 1};
    const ist_table_job_options job = {.devices = &listed};
    const ist_intersect_files_options asked[] = {
        {job}, {job, IST_INTERSECT_ANY}, {job, IST_INTERSECT_ALL}, {job, .gives_intervals = true}};
    write_file("table.csv", "1,1,5,1,1,-1\n", 10);
    for (size_t k = 0; k < ISTI_LENGTH(asked); k++) {
        ist_intersect_files_summary summary;
        CHECK_OK(ist_intersect_files(&meshes, "table.csv", "out.csv", &asked[k], &summary));
        CHECK(summary.job.device == busiest && summary.with_contact == 10);
    }
    ist_locate_files_summary summary;
    write_file("table.csv", "1,1,1\n", 10);
    CHECK_OK(ist_locate_files(&meshes, "table.csv", "out.csv", &job, &summary));
    CHECK(summary.job.device == busiest && summary.inside == 10);
    CHECK(unlink("table.csv") == 0 && unlink("out.csv") == 0);
}

static void a_query_of_holes_names_it(void) {
    const ist_collar collar = {"A", {1, 1, 5}, .length = 6, .dip = -90, .has_direction = true};
    const ist_hole_query_options options = {.devices = &listed};
    ist_holes *holes = NULL;
    CHECK_OK(ist_holes_create(&collar, 1, NULL, 0, NULL, &holes));
    for (int wants_intervals = 0; wants_intervals < 2; wants_intervals++) {
        ist_jagged *found = NULL;
        ist_hole_query_summary summary;
        CHECK_OK((wants_intervals ? ist_holes_intervals : ist_holes_crossings)(holes, mesh, NULL, &options,
                                                                               &found, &summary));
        CHECK(summary.device == busiest && summary.holes_with_results == 1);
        ist_jagged_release(found);
    }
    ist_holes_release(holes);
}

static void write_bytes(const char *path, const void *bytes, size_t count) {
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(bytes, count, 1, file) == 1 && fclose(file) == 0);
}

static void both_forms_of_rsi_name_it(void) {
    int32_t hit = 0;
    ist_rsi_summary summary;
    CHECK_OK(ist_rsi_intersect(mesh, (ist_triples){start, IST_FLOAT32, 1}, (ist_triples){end, IST_FLOAT32, 1},
                               IST_RSI_BOOLEAN, &(ist_intersect_options){.devices = &listed},
                               &(ist_rsi_outputs){&hit}, &summary));
    CHECK(summary.device == busiest && hit == 1);

    const char *const files[] = {"corners", "faces", "start", "end", "results_i32"};
    write_bytes(files[0], corners, sizeof corners);
    write_bytes(files[1], faces, sizeof faces);
    write_bytes(files[2], start, sizeof start);
    write_bytes(files[3], end, sizeof end);
    CHECK_OK(ist_rsi_run(&(ist_rsi_options){files[0], files[1], files[2], files[3], .devices = &listed},
                         &summary));
    CHECK(summary.device == busiest && summary.with_contact == 1);
    for (size_t k = 0; k < ISTI_LENGTH(files); k++)
        CHECK(unlink(files[k]) == 0);
}

int main(void) {
    enter_scratch_folder();
    CHECK_OK(ist_device_list_get("cpu,emu", &listed));
    busiest = listed.devices[1];
    write_file("mesh.obj", "v 0 0 0\nv 4 0 0\nv 0 4 0\nv 0 0 4\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n", 1);
    CHECK_OK(ist_mesh_load("mesh.obj", NULL, &mesh));
    RUN(a_job_on_files_names_it);
    RUN(a_query_of_holes_names_it);
    RUN(both_forms_of_rsi_name_it);
    ist_mesh_release(mesh);
    CHECK(unlink("mesh.obj") == 0);
    leave_scratch_folder();
    return 0;
}

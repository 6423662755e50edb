/* The arguments and the progress of ist_mesh_load_many. The Python tests here check what it reads. */
#include <isthmus/mesh.h>

#include "fuzz/fuzz.h"

static const char triangle[] = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

typedef struct progress {
    uint64_t done, total, most;
} progress;

static bool note(void *context, uint64_t done, uint64_t total) {
    progress *seen = context;
    CHECK(done >= seen->done && (!seen->total || total == seen->total));
    seen->done = done;
    seen->total = total;
    return done <= seen->most;
}

static void progress_counts_all_the_files_and_can_cancel(void) {
    const char *path = fuzz_file("a.obj", triangle, strlen(triangle));
    const char *paths[] = {path, path, path};
    progress seen = {.most = UINT64_MAX};
    ist_mesh_load_options options = {note, &seen};
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_load_many(paths, 3, &options, &mesh));
    CHECK_EQUAL(seen.done, 3 * strlen(triangle));
    CHECK_EQUAL(seen.total, seen.done);
    ist_mesh_release(mesh);
    seen = (progress){.most = strlen(triangle)};
    CHECK_FAILS(ist_mesh_load_many(paths, 3, &options, &mesh), IST_CANCELLED, "a.obj");
}

static void a_wrong_call_is_refused(void) {
    const char *paths[] = {fuzz_file("a.obj", triangle, strlen(triangle)), "absent.obj", NULL};
    ist_mesh *mesh = NULL;
    CHECK_FAILS(ist_mesh_load_many(paths, 0, NULL, &mesh), IST_INVALID_ARGUMENT, "at least one file");
    CHECK_FAILS(ist_mesh_load_many(paths, 2, NULL, &mesh), IST_IO_ERROR, "absent.obj");
    CHECK_FAILS(ist_mesh_load_many(paths, 3, NULL, &mesh), IST_INVALID_ARGUMENT, "file 2 is null");
    CHECK_FAILS(ist_mesh_load(paths[0], &(ist_mesh_load_options){.surfaces_by = 3}, &mesh),
                IST_INVALID_ARGUMENT, "surfaces_by");
    CHECK(!mesh);
}

int main(void) {
    RUN(progress_counts_all_the_files_and_can_cancel);
    RUN(a_wrong_call_is_refused);
    return 0;
}

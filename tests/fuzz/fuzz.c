#include "fuzz/fuzz.h"

#include "base/internal.h"

#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

/* A parser may go by a file's name, so each file in memory has a link in a folder. */
typedef struct named_file {
    char path[PATH_MAX];
    int descriptor;
} named_file;

static char folder[PATH_MAX / 2];
static named_file files[8];
static size_t file_count;

static void remove_folder(void) {
    for (size_t k = 0; k < file_count; k++)
        unlink(files[k].path);
    rmdir(folder);
}

static named_file *find_file(const char *name) {
    if (!folder[0]) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/isthmus-fuzz-XXXXXX", parent && *parent ? parent : "/tmp");
        CHECK(mkdtemp(folder) && atexit(remove_folder) == 0);
    }
    for (size_t k = 0; k < file_count; k++)
        if (strcmp(files[k].path + strlen(folder) + 1, name) == 0)
            return &files[k];
    CHECK(file_count < ISTI_LENGTH(files));
    named_file *file = &files[file_count++];
    file->descriptor = memfd_create(name, 0);
    char target[32];
    snprintf(target, sizeof target, "/proc/self/fd/%d", file->descriptor);
    snprintf(file->path, sizeof file->path, "%s/%s", folder, name);
    CHECK(file->descriptor >= 0 && symlink(target, file->path) == 0);
    return file;
}

const char *fuzz_file(const char *name, const char *bytes, size_t count) {
    named_file *file = find_file(name);
    CHECK(count == 0 || pwrite(file->descriptor, bytes, count, 0) == (ssize_t)count);
    CHECK(ftruncate(file->descriptor, (off_t)count) == 0);
    return file->path;
}

bool fuzz_check(ist_status status) {
    if (status != IST_OK && status != IST_BAD_DATA && status != IST_OVER_LIMIT) {
        fprintf(stderr, "a file gave %s: %s\n", ist_status_name(status), ist_last_error());
        abort();
    }
    return status == IST_OK;
}

/* The paths that the command's tests cannot reach on an ordinary file system. */
#include "scratch.h"

#include "io/replace.h"

#include <errno.h>
#include <sys/stat.h>

/* A file that has lost its name cannot be given another, just as on a file system without O_TMPFILE. */
static bool replace_by_unlinked_draft(const char *path, void (*meanwhile)(void)) {
    isti_replacement replacement;
    CHECK(close(isti_replacement_begin(path, &replacement)) == 0);
    char name[] = "draft-XXXXXX";
    int draft = mkstemp(name);
    CHECK(draft >= 0 && unlink(name) == 0 && write(draft, "new", 3) == 3);
    if (meanwhile)
        meanwhile();
    bool is_replaced = isti_replacement_finish(&replacement, draft);
    close(draft);
    return is_replaced;
}

static mode_t permissions_of(const char *path) {
    struct stat file;
    CHECK(stat(path, &file) == 0);
    return file.st_mode & 0777;
}

static void a_draft_that_cannot_be_named_is_copied_with_the_right_permissions(void) {
    umask(022);
    CHECK(replace_by_unlinked_draft("file", NULL));
    CHECK_EQUAL(permissions_of("file"), 0644);
    write_file("file", "old", 1);
    CHECK(chmod("file", 0660) == 0);
    CHECK(replace_by_unlinked_draft("file", NULL));
    CHECK(file_begins_with("file", "new"));
    CHECK_EQUAL(permissions_of("file"), 0660);
    CHECK(unlink("file") == 0);
}

static void put_a_folder_in_the_way(void) {
    CHECK(mkdir("file", 0700) == 0);
}

static void a_failure_at_the_last_step_keeps_its_reason_and_leaves_no_temporary_file(void) {
    CHECK(!replace_by_unlinked_draft("file", put_a_folder_in_the_way));
    CHECK_EQUAL(errno, EISDIR);
    CHECK(rmdir("file") == 0);
}

int main(void) {
    enter_scratch_folder();
    RUN(a_draft_that_cannot_be_named_is_copied_with_the_right_permissions);
    RUN(a_failure_at_the_last_step_keeps_its_reason_and_leaves_no_temporary_file);
    leave_scratch_folder();
    return 0;
}

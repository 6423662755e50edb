#include "io/joint_file.h"

#include "base/checked.h"
#include "io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where rank 0 has its nameless draft. */
typedef struct address {
    uint64_t device, inode;
    char link[64];
} address;

/* Processes in containers of their own share a machine but not their numbers, so the link may lead elsewhere.
 */
static ist_status reach_nameless(isti_joint_file *file, int draft, bool *is_reached) {
    address mine = {0};
    struct stat found;
    if (draft >= 0 && fstat(draft, &found) == 0) {
        mine = (address){found.st_dev, found.st_ino};
        snprintf(mine.link, sizeof mine.link, "/proc/%d/fd/%d", (int)getpid(), draft);
    }
    IST_TRY(isti_team_exchange(file->team, &mine, sizeof mine));
    const address *first = isti_team_note(file->team, 0);
    if (stat(first->link, &found) == 0 && found.st_dev == first->device && found.st_ino == first->inode)
        file->descriptor = open(first->link, O_RDWR | O_CLOEXEC);
    uint64_t is_open = file->descriptor >= 0;
    IST_TRY(isti_team_least(file->team, &is_open));
    *is_reached = is_open;
    if (!is_open && file->descriptor >= 0) {
        close(file->descriptor);
        file->descriptor = -1;
    }
    return IST_OK;
}

static void note_draft(const isti_joint_file *file, const char *path) {
    const ist_team_options *options = isti_team_options(file->team);
    if (options->note_draft)
        options->note_draft(options->context, path);
}

static ist_status open_named(isti_joint_file *file) {
    const bool is_first = isti_team_is_led_here(file->team);
    uint64_t tag = isti_replacement_choose_tag();
    IST_TRY(isti_team_least(file->team, &tag));
    char path[PATH_MAX];
    if (!isti_replacement_name_draft(file->name, tag, path) ||
        (is_first && (file->descriptor = isti_replacement_create_draft(file->name, path)) < 0))
        return isti_fail_to("write", file->name);
    memcpy(file->path, path, sizeof path);
    note_draft(file, file->path);
    IST_TRY(ist_team_agree(file->team, IST_OK));
    if (!is_first && (file->descriptor = open(path, O_WRONLY | O_CLOEXEC)) < 0)
        return ist_fail(IST_IO_ERROR,
                        "%s: cannot open the draft that rank 0 made (%s); every rank must share the "
                        "output's folder",
                        file->name, strerror(errno));
    return IST_OK;
}

ist_status isti_joint_file_open(ist_team *team, const char *name, int draft, isti_joint_file *file) {
    *file = (isti_joint_file){team, name, -1};
    uint64_t is_on_one_node = isti_team_options(team)->is_on_one_node;
    bool is_reached = false;
    IST_TRY(isti_team_least(team, &is_on_one_node));
    if (is_on_one_node)
        IST_TRY(reach_nameless(file, draft, &is_reached));
    return is_reached ? IST_OK : open_named(file);
}

void isti_joint_file_close(isti_joint_file *file) {
    if (!file->team)
        return;
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (!file->path[0])
        return;
    if (isti_team_is_led_here(file->team))
        unlink(file->path);
    note_draft(file, NULL);
}

/* NFS may write back a whole page, over another machine's part of it, unless a range is locked. File systems
 * that keep their clients coherent may have no locks, and need none. */
static void lock_range(const isti_joint_file *file, short type, uint64_t offset, size_t count) {
    struct flock range = {
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)offset, .l_len = (off_t)count};
    while (file->path[0] && count > 0 && fcntl(file->descriptor, F_SETLKW, &range) != 0 && errno == EINTR)
        continue;
}

static ist_status write_range(const isti_joint_file *file, uint64_t offset, const char *bytes, size_t count) {
    lock_range(file, F_WRLCK, offset, count);
    bool is_written = lseek(file->descriptor, (off_t)offset, SEEK_SET) >= 0 &&
                      isti_write_all(file->descriptor, bytes, count);
    ist_status status = is_written ? IST_OK : isti_fail_to("write", file->name);
    lock_range(file, F_UNLCK, offset, count);
    return status;
}

ist_status isti_joint_file_write(isti_joint_file *file, uint64_t offset, const void *bytes, size_t count) {
    size_t withheld = 0;
    if (offset == 0 && isti_team_is_led_here(file->team)) {
        withheld = file->start_bytes = isti_min(count, sizeof file->start);
        memcpy(file->start, bytes, withheld);
    }
    return write_range(file, offset + withheld, (const char *)bytes + withheld, count - withheld);
}

ist_status isti_joint_file_finish(isti_joint_file *file, const isti_replacement *replacement) {
    /* Over a network, a full disk may show only now. */
    if (file->path[0] && fsync(file->descriptor) != 0 && errno != EINVAL)
        return isti_fail_to("write", file->name);
    IST_TRY(ist_team_agree(file->team, IST_OK));
    if (!isti_team_is_led_here(file->team))
        return IST_OK;
    IST_TRY(write_range(file, 0, file->start, file->start_bytes));
    bool is_done = file->path[0] ? isti_replacement_finish_named(replacement, file->descriptor, file->path)
                                 : isti_replacement_finish(replacement, file->descriptor);
    return is_done ? IST_OK : isti_fail_to("write", file->name);
}

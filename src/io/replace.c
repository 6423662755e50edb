#include "io/replace.h"

#include "base/random.h"
#include "io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40,
    NEW_FILE_MODE = 0666, /* less the umask */
    PERMISSIONS = 0777
};

/* Includes the last slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* Writes `name` over the end of `path`, from `offset` on. */
static bool put_name(char path[PATH_MAX], int offset, const char *name) {
    errno = ENAMETOOLONG;
    return snprintf(path + offset, (size_t)(PATH_MAX - offset), "%s", name) < PATH_MAX - offset;
}

/* Unlike realpath, this follows a link to a file that is yet to be made. */
static bool follow_links(char path[PATH_MAX]) {
    for (int links = 0; links < MOST_LINKS; links++) {
        char target[PATH_MAX] = "";
        if (readlink(path, target, sizeof target - 1) < 0)
            return true;
        if (!put_name(path, target[0] == '/' ? 0 : folder_length(path), target))
            return false;
    }
    errno = ELOOP;
    return false;
}

int isti_replacement_begin(const char *path, isti_replacement *replacement) {
    if (!put_name(replacement->path, 0, path) || !follow_links(replacement->path))
        return -1;
    /* A rename asks only the folder, and would replace a file that its owner has protected. */
    if (faccessat(AT_FDCWD, replacement->path, W_OK, AT_EACCESS) != 0 && (errno != ENOENT || !*path))
        return -1;
    memcpy(replacement->folder, replacement->path, PATH_MAX);
    if (!put_name(replacement->folder, folder_length(replacement->path), "."))
        return -1;
    int draft = open(replacement->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, NEW_FILE_MODE);
    return draft >= 0 ? draft : isti_open_scratch(replacement->folder);
}

sigset_t isti_postpone_signals(void) {
    sigset_t postponed, previous;
    sigfillset(&postponed);
    pthread_sigmask(SIG_BLOCK, &postponed, &previous);
    return previous;
}

void isti_resume_signals(const sigset_t *previous) {
    pthread_sigmask(SIG_SETMASK, previous, NULL);
}

uint64_t isti_replacement_choose_tag(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t seed = ((uint64_t)getpid() << 32 | (uint64_t)now.tv_nsec) ^ (uintptr_t)&now;
    return isti_random(&seed);
}

static bool choose_temporary_name(const isti_replacement *replacement, char path[PATH_MAX]) {
    char name[32];
    snprintf(name, sizeof name, ".isthmus-%016" PRIx64, isti_replacement_choose_tag());
    memcpy(path, replacement->path, PATH_MAX);
    return put_name(path, folder_length(path), name);
}

/* The old contents are about to go, so the new ones must first be on the disk. Owners and permissions are
 * kept where the user and the file system allow. */
static bool take_over(int file, const struct stat *old) {
    if (!old)
        return true;
    bool keeps_group =
        fchown(file, old->st_uid, old->st_gid) == 0 || fchown(file, (uid_t)-1, old->st_gid) == 0;
    fchmod(file, old->st_mode & (keeps_group ? PERMISSIONS : PERMISSIONS & ~S_IRWXG));
    return fsync(file) == 0 || errno == EINVAL;
}

static bool link_draft(int draft, const char *path) {
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", draft);
    return linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static int create_in_place_of(bool has_old, const char *path) {
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, has_old ? S_IRUSR | S_IWUSR : NEW_FILE_MODE);
}

/* For file systems, NFS among them, that cannot give a name to a file that has none. */
static bool copy_draft(int draft, const struct stat *old, const char *path) {
    int copy = create_in_place_of(old, path);
    if (copy < 0)
        return false;
    bool is_written = isti_copy_whole(draft, copy) && take_over(copy, old);
    return close(copy) == 0 && is_written;
}

bool isti_replacement_finish(const isti_replacement *replacement, int draft) {
    struct stat file;
    const struct stat *old = stat(replacement->path, &file) == 0 ? &file : NULL;
    char temporary[PATH_MAX];
    if (!take_over(draft, old) || !choose_temporary_name(replacement, temporary))
        return false;
    sigset_t signals = isti_postpone_signals();
    bool is_replaced = (link_draft(draft, temporary) || copy_draft(draft, old, temporary)) &&
                       rename(temporary, replacement->path) == 0;
    int reason = errno;
    if (!is_replaced)
        unlink(temporary);
    isti_resume_signals(&signals);
    errno = reason;
    return is_replaced;
}

bool isti_replacement_name_draft(const char *path, uint64_t tag, char draft_path[PATH_MAX]) {
    if (!put_name(draft_path, 0, path) || !follow_links(draft_path))
        return false;
    char name[NAME_MAX + 1];
    const int folder = folder_length(draft_path);
    snprintf(name, sizeof name, "%.200s.%08" PRIx32 ".partial", draft_path + folder, (uint32_t)tag);
    return put_name(draft_path, folder, name);
}

int isti_replacement_create_draft(const char *path, const char *draft_path) {
    return create_in_place_of(access(path, F_OK) == 0, draft_path);
}

bool isti_replacement_finish_named(const isti_replacement *replacement, int draft, const char *draft_path) {
    struct stat old;
    return take_over(draft, stat(replacement->path, &old) == 0 ? &old : NULL) &&
           rename(draft_path, replacement->path) == 0;
}

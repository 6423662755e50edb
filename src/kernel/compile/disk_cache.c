#include "kernel/compile/disk_cache.h"

#include "base/clock.h"
#include "base/failure.h"
#include "base/number.h"
#include "base/settings.h"
#include "kernel/compile/workspace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_MIB 256
#define KEY_DIGITS (ISTI_DIGEST_TEXT_BYTES - 1)
/* A key, and after a draft's a process and a time. */
#define NAME_BYTES 112

/* The code, the symbols and the log follow. */
typedef struct entry_head {
    isti_digest checksum;
    uint64_t lengths[3];
} entry_head;

typedef struct cache {
    char path[PATH_MAX]; /* ends in a slash */
    uint64_t max_bytes;
    int folder;
} cache;

/* What is here runs as this user, so nobody else may have written it. */
static bool is_private(const struct stat *file) {
    return file->st_uid == geteuid() && !(file->st_mode & (S_IRWXG | S_IRWXO));
}

static ist_status read_settings(cache *c) {
    const char *chosen = isti_setting("ISTHMUS_CACHE"), *limit = isti_setting("ISTHMUS_CACHE_MIB");
    const char *shared = isti_setting("XDG_CACHE_HOME"), *home = isti_setting("HOME");
    int64_t mib = DEFAULT_MIB;
    if (chosen && strcmp(chosen, "off") == 0)
        return ist_fail(IST_UNAVAILABLE, "ISTHMUS_CACHE is off");
    if (limit && (!isti_parse_integer(limit, strlen(limit), &mib) || mib <= 0 || mib > INT32_MAX))
        return ist_fail(IST_UNAVAILABLE, "ISTHMUS_CACHE_MIB is '%.64s', not a number from 1 to %d", limit,
                        INT32_MAX);
    c->max_bytes = (uint64_t)mib << 20;
    int length = 0;
    if (chosen)
        length = snprintf(c->path, sizeof c->path, "%s/kernels/", chosen);
    else if (shared && *shared == '/')
        length = snprintf(c->path, sizeof c->path, "%s/isthmus/kernels/", shared);
    else if (home)
        length = snprintf(c->path, sizeof c->path, "%s/.cache/isthmus/kernels/", home);
    else
        return ist_fail(IST_UNAVAILABLE, "none of ISTHMUS_CACHE, XDG_CACHE_HOME and HOME is set");
    return length < PATH_MAX ? IST_OK : ist_fail(IST_UNAVAILABLE, "the path is too long");
}

/* Every later call goes through the descriptor, so the folder cannot be swapped after its check. */
static ist_status open_cache(cache *c) {
    IST_TRY(read_settings(c));
    c->folder = isti_make_folders(c->path) ? open(c->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (c->folder < 0)
        return ist_fail(IST_IO_ERROR, "cannot open it: %s", strerror(errno));
    struct stat folder;
    if (fstat(c->folder, &folder) == 0 && is_private(&folder))
        return IST_OK;
    close(c->folder);
    return ist_fail(IST_IO_ERROR, "it must belong to this user, and have the permissions 700");
}

void isti_disk_cache_describe(ist_compile_cache_info *info) {
    cache c = {0};
    ist_status status = open_cache(&c);
    if (status == IST_OK) {
        if (faccessat(c.folder, ".", W_OK, AT_EACCESS) != 0)
            status = ist_fail(IST_IO_ERROR, "cannot write to it: %s", strerror(errno));
        close(c.folder);
    }
    snprintf(info->folder, sizeof info->folder, "%.*s", (int)strlen(c.path) - 1, c.path);
    snprintf(info->problem, sizeof info->problem, "%s", status == IST_OK ? "" : ist_last_error());
    info->max_bytes = c.max_bytes;
}

static isti_digest checksum(const isti_digest *key, const isti_text *entry) {
    isti_sha256 hash = isti_sha256_begin();
    isti_sha256_add(&hash, key, sizeof *key);
    isti_sha256_add(&hash, entry->bytes + sizeof(isti_digest), entry->length - sizeof(isti_digest));
    return isti_sha256_end(hash);
}

static bool unpack(const isti_digest *key, const isti_text *entry, isti_product *out) {
    entry_head head;
    if (entry->length < sizeof head)
        return false;
    memcpy(&head, entry->bytes, sizeof head);
    isti_digest actual = checksum(key, entry);
    if (memcmp(&actual, &head.checksum, sizeof actual) != 0)
        return false;
    isti_text *parts[] = {&out->code, &out->symbols, &out->log};
    for (size_t i = 0, offset = sizeof head; i < ISTI_LENGTH(parts); offset += head.lengths[i++]) {
        if (head.lengths[i] > entry->length - offset)
            return false;
        isti_text_add(parts[i], entry->bytes + offset, head.lengths[i]);
        if (parts[i]->is_incomplete)
            return false;
    }
    return true;
}

static bool read_entry(const cache *c, const char *name, isti_text *out) {
    int descriptor = openat(c->folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct stat file;
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode) || !is_private(&file) ||
        (uint64_t)file.st_size > c->max_bytes) {
        close(descriptor);
        return false;
    }
    /* The time of modification is that of the last use. */
    futimens(descriptor, NULL);
    return isti_text_read(out, descriptor);
}

bool isti_disk_cache_find(const isti_digest *key, isti_product *out) {
    cache c = {0};
    if (open_cache(&c) != IST_OK)
        return false;
    char name[ISTI_DIGEST_TEXT_BYTES];
    isti_digest_print(key, name);
    isti_text entry = {0};
    bool is_found = read_entry(&c, name, &entry) && unpack(key, &entry, out);
    if (!is_found)
        isti_product_release(out);
    isti_text_release(&entry);
    close(c.folder);
    return is_found;
}

static bool pack(const isti_digest *key, const isti_product *product, isti_text *out) {
    entry_head head = {.lengths = {product->code.length, product->symbols.length, product->log.length}};
    isti_text_add(out, &head, sizeof head);
    isti_text_add(out, product->code.bytes, product->code.length);
    isti_text_add(out, product->symbols.bytes, product->symbols.length);
    isti_text_add(out, product->log.bytes, product->log.length);
    if (out->is_incomplete)
        return false;
    head.checksum = checksum(key, out);
    memcpy(out->bytes, &head, sizeof head);
    return true;
}

/* If a draft's name is taken, that writer has the same entry in hand. */
static void write_entry(const cache *c, const char *name, const isti_text *entry) {
    char draft[NAME_BYTES];
    snprintf(draft, sizeof draft, "%s.%x.%" PRIx64, name, (unsigned)getpid(),
             (uint64_t)(1e9 * isti_seconds()));
    int descriptor = openat(c->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor >= 0 &&
        (!isti_write_and_close(descriptor, entry) || renameat(c->folder, draft, c->folder, name) != 0))
        unlinkat(c->folder, draft, 0);
}

typedef struct listed {
    struct timespec used;
    uint64_t bytes;
    char name[NAME_BYTES];
} listed;

static int newest_first(const void *left, const void *right) {
    struct timespec a = ((const listed *)left)->used, b = ((const listed *)right)->used;
    return a.tv_sec != b.tv_sec ? (a.tv_sec < b.tv_sec) - (a.tv_sec > b.tv_sec)
                                : (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

/* Drafts count as entries, so those of a writer that was killed go in their turn. Other files are left. */
static void list_entries(DIR *folder, const char *except, isti_text *out) {
    for (const struct dirent *item; (item = readdir(folder)) != NULL;) {
        const char *name = item->d_name;
        struct stat file;
        if (strspn(name, "0123456789abcdef") != KEY_DIGITS || strlen(name) >= NAME_BYTES ||
            strcmp(name, except) == 0 || fstatat(dirfd(folder), name, &file, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        listed entry = {file.st_mtim, (uint64_t)file.st_size, ""};
        memcpy(entry.name, name, strlen(name));
        isti_text_add(out, &entry, sizeof entry);
    }
}

/* Removes the entries that were used longest ago, until the rest fit beside the new one. */
static void trim(DIR *folder, const char *new_name, uint64_t room_bytes) {
    isti_text list = {0};
    list_entries(folder, new_name, &list);
    listed *entries = (listed *)(void *)list.bytes;
    size_t count = list.length / sizeof(listed);
    if (count)
        qsort(entries, count, sizeof(listed), newest_first);
    for (uint64_t i = 0, total = 0; i < count; i++) {
        total += entries[i].bytes;
        if (total > room_bytes)
            unlinkat(dirfd(folder), entries[i].name, 0);
    }
    isti_text_release(&list);
}

void isti_disk_cache_keep(const isti_digest *key, const isti_product *product) {
    cache c = {0};
    if (open_cache(&c) != IST_OK)
        return;
    char name[ISTI_DIGEST_TEXT_BYTES];
    isti_digest_print(key, name);
    isti_text entry = {0};
    DIR *folder = pack(key, product, &entry) && entry.length <= c.max_bytes ? fdopendir(c.folder) : NULL;
    if (folder) {
        write_entry(&c, name, &entry);
        trim(folder, name, c.max_bytes - entry.length);
        closedir(folder);
    } else {
        close(c.folder);
    }
    isti_text_release(&entry);
}

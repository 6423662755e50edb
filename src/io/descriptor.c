#include "io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool isti_copy_rest(int from, int to) {
    const size_t block_bytes = (size_t)1 << 20;
    char *block = malloc(block_bytes);
    if (!block)
        return false;
    ssize_t count = 0;
    do
        count = isti_read_some(from, block, block_bytes);
    while (count > 0 && isti_write_all(to, block, (size_t)count));
    int reason = errno;
    free(block);
    errno = reason;
    return count == 0;
}

bool isti_copy_whole(int from, int to) {
    return lseek(from, 0, SEEK_SET) == 0 && isti_copy_rest(from, to);
}

int isti_open_scratch(const char *folder) {
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor >= 0)
        return descriptor;
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/.isthmus-XXXXXX", folder) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

ist_status isti_fail_to(const char *action, const char *name) {
    ist_fail(IST_IO_ERROR, "%s: cannot %s: %s", name, action, strerror(errno));
    return IST_IO_ERROR;
}

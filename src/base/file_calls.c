#include "base/file_calls.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* A parent process may have left a standard stream non-blocking. */
static bool should_retry(int descriptor, short events) {
    if (errno != EAGAIN)
        return errno == EINTR;
    struct pollfd awaited = {descriptor, events, 0};
    return poll(&awaited, 1, -1) >= 0 || errno == EINTR;
}

ssize_t isti_read_some(int descriptor, void *bytes, size_t count) {
    for (;;) {
        ssize_t done = read(descriptor, bytes, count);
        if (done >= 0 || !should_retry(descriptor, POLLIN))
            return done;
    }
}

bool isti_write_all(int descriptor, const void *bytes, size_t count) {
    for (size_t written = 0; written < count;) {
        ssize_t done = write(descriptor, (const char *)bytes + written, count - written);
        if (done >= 0)
            written += (size_t)done;
        else if (!should_retry(descriptor, POLLOUT))
            return false;
    }
    return true;
}

#include "census.h"

#include "check.h"

#include <isthmus/stream.h>

#include <dirent.h>
#include <malloc.h>
#include <stdatomic.h>

uint64_t count_heap_bytes(void) {
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
#else
    struct mallinfo heap = mallinfo();
#endif
    return (uint64_t)heap.uordblks + (uint64_t)heap.hblkhd;
}

static uint64_t count_entries(const char *path) {
    DIR *folder = opendir(path);
    CHECK(folder);
    uint64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

uint64_t count_descriptors(void) {
    return count_entries("/proc/self/fd") - 1;
}

uint64_t count_threads(void) {
    return count_entries("/proc/self/task");
}

/* The linker's --wrap sends the calls here. Relaxed counts give TSan no order that the library lacks. */

static _Atomic int64_t streams, events;

uint64_t count_streams(void) {
    return (uint64_t)streams;
}

uint64_t count_events(void) {
    return (uint64_t)events;
}

static void add(_Atomic int64_t *count, int change) {
    atomic_fetch_add_explicit(count, change, memory_order_relaxed);
}

static bool is_counted(ist_stream *stream) {
    return stream && stream != ist_stream_default(ist_stream_device(stream));
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
__typeof__(ist_stream_create) __real_ist_stream_create, __wrap_ist_stream_create;
__typeof__(ist_stream_borrow) __real_ist_stream_borrow, __wrap_ist_stream_borrow;
__typeof__(ist_stream_release) __real_ist_stream_release, __wrap_ist_stream_release;
__typeof__(ist_event_create) __real_ist_event_create, __wrap_ist_event_create;
__typeof__(ist_event_release) __real_ist_event_release, __wrap_ist_event_release;

ist_status __wrap_ist_stream_create(ist_device *device, ist_stream **out) {
    IST_TRY(__real_ist_stream_create(device, out));
    add(&streams, is_counted(*out));
    return IST_OK;
}

ist_status __wrap_ist_stream_borrow(ist_device *device, void *handle,
                                    const ist_stream_borrow_options *options, ist_stream **out) {
    IST_TRY(__real_ist_stream_borrow(device, handle, options, out));
    add(&streams, is_counted(*out));
    return IST_OK;
}

void __wrap_ist_stream_release(ist_stream *stream) {
    add(&streams, -is_counted(stream));
    __real_ist_stream_release(stream);
}

ist_status __wrap_ist_event_create(ist_device *device, const ist_event_options *options, ist_event **out) {
    IST_TRY(__real_ist_event_create(device, options, out));
    add(&events, 1);
    return IST_OK;
}

void __wrap_ist_event_release(ist_event *event) {
    add(&events, -(event != NULL));
    __real_ist_event_release(event);
}
/* NOLINTEND(bugprone-reserved-identifier) */

#include "transfer/stream_cache.h"

#include "memory/lock.h"

enum {
    CAPACITY = 512 /* over all devices; a run uses at most 32 */
};

static pthread_once_t set_up_once = PTHREAD_ONCE_INIT;
static isti_lock lock;
static ist_stream *streams[CAPACITY];
static size_t stream_count;

static void set_up(void) {
    isti_lock_init(&lock, true);
}

ist_status isti_stream_cache_take(ist_device *device, ist_stream **out) {
    pthread_once(&set_up_once, set_up);
    ist_stream *found = NULL;
    isti_lock_acquire(&lock);
    for (size_t i = stream_count; !found && i-- > 0;)
        if (ist_stream_device(streams[i]) == device) {
            found = streams[i];
            streams[i] = streams[--stream_count];
        }
    isti_lock_release(&lock);
    *out = found;
    return found ? IST_OK : ist_stream_create(device, out);
}

void isti_stream_cache_give_back(ist_stream *stream) {
    isti_lock_acquire(&lock);
    bool has_room = stream_count < CAPACITY;
    if (has_room)
        streams[stream_count++] = stream;
    isti_lock_release(&lock);
    if (!has_room)
        ist_stream_release(stream);
}

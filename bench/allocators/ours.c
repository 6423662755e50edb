/* A resource of ours as a contender. */
#include "contender.h"
#include "report.h"

#include <isthmus/resource.h>

static ist_resource *resource;
static ist_stream *streams[MAX_STREAMS], *lenders[MAX_STREAMS];
static int stream_count;
static ist_event *event;

/* With null options the streams are not borrowed. */
static void open_resource(const setup *with, int count, const ist_stream_borrow_options *borrowing) {
    require(ist_resource_parse(with->spec, &resource));
    require(ist_event_create(with->device, NULL, &event));
    stream_count = count;
    for (int i = 0; i < count; i++) {
        lenders[i] = NULL;
        require(ist_stream_create(with->device, borrowing ? &lenders[i] : &streams[i]));
        if (borrowing)
            require(ist_stream_borrow(with->device, ist_stream_handle(lenders[i]), borrowing, &streams[i]));
    }
}

static void open_own(const setup *with, int count) {
    open_resource(with, count, NULL);
}

static void open_borrowed(const setup *with, int count) {
    open_resource(with, count, &(ist_stream_borrow_options){.outlives_wrapper = false});
}

static void open_promised(const setup *with, int count) {
    open_resource(with, count, &(ist_stream_borrow_options){.outlives_wrapper = true});
}

static void close_resource(void) {
    ist_resource_release(resource);
    ist_event_release(event);
    for (int i = 0; i < stream_count; i++) {
        require(ist_stream_wait(streams[i]));
        ist_stream_release(streams[i]);
        ist_stream_release(lenders[i]);
    }
}

static void *allocate(size_t bytes, int stream) {
    void *block;
    if (ist_allocate(resource, bytes, 0, streams[stream], &block) != IST_OK)
        give_up();
    return block;
}

static void deallocate(void *block, size_t bytes, int stream) {
    ist_deallocate(resource, block, bytes, streams[stream]);
}

static void order(int earlier, int later) {
    require(ist_event_record(event, streams[earlier]));
    require(ist_stream_wait_event(streams[later], event));
}

static uint64_t peak_reserved_bytes(void) {
    ist_resource_stats stats;
    require(ist_resource_measure(resource, &stats));
    return stats.peak_reserved_bytes;
}

#define CALLS close_resource, allocate, deallocate, deallocate, order, peak_reserved_bytes
const contender on_own_streams = {"own streams", open_own, CALLS};
const contender on_borrowed_streams = {"borrowed", open_borrowed, CALLS};
const contender on_promised_streams = {"with the promise", open_promised, CALLS};

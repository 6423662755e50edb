#include "device/capture.h"

ist_status isti_stream_find_capture(ist_stream *stream, uint64_t *capture) {
    (void)stream;
    *capture = 0;
    return IST_OK;
}

ist_status isti_capture_on_release(ist_stream *stream, isti_release_callback *callback, void *context) {
    (void)stream;
    (void)callback;
    (void)context;
    return ist_fail(IST_INVALID_ARGUMENT, "the stream is not capturing");
}

/* What the linker puts in place of the library's waits, to show that the reuse tests need them. */
#include "device/timeline.h"

ist_status __wrap_isti_timeline_follow(isti_timeline *timeline, uint64_t tick, ist_stream *stream);
ist_status __wrap_isti_timeline_wait(isti_timeline *timeline, uint64_t tick);

ist_status __wrap_isti_timeline_follow(isti_timeline *timeline, uint64_t tick, ist_stream *stream) {
    (void)timeline;
    (void)tick;
    (void)stream;
    return IST_OK;
}

ist_status __wrap_isti_timeline_wait(isti_timeline *timeline, uint64_t tick) {
    isti_timeline_end_wait(timeline, tick);
    return IST_OK;
}

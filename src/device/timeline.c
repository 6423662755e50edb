/* Why an event covers a tick: work is queued before its tick is read, and `now` advances before the event is
 * recorded. So whoever read the tick had queued its work before the recording. */
#include "device/timeline.h"

#include "device/raw.h"
#include "device/stream.h"

#include <stdlib.h>

void isti_timeline_init(isti_timeline *timeline, ist_stream *stream, bool is_eager) {
    *timeline = (isti_timeline){.now = 1, .owners = 1, .is_eager = is_eager, .stream = stream};
    pthread_mutex_init(&timeline->mutex, NULL);
}

isti_timeline *isti_timeline_retain(isti_timeline *timeline) {
    atomic_fetch_add_explicit(&timeline->owners, 1, memory_order_relaxed);
    return timeline;
}

void isti_timeline_release(isti_timeline *timeline) {
    if (!timeline || atomic_fetch_sub(&timeline->owners, 1) > 1)
        return;
    for (size_t i = 0; i < ISTI_TIMELINE_POSTS; i++)
        ist_event_release(timeline->posts[i].event);
    ist_event_release(timeline->spare_event);
    pthread_mutex_destroy(&timeline->mutex);
    free(timeline);
}

uint64_t isti_timeline_begin_wait(isti_timeline *timeline) {
    return atomic_fetch_add(&timeline->now, 1);
}

void isti_timeline_end_wait(isti_timeline *timeline, uint64_t tick) {
    uint64_t known = timeline->finished;
    while (known < tick && !atomic_compare_exchange_weak(&timeline->finished, &known, tick))
        continue;
}

/* The static functions below need the mutex. */

static isti_post *nth_post(isti_timeline *timeline, uint32_t n) {
    return &timeline->posts[(timeline->oldest_post + n) % ISTI_TIMELINE_POSTS];
}

static void drop_finished_posts(isti_timeline *timeline) {
    while (timeline->post_count > 0 && isti_timeline_has_finished(timeline, nth_post(timeline, 0)->tick)) {
        timeline->oldest_post = (timeline->oldest_post + 1) % ISTI_TIMELINE_POSTS;
        timeline->post_count--;
    }
}

/* A full ring's newest post takes the new event. The older ones stay, so that a busy stream shows progress.
 */
static void add_post(isti_timeline *timeline, uint64_t tick) {
    drop_finished_posts(timeline);
    timeline->post_count += timeline->post_count < ISTI_TIMELINE_POSTS;
    isti_post *newest = nth_post(timeline, timeline->post_count - 1);
    ist_event *replaced = newest->event;
    *newest = (isti_post){timeline->spare_event, tick};
    timeline->spare_event = replaced;
    timeline->covered = tick;
}

/* The owner of a borrowed stream may begin a capture on another thread at any moment, and an event that fell
 * into it marks nothing. The tick then stays uncovered. */
static uint64_t post(isti_timeline *timeline) {
    ist_stream *stream = timeline->stream;
    uint64_t tick = atomic_fetch_add(&timeline->now, 1);
    if ((timeline->spare_event || ist_event_create(stream->device, NULL, &timeline->spare_event) == IST_OK) &&
        ist_event_record(timeline->spare_event, stream) == IST_OK) {
        if (timeline->is_eager || !stream->is_borrowed || isti_stream_can_record(stream))
            add_post(timeline, tick);
    } else if (ist_stream_wait(stream) != IST_INVALID_ARGUMENT) {
        timeline->covered = tick;
        isti_timeline_end_wait(timeline, tick);
    }
    return tick;
}

static bool has_finished_now(isti_timeline *timeline, const isti_post *asked) {
    bool finished = false;
    if (ist_event_query(asked->event, &finished) != IST_OK || !finished)
        return false;
    isti_timeline_end_wait(timeline, asked->tick);
    return true;
}

/* The oldest post that covers the tick, or null if the tick has finished. */
static const isti_post *post_for(isti_timeline *timeline, uint64_t tick) {
    if (isti_timeline_has_finished(timeline, tick))
        return NULL;
    uint32_t n = 0;
    while (n + 1 < timeline->post_count && nth_post(timeline, n)->tick < tick)
        n++;
    return nth_post(timeline, n);
}

uint64_t isti_timeline_post(isti_timeline *timeline) {
    pthread_mutex_lock(&timeline->mutex);
    uint64_t tick = post(timeline);
    pthread_mutex_unlock(&timeline->mutex);
    return tick;
}

/* A stream that the library created is sealed when it enters a capture. For any other, a capture comes
 * unannounced, and the work just before it may have no event. */
static bool is_covered_to_its_end(const isti_timeline *timeline) {
    ist_stream *stream = timeline->stream;
    if (timeline->is_eager || !stream)
        return !timeline->is_lost;
    return !stream->is_borrowed && stream->is_watched && !isti_stream_can_record(stream);
}

uint64_t isti_timeline_latest(isti_timeline *timeline) {
    pthread_mutex_lock(&timeline->mutex);
    uint64_t tick = is_covered_to_its_end(timeline) ? timeline->covered : timeline->now;
    pthread_mutex_unlock(&timeline->mutex);
    return tick;
}

uint64_t isti_timeline_last_covered(isti_timeline *timeline) {
    pthread_mutex_lock(&timeline->mutex);
    uint64_t tick = timeline->covered;
    pthread_mutex_unlock(&timeline->mutex);
    return tick;
}

void isti_timeline_seal(isti_timeline *timeline) {
    if (!timeline->is_eager)
        isti_timeline_post(timeline);
}

void isti_timeline_close(isti_timeline *timeline) {
    if (isti_device_is_gone(timeline->stream->device)) {
        isti_timeline_release(timeline); /* a forked child may find the mutex held */
        return;
    }
    pthread_mutex_lock(&timeline->mutex);
    if (timeline->owners > 1 && !timeline->is_eager) {
        uint64_t last = isti_stream_can_record(timeline->stream) ? post(timeline) : UINT64_MAX;
        timeline->is_lost = last > timeline->covered;
    }
    timeline->stream = NULL;
    pthread_mutex_unlock(&timeline->mutex);
    isti_timeline_release(timeline);
}

void isti_timeline_poll(isti_timeline *timeline) {
    pthread_mutex_lock(&timeline->mutex);
    drop_finished_posts(timeline);
    uint32_t count = timeline->post_count;
    if (count > 0 && !has_finished_now(timeline, nth_post(timeline, count - 1)))
        for (uint32_t n = 0; n + 1 < count && has_finished_now(timeline, nth_post(timeline, n));)
            n++;
    pthread_mutex_unlock(&timeline->mutex);
}

bool isti_timeline_cover(isti_timeline *timeline, uint64_t tick) {
    if (isti_timeline_has_finished(timeline, tick))
        return true;
    pthread_mutex_lock(&timeline->mutex);
    if (tick > timeline->covered && timeline->stream && isti_stream_can_record(timeline->stream))
        post(timeline);
    bool is_covered = tick <= timeline->covered;
    pthread_mutex_unlock(&timeline->mutex);
    return is_covered;
}

/* An event may be recorded anew once the mutex is let go, but only later on the same stream. */
static ist_event *event_for(isti_timeline *timeline, uint64_t *tick) {
    pthread_mutex_lock(&timeline->mutex);
    const isti_post *found = post_for(timeline, *tick);
    ist_event *event = found ? found->event : NULL;
    if (found)
        *tick = found->tick;
    pthread_mutex_unlock(&timeline->mutex);
    return event;
}

ist_status isti_timeline_follow(isti_timeline *timeline, uint64_t tick, ist_stream *stream) {
    ist_event *event = stream->timeline == timeline ? NULL : event_for(timeline, &tick);
    return event ? ist_stream_wait_event(stream, event) : IST_OK;
}

ist_status isti_timeline_precede(isti_timeline *timeline, uint64_t tick, isti_timeline *later) {
    ist_event *event = later == timeline ? NULL : event_for(timeline, &tick);
    if (!event)
        return IST_OK;
    pthread_mutex_lock(&later->mutex);
    bool is_held_back = later->stream && !later->is_eager && isti_stream_can_record(later->stream) &&
                        ist_stream_wait_event(later->stream, event) == IST_OK;
    pthread_mutex_unlock(&later->mutex);
    return is_held_back ? IST_OK : isti_timeline_wait(timeline, tick);
}

ist_status isti_timeline_wait(isti_timeline *timeline, uint64_t tick) {
    ist_event *event = event_for(timeline, &tick);
    ist_status status = event ? ist_event_wait(event) : IST_OK;
    isti_timeline_end_wait(timeline, tick);
    return status;
}

bool isti_timeline_has_ended(isti_timeline *timeline) {
    pthread_mutex_lock(&timeline->mutex);
    bool has_ended =
        !timeline->stream && !timeline->is_lost && isti_timeline_has_finished(timeline, timeline->covered);
    pthread_mutex_unlock(&timeline->mutex);
    return has_ended;
}

bool isti_timeline_has_ended_by_now(isti_timeline *timeline) {
    pthread_mutex_lock(&timeline->mutex);
    bool is_released = !timeline->stream;
    pthread_mutex_unlock(&timeline->mutex);
    if (is_released)
        isti_timeline_poll(timeline);
    return is_released && isti_timeline_has_ended(timeline);
}

/* A stream's progress, as far as the host knows it. It lets a cache note when a block was freed for the price
 * of a load, and pay for an event only if the block later goes to another stream or to the host.
 *
 * A tick stands for all the work that had been queued when it was read. Tick 0 has always finished. A
 * timeline outlives its stream for as long as it has owners. Every call is thread-safe, and none blocks
 * unless it says so or an event cannot be had. */
#ifndef ISTI_DEVICE_TIMELINE_H
#define ISTI_DEVICE_TIMELINE_H

#include <isthmus/stream.h>

#include <pthread.h>
#include <stdatomic.h>

#define ISTI_TIMELINE_POSTS 8

typedef struct isti_post {
    ist_event *event;
    uint64_t tick; /* the latest that the event covers */
} isti_post;

typedef struct isti_timeline {
    _Atomic uint64_t now;
    _Atomic uint64_t finished; /* this tick and all before it */
    _Atomic size_t owners;
    bool is_eager; /* the stream may die unannounced, so each tick gets its event at once */
    pthread_mutex_t mutex;
    bool is_lost;       /* the stream was released in a capture, so its last ticks can never be covered */
    ist_stream *stream; /* null once it is released */
    uint64_t covered;   /* by an event, or finished */
    isti_post posts[ISTI_TIMELINE_POSTS]; /* a ring of the events that are not known to have finished */
    uint32_t oldest_post, post_count;
    ist_event *spare_event;
} isti_timeline;

/* For the stream itself */

void isti_timeline_init(isti_timeline *timeline, ist_stream *stream, bool is_eager);

/* Covers every tick so far, before the stream enters a capture, in which no event could. */
void isti_timeline_seal(isti_timeline *timeline);

/* Gives up the stream's share of a timeline that malloc made. The handle is still valid, unless eager. */
void isti_timeline_close(isti_timeline *timeline);

/* Called before and after a wait for the whole stream, so that what was freed earlier needs no event. */
uint64_t isti_timeline_begin_wait(isti_timeline *timeline);
void isti_timeline_end_wait(isti_timeline *timeline, uint64_t tick);

/* For caches */

isti_timeline *isti_timeline_retain(isti_timeline *timeline);
void isti_timeline_release(isti_timeline *timeline); /* null is ignored */

/* The present tick, with its event recorded at once. The caller holds the stream, which is not capturing. */
uint64_t isti_timeline_post(isti_timeline *timeline);

/* The present tick, with no driver call unless the timeline is eager. The same conditions hold. */
static inline uint64_t isti_timeline_tick(isti_timeline *timeline) {
    return timeline->is_eager ? isti_timeline_post(timeline) : atomic_load(&timeline->now);
}

/* A tick for all the work so far, for a caller that does not hold the stream. On an eager timeline it is only
 * that of the latest post. A capture may keep it from being covered. */
uint64_t isti_timeline_latest(isti_timeline *timeline);

/* The latest tick that needs no further event. */
uint64_t isti_timeline_last_covered(isti_timeline *timeline);

/* Makes no driver call, so it may be behind. */
static inline bool isti_timeline_has_finished(const isti_timeline *timeline, uint64_t tick) {
    return tick <= atomic_load_explicit(&timeline->finished, memory_order_acquire);
}

/* Asks the driver about the events recorded so far, and records none. A failure surfaces at the next wait. */
void isti_timeline_poll(isti_timeline *timeline);

/* Records an event for `tick`, unless it has one. False means that none can be recorded now, because of a
 * capture that the library was not told of. What was freed at that tick must then be left alone. */
bool isti_timeline_cover(isti_timeline *timeline, uint64_t tick);

/* Holds back `stream` until a covered tick has finished. */
ist_status isti_timeline_follow(isti_timeline *timeline, uint64_t tick, ist_stream *stream);

/* The same for the stream of `later`, which the caller does not hold. If that may be dead or is capturing,
 * the host waits instead. */
ist_status isti_timeline_precede(isti_timeline *timeline, uint64_t tick, isti_timeline *later);

/* Blocks until a covered tick has finished. It has afterwards, even if its work failed. */
ist_status isti_timeline_wait(isti_timeline *timeline, uint64_t tick);

/* Whether the stream is released, and all its work is known to have finished. */
bool isti_timeline_has_ended(isti_timeline *timeline);

/* The same, after asking the driver if the stream is released. */
bool isti_timeline_has_ended_by_now(isti_timeline *timeline);

#endif

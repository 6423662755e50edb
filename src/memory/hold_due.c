/* Carrying out deferred frees. Threads take turns at it, so one that must know that they are done can wait
 * for the frees which another has in hand. */
#include "base/failure.h"
#include "memory/hold_books.h"
#include "memory/lock.h"
#include "memory/resource.h"

_Atomic bool isti_holds_are_due;
_Atomic uint64_t isti_holds_freed;

static pthread_once_t watch_once = PTHREAD_ONCE_INIT;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER; /* comes before every other lock */

static struct {
    isti_hold *first, *last;
    size_t count;
} due;

void isti_hold_queue(isti_hold *hold) {
    hold->next = NULL;
    *(due.first ? &due.last->next : &due.first) = hold;
    due.last = hold;
    due.count++;
    isti_holds_are_due = true;
}

/* Turns */

/* A turn may wait for streams, so fork() does not wait for it. */
static void forget_turn(void) {
    pthread_mutex_init(&turn, NULL);
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_turn);
}

/* Gives the number of holds that are due, or false if there is no turn to be had. */
static bool begin_turn(bool may_block, size_t *count) {
    if (!(isti_some_graph_has_ended || isti_holds_are_due) || isti_is_inside_resource())
        return false;
    pthread_once(&watch_once, watch_forks);
    if ((may_block ? pthread_mutex_lock(&turn) : pthread_mutex_trylock(&turn)) != 0)
        return false;
    isti_nesting++;
    isti_holds_lock();
    isti_holds_forget_ended_graphs();
    *count = due.count;
    isti_holds_unlock();
    return true;
}

static void end_turn(void) {
    isti_holds_lock();
    isti_holds_are_due = due.first != NULL;
    if (isti_some_graph_has_ended) /* perhaps just before that store */
        isti_holds_are_due = true;
    isti_holds_unlock();
    isti_nesting--;
    pthread_mutex_unlock(&turn);
}

/* Freeing */

/* The caller has the hold to itself until it is queued again. */
static isti_hold *take_due(void) {
    isti_holds_lock();
    isti_hold *hold = due.first;
    due.first = hold->next;
    due.count--;
    isti_holds_unlock();
    return hold;
}

static bool finish_claims(isti_hold *hold, bool may_block) {
    while (hold->claims) {
        isti_timeline *timeline = hold->claims->timeline;
        uint64_t tick = hold->claims->tick;
        if (!isti_timeline_cover(timeline, tick))
            return false;
        if (may_block)
            isti_timeline_wait(timeline, tick);
        else if (!isti_timeline_has_finished(timeline, tick))
            isti_timeline_poll(timeline);
        if (!isti_timeline_has_finished(timeline, tick))
            return false;
        isti_hold_drop_claim(hold);
    }
    return true;
}

/* Frees the first block that is due, or puts its hold at the end of the queue, where it delays no other. */
static bool try_to_free(const ist_resource *wanted, bool may_block) {
    isti_hold *hold = take_due();
    ist_resource *resource = hold->freed_to;
    void *block = hold->block;
    size_t bytes = hold->allocated_bytes;
    if (isti_resource_is_gone(resource))
        return false;
    bool is_ready = (!wanted || resource == wanted) && finish_claims(hold, may_block);
    isti_holds_lock();
    (is_ready ? isti_hold_remove : isti_hold_queue)(hold);
    isti_holds_unlock();
    if (!is_ready)
        return false;
    isti_deallocate_idle(resource, block, bytes);
    resource->deferred_frees--;
    ist_resource_release(resource);
    isti_holds_freed++;
    return true;
}

void isti_holds_poll(void) {
    size_t count = 0;
    if (!begin_turn(false, &count))
        return;
    while (count > 0 && try_to_free(NULL, false))
        count--;
    end_turn();
}

void isti_holds_settle(const ist_resource *resource) {
    size_t count = 0;
    if (!begin_turn(true, &count))
        return;
    for (; count > 0; count--)
        try_to_free(resource, true);
    end_turn();
}

/* Lists the holds in the range, with an event for each of their claims. */
static ist_status prepare_to_clear(const ist_resource *resource, const void *start, size_t bytes,
                                   isti_hold **first) {
    isti_holds_settle(NULL);
    isti_holds_lock();
    ist_status status = isti_holds_gather(resource, start, bytes, first);
    isti_holds_unlock();
    IST_TRY(status);
    for (isti_hold *hold = *first; hold; hold = hold->next)
        for (isti_claim *each = hold->claims; each; each = each->next)
            if (!isti_timeline_cover(each->timeline, each->tick = isti_timeline_latest(each->timeline)))
                return ist_fail(IST_INVALID_ARGUMENT, "%s: a capturing stream still holds the block at %p",
                                resource->name, hold->block);
    return IST_OK;
}

ist_status isti_holds_check_clear(const ist_resource *resource, const void *start, size_t bytes) {
    isti_hold *first = NULL;
    return prepare_to_clear(resource, start, bytes, &first);
}

ist_status isti_holds_clear(const ist_resource *resource, const void *start, size_t bytes) {
    isti_hold *first = NULL;
    IST_TRY(prepare_to_clear(resource, start, bytes, &first));
    for (isti_hold *hold = first, *next = NULL; hold; hold = next) {
        next = hold->next;
        finish_claims(hold, true);
        isti_holds_lock();
        isti_hold_remove(hold);
        isti_holds_unlock();
    }
    return IST_OK;
}

/* Records gather in a buffer, since a system call each would cost more than the calls that they describe.
 * A thread encodes and writes them, which spares the callers, and a program that hangs keeps its last calls.
 * A mapped file would lose nothing in a crash, but would end the process with SIGBUS if it were cut short. */
#include "memory/instruments/trace_writer.h"

#include "base/checked.h"
#include "base/failure.h"
#include "base/file_calls.h"
#include "base/process.h"
#include "base/threads.h"
#include "device/stream.h"
#include "memory/instruments/caller.h"
#include "memory/instruments/instrument.h"
#include "memory/instruments/trace_queue.h"
#include "memory/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NEW_FILE_MODE = 0666, /* less the umask */
    FULL_BYTES = 256 << 10,
    /* What may be added between two looks at the buffer. */
    SPARE_BYTES = ISTI_TRACE_DRAIN_SLOTS * ISTI_TRACE_MOST_CALL_BYTES + ISTI_TRACE_MOST_OTHER_BYTES,
    CALLS_PER_WAKE = ISTI_TRACE_QUEUE_SLOTS / 4, /* so that callers have room until the thread is awake */
    FLUSH_NANOSECONDS = 10000000,                /* bounds what a crash loses */
    REMEMBERED_WRITERS = 4
};

struct isti_trace_writer {
    uint64_t serial; /* from 1, and never reused */
    isti_fork_guard fork_guard;
    _Atomic bool is_eager; /* each call is written at once */
    _Atomic bool has_reported;
    const ist_device *device;
    isti_trace_writer *next; /* under the lock of the list */
    char name[500];
    int file;
    isti_lock lock; /* guards the rest, and draining the queue */
    bool has_begun; /* the file's old contents are gone */
    bool is_new;    /* it had none */
    bool is_tended; /* by the thread */
    isti_failure failure;
    uint64_t heap_count;
    isti_trace_encoder encoder;
    isti_trace_queue queue;
    uint8_t buffer[FULL_BYTES + SPARE_BYTES];
};

/* What this thread has told a writer of itself. One that loses its place is only told again. */
typedef struct introduction {
    uint64_t serial, label_changes;
} introduction;

static _Thread_local introduction introductions[REMEMBERED_WRITERS];

/* Set while this thread is in the middle of a record. A signal's handler that calls exit() then finds the
 * lock or a ticket held by the code that it interrupted, and must not wait for them. */
static _Thread_local volatile bool is_busy;

/* The file */

static ist_status fail_to(const isti_trace_writer *w, const char *action) {
    return ist_fail(IST_IO_ERROR, "%s: cannot %s the trace: %s", w->name, action, strerror(errno));
}

static ist_status write_buffer(const isti_trace_writer *w) {
    bool is_written = isti_write_all(w->file, w->buffer, (size_t)(w->encoder.end - w->buffer));
    return is_written ? IST_OK : fail_to(w, "write");
}

/* Two traces in one file would ruin each other. A file system without locks cannot tell. */
static ist_status take_over_file(isti_trace_writer *w) {
    w->has_begun = true;
    struct stat file;
    if (fstat(w->file, &file) == 0 && !S_ISREG(file.st_mode))
        return IST_OK;
    if (flock(w->file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return ist_fail(IST_IO_ERROR, "%s: cannot write the trace: another trace is being written there",
                        w->name);
    return ftruncate(w->file, 0) == 0 && lseek(w->file, 0, SEEK_SET) == 0 ? IST_OK : fail_to(w, "begin");
}

static void save_message(char message[ISTI_MESSAGE_BYTES]) {
    memcpy(message, ist_last_error(), strlen(ist_last_error()) + 1);
}

/* After a failure it only empties the buffer. */
static void flush(isti_trace_writer *w) {
    if (w->failure.status == IST_OK) {
        char message[ISTI_MESSAGE_BYTES];
        save_message(message);
        ist_status status = w->has_begun ? IST_OK : take_over_file(w);
        isti_failure_keep(&w->failure, status == IST_OK ? write_buffer(w) : status);
        ist_fail(IST_OK, "%s", message);
    }
    w->encoder.end = w->buffer;
    w->is_eager = !w->is_tended;
}

static bool is_full(const isti_trace_writer *w) {
    return w->encoder.end - w->buffer >= FULL_BYTES;
}

/* The lock */

static bool is_inherited(const isti_trace_writer *w) {
    return atomic_load_explicit(&isti_process_has_changed, memory_order_relaxed) &&
           isti_fork_guard_is_inherited(&w->fork_guard);
}

/* False if the thread was busy already. Otherwise the caller clears is_busy when it is done. */
static bool become_busy(void) {
    bool was_idle = !is_busy;
    is_busy = true;
    return was_idle;
}

/* Encodes the calls before `ticket`. False if one is not in the queue yet. The caller holds the lock. */
static bool catch_up(isti_trace_writer *w, uint64_t ticket) {
    for (;;) {
        if (is_full(w))
            flush(w);
        if (w->queue.drained >= ticket)
            return true;
        if (!isti_trace_queue_drain(&w->queue, &w->encoder))
            return false;
    }
}

/* Takes the lock, with the calls before `ticket` encoded. One of them may still be waiting for the lock
 * itself, to make room, so it is not held while waiting. */
static void enter_after(isti_trace_writer *w, uint64_t ticket) {
    for (;; sched_yield()) {
        isti_lock_acquire(&w->lock);
        if (catch_up(w, ticket))
            return;
        isti_lock_release(&w->lock);
    }
}

/* The same for all calls so far. False in a forked child, and then the lock is not held. */
static bool enter(isti_trace_writer *w) {
    if (is_inherited(w))
        return false;
    enter_after(w, atomic_load_explicit(&w->queue.issued, memory_order_relaxed));
    return true;
}

/* False if a write has ever failed. */
static bool leave(isti_trace_writer *w, bool is_urgent) {
    if (is_urgent || w->is_eager || is_full(w))
        flush(w);
    bool is_sound = w->failure.status == IST_OK;
    isti_lock_release(&w->lock);
    return is_sound;
}

/* Tells the misuse handler, once. The thread holds no lock, and is not busy. */
static void tell_of_failure(isti_trace_writer *w) {
    if (atomic_exchange(&w->has_reported, true))
        return;
    char message[ISTI_MESSAGE_BYTES];
    save_message(message);
    isti_failure_raise(&w->failure);
    isti_misuse_report();
    ist_fail(IST_OK, "%s", message);
}

/* The open writers: for transfers, for the thread, and for a process that exits without releasing them */

static pthread_once_t set_up_once = PTHREAD_ONCE_INIT;
static isti_lock list_lock;
static isti_trace_writer *writers;
static _Atomic size_t writer_count;
static pid_t tended_process; /* the one in which the thread runs, or 0 */
static sem_t alarm_bell;

/* Later exit handlers may still free. The misuse handler is not called: its state may be gone by now. */
static void flush_at_exit(void) {
    if (!become_busy())
        return;
    isti_lock_acquire(&list_lock);
    for (isti_trace_writer *w = writers; w; w = w->next)
        if (enter(w)) {
            w->is_tended = false;
            if (w->has_begun || w->is_new) {
                isti_trace_encode_end(&w->encoder);
                flush(w);
            }
            isti_lock_release(&w->lock);
        }
    isti_lock_release(&list_lock);
    is_busy = false;
}

static struct timespec next_flush(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_nsec += FLUSH_NANOSECONDS;
    return (struct timespec){time.tv_sec + time.tv_nsec / 1000000000, time.tv_nsec % 1000000000};
}

/* Sleeps until the bell rings, but not past `end`. Returns whether it rang. */
static bool doze(const struct timespec *end) {
    bool is_woken = sem_timedwait(&alarm_bell, end) == 0;
    while (sem_trywait(&alarm_bell) == 0)
        continue;
    return is_woken;
}

/* It ends once the process has no writer of its own. */
static void *tend(void *unused) {
    struct timespec flush_time = next_flush();
    for (bool has_work = true; has_work;) {
        bool is_due = !doze(&flush_time);
        if (is_due)
            flush_time = next_flush();
        isti_lock_acquire(&list_lock);
        has_work = false;
        for (isti_trace_writer *w = writers; w; w = w->next)
            if (!is_inherited(w)) {
                has_work = true;
                isti_lock_acquire(&w->lock);
                catch_up(w, w->queue.issued);
                if (is_due && w->has_begun && w->encoder.end != w->buffer)
                    flush(w);
                isti_lock_release(&w->lock);
            }
        if (!has_work)
            tended_process = 0;
        isti_lock_release(&list_lock);
    }
    return unused;
}

static void set_up(void) {
    isti_lock_init(&list_lock, true);
    sem_init(&alarm_bell, 0, 0);
    atexit(flush_at_exit);
}

static void list(isti_trace_writer *w) {
    pthread_once(&set_up_once, set_up);
    isti_lock_acquire(&list_lock);
    if (tended_process != getpid() && isti_start_thread(tend))
        tended_process = getpid();
    w->is_tended = tended_process == getpid();
    w->next = writers;
    writers = w;
    writer_count++;
    isti_lock_release(&list_lock);
}

static void unlist(const isti_trace_writer *w) {
    isti_lock_acquire(&list_lock);
    isti_trace_writer **link = &writers;
    while (*link != w)
        link = &(*link)->next;
    *link = w->next;
    writer_count--;
    isti_lock_release(&list_lock);
}

/* A writer's life */

/* A new file gets the header at once, so that it is a trace even if nothing is ever recorded. */
static ist_status open_file(isti_trace_writer *w, const char *path) {
    const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
    w->file = open(path, flags | O_EXCL, NEW_FILE_MODE);
    if (w->file < 0) {
        w->file = open(path, flags, NEW_FILE_MODE);
        return w->file < 0 ? fail_to(w, "open") : IST_OK;
    }
    w->is_new = true;
    ist_status status = write_buffer(w);
    if (status != IST_OK) {
        close(w->file);
        unlink(path);
    }
    return status;
}

ist_status isti_trace_writer_open(const char *path, const ist_device *device, isti_trace_writer **out) {
    static _Atomic uint64_t latest_serial;
    isti_trace_writer *w = aligned_alloc(_Alignof(isti_trace_writer), sizeof *w);
    if (!w)
        return ist_fail(IST_OUT_OF_MEMORY, "no host memory for the %zu bytes of a trace", sizeof *w);
    memset(w, 0, offsetof(isti_trace_writer, queue.labels));
    w->serial = ++latest_serial;
    snprintf(w->name, sizeof w->name, "%s", path);
    w->device = device;
    w->is_eager = true;
    w->encoder.end = w->buffer;
    isti_trace_encode_header(&w->encoder);
    ist_status status = open_file(w, path);
    if (status != IST_OK) {
        free(w);
        return status;
    }
    isti_fork_guard_claim(&w->fork_guard);
    isti_lock_init(&w->lock, false); /* a child never takes it */
    list(w);
    *out = w;
    return IST_OK;
}

void isti_trace_writer_begin(isti_trace_writer *w) {
    if (enter(w))
        leave(w, true);
}

void isti_trace_writer_close(isti_trace_writer *w) {
    if (!w)
        return;
    unlist(w);
    if ((w->has_begun || w->is_new) && enter(w)) {
        isti_trace_encode_end(&w->encoder);
        if (!leave(w, true))
            tell_of_failure(w);
    }
    if (!isti_fork_guard_is_inherited(&w->fork_guard)) {
        flock(w->file, LOCK_UN); /* closing is not enough while a forked child lives */
        isti_lock_destroy(&w->lock);
    }
    close(w->file);
    free(w);
}

/* Recording */

/* Whether the writer has yet to hear of this thread, or of its label. The caller then tells it. */
static bool must_introduce(const isti_trace_writer *w, const isti_caller *caller) {
    introduction *made = &introductions[w->serial % REMEMBERED_WRITERS];
    if (made->serial == w->serial && made->label_changes == caller->label_changes)
        return false;
    *made = (introduction){w->serial, caller->label_changes};
    return true;
}

/* As enter, with the heap described. */
static bool enter_heap(isti_trace_heap *heap) {
    isti_trace_writer *w = heap->writer;
    if (!enter(w))
        return false;
    if (heap->number_plus_one == 0) {
        isti_trace_encode_heap(&w->encoder, w->heap_count, heap->space, heap->spec);
        heap->number_plus_one = ++w->heap_count;
    }
    return true;
}

uint64_t isti_trace_write_call(isti_trace_heap *heap, const isti_trace_call *call) {
    isti_trace_writer *w = heap->writer;
    const isti_caller *caller = isti_this_caller();
    if (is_inherited(w) || !become_busy())
        return 0;
    if (heap->number_plus_one == 0 && enter_heap(heap))
        isti_lock_release(&w->lock);
    isti_trace_entry entry = {isti_ticks(),
                              caller->number,
                              heap->number_plus_one - 1,
                              call->stream,
                              (uintptr_t)call->block,
                              call->bytes,
                              (uint8_t)call->kind,
                              call->alignment ? (uint8_t)__builtin_ctzll(call->alignment) : 0,
                              (uint8_t)call->status,
                              must_introduce(w, caller) ? isti_system_thread_id() : 0};
    uint64_t ticket = isti_trace_queue_issue(&w->queue);
    if (!isti_trace_queue_has_room(&w->queue, ticket)) {
        enter_after(w, ticket - ISTI_TRACE_QUEUE_SLOTS + 1);
        isti_lock_release(&w->lock);
    }
    isti_trace_queue_fill(&w->queue, ticket, entry, &caller->label);
    bool is_urgent = call->status != IST_OK || w->is_eager; /* a crash often follows a failure */
    bool wakes = ticket % CALLS_PER_WAKE == 0, is_sound = true;
    if (is_urgent || (wakes && w->failure.status != IST_OK)) {
        enter_after(w, ticket + 1);
        is_sound = leave(w, true);
    } else if (wakes) {
        sem_post(&alarm_bell);
    }
    is_busy = false;
    if (!is_sound)
        tell_of_failure(w);
    return entry.ticks;
}

void isti_trace_write_reserved(isti_trace_heap *heap, uint64_t bytes) {
    if (bytes == heap->reserved_bytes || !become_busy())
        return;
    if (enter_heap(heap)) {
        isti_trace_encode_reserved(&heap->writer->encoder, heap->number_plus_one - 1, bytes);
        heap->reserved_bytes = bytes;
        leave(heap->writer, false);
    }
    is_busy = false;
}

void isti_trace_write_clear(isti_trace_heap *heap) {
    if (heap->number_plus_one == 0 || !become_busy())
        return;
    if (enter_heap(heap)) {
        isti_trace_encode_clear(&heap->writer->encoder, heap->number_plus_one - 1);
        leave(heap->writer, false);
    }
    is_busy = false;
}

bool isti_traces_are_open(void) {
    return atomic_load_explicit(&writer_count, memory_order_acquire) != 0;
}

/* The misuse handler cannot be called under the lock of the list. */
void isti_traces_write_transfer(const isti_trace_transfer *transfer) {
    if (!become_busy())
        return;
    isti_lock_acquire(&list_lock);
    for (isti_trace_writer *w = writers; w; w = w->next)
        if ((w->device == transfer->stream->device || w->device == ist_device_cpu()) && enter(w)) {
            if (must_introduce(w, isti_this_caller()))
                isti_trace_encode_thread(&w->encoder);
            isti_trace_encode_transfer(&w->encoder, transfer);
            leave(w, false);
        }
    isti_lock_release(&list_lock);
    is_busy = false;
}

ist_status isti_trace_writer_flush(isti_trace_writer *w) {
    if (!become_busy())
        return IST_OK;
    bool is_sound = !enter(w) || leave(w, true);
    is_busy = false;
    if (is_sound)
        return IST_OK;
    tell_of_failure(w);
    return isti_failure_raise(&w->failure);
}

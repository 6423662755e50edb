#include "base/failure.h"
#include "memory/lock.h"
#include "memory/resource.h"

#include <stdio.h>

typedef struct listener {
    ist_misuse_handler *handler;
    void *context;
} listener;

static pthread_once_t set_up_once = PTHREAD_ONCE_INIT;
static isti_lock lock;
static listener current;

static void set_up(void) {
    isti_lock_init(&lock, true);
}

void ist_misuse_set_handler(ist_misuse_handler *handler, void *context) {
    pthread_once(&set_up_once, set_up);
    isti_lock_acquire(&lock);
    current = (listener){handler, context};
    isti_lock_release(&lock);
}

void isti_misuse_report(void) {
    pthread_once(&set_up_once, set_up);
    isti_lock_acquire(&lock);
    listener chosen = current;
    isti_lock_release(&lock);
    if (!chosen.handler)
        return;
    char message[ISTI_MESSAGE_BYTES]; /* the handler may make calls that overwrite the thread's */
    snprintf(message, sizeof message, "%s", ist_last_error());
    chosen.handler(chosen.context, message);
}

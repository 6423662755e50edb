#include "memory/instruments/caller.h"

#include "base/ascii.h"
#include "base/process.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local isti_caller caller;

const isti_caller *isti_this_caller(void) {
    static _Atomic uint64_t latest;
    if (caller.number == 0)
        caller.number = ++latest;
    return &caller;
}

uint32_t isti_system_thread_id(void) {
    static _Thread_local uint32_t id; /* a forked child inherits its parent's */
    if (id == 0 || atomic_load_explicit(&isti_process_has_changed, memory_order_relaxed))
        id = (uint32_t)syscall(SYS_gettid); /* glibc has the function only from 2.30 on */
    return id;
}

ist_label ist_label_set(const char *text) {
    ist_label previous = caller.label;
    if (!text)
        text = "";
    size_t length = isti_cut_length(text, IST_LABEL_MAX_BYTES);
    if (strncmp(previous.text, text, length) == 0 && previous.text[length] == '\0')
        return previous;
    caller.label = (ist_label){0};
    memcpy(caller.label.text, text, length);
    caller.label_changes++;
    return previous;
}

ist_label ist_label_suggest(const char *text) {
    return caller.label.text[0] ? caller.label : ist_label_set(text);
}

#include "memory/instruments/caller.h"

#include <string.h>

enum {
    MAX_CONTINUATION_BYTES = 3
};

static _Thread_local isti_caller caller;

const isti_caller *isti_this_caller(void) {
    static _Atomic uint64_t latest;
    if (caller.number == 0)
        caller.number = ++latest;
    return &caller;
}

static bool continues_a_character(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

ist_label ist_label_set(const char *text) {
    ist_label previous = caller.label;
    if (!text)
        text = "";
    size_t length = strnlen(text, IST_LABEL_MAX_BYTES);
    while (length > IST_LABEL_MAX_BYTES - MAX_CONTINUATION_BYTES && continues_a_character(text[length]))
        length--;
    caller.label = (ist_label){0};
    memcpy(caller.label.text, text, length);
    caller.label_changes += strcmp(caller.label.text, previous.text) != 0;
    return previous;
}

/* How a declaration lets device code measure its type, for IST_LAYOUT_KERNEL. Nothing here is for users.
 *
 * Each type T that a field may have gets a function isti_measure_T, which a compiler drops unless a kernel
 * calls it. It adds these words to the notes, where a name is a word for each byte and then a zero:
 *
 *     a type    its name, size, alignment and number of fields, and then each field
 *     a field   its name, offset and three lengths, and then its type */
#ifndef ISTHMUS_PRELUDE_MEASURE_H
#define ISTHMUS_PRELUDE_MEASURE_H

#include <isthmus/prelude/each.h>

#ifdef __OPENCL_C_VERSION__
#define ISTI_LITERAL __constant char *
#else
#define ISTI_LITERAL const char *
#endif

#ifdef ISTI_IN_DRIVER
#define ISTI_OFFSET_OF __builtin_offsetof
#else
#define ISTI_OFFSET_OF offsetof
#endif

/* The first word counts those that follow it, even past the room. */
typedef struct isti_layout_notes {
    IST_GLOBAL uint64_t *words;
    uint64_t room;
} isti_layout_notes;

IST_FN void isti_note_word(isti_layout_notes notes, uint64_t word) {
    uint64_t place = ++notes.words[0];
    if (place < notes.room)
        notes.words[place] = word;
}

IST_FN void isti_note_name(isti_layout_notes notes, ISTI_LITERAL name) {
#ifdef __OPENCL_C_VERSION__ /* PoCL's macros turn a field such as `length` into `_cl_length` */
    name += name[0] == '_' && name[1] == 'c' && name[2] == 'l' && name[3] == '_' ? 4 : 0;
#endif
    do
        isti_note_word(notes, (uint8_t)*name);
    while (*name++);
}

IST_COLD_VOID isti_note_type(isti_layout_notes notes, ISTI_LITERAL name, uint64_t bytes, uint64_t alignment,
                             uint64_t field_count) {
    isti_note_name(notes, name);
    isti_note_word(notes, bytes);
    isti_note_word(notes, alignment);
    isti_note_word(notes, field_count);
}

IST_COLD_VOID isti_note_field(isti_layout_notes notes, ISTI_LITERAL name, uint64_t offset, uint64_t first,
                              uint64_t second, uint64_t third) {
    isti_note_name(notes, name);
    isti_note_word(notes, offset);
    isti_note_word(notes, first);
    isti_note_word(notes, second);
    isti_note_word(notes, third);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
/* clang-format off */

#define ISTI_MEASURE(T) ISTI_JOIN(isti_measure_, T)

/* `name` is that of T's descriptor. */
#define ISTI_MEASURE_LEAF(T, name)                                                                           \
    IST_FN void ISTI_MEASURE(T)(isti_layout_notes isti_notes) {                                              \
        isti_note_type(isti_notes, name, sizeof(T), __alignof__(T), 0);                                      \
    }

/* The remaining arguments are the record's fields. */
#define ISTI_MEASURE_RECORD(T, ...)                                                                          \
    IST_FN void ISTI_MEASURE(T)(isti_layout_notes isti_notes) {                                              \
        isti_note_type(isti_notes, #T, sizeof(T), __alignof__(T),                                            \
                       0 ISTI_EACH_FIELD(ISTI_PLUS_FIELD, T, __VA_ARGS__));                                  \
        ISTI_EACH_FIELD(ISTI_MEASURE_FIELD, T, __VA_ARGS__)                                                  \
    }

#define ISTI_PLUS_FIELD(...) +1
#define ISTI_MEASURE_FIELD(owner, T, field, brackets, first, ...)                                            \
    isti_note_field(isti_notes, #field, ISTI_OFFSET_OF(owner, field), __VA_ARGS__);                          \
    ISTI_MEASURE(T)(isti_notes);

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

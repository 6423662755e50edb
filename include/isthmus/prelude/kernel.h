/* Kernels of independent items. */
#ifndef ISTHMUS_PRELUDE_KERNEL_H
#define ISTHMUS_PRELUDE_KERNEL_H

#include <isthmus/prelude/arguments.h>

/* Defines a kernel, whose body follows. `type` was declared by IST_ARGUMENTS. In the body, `arguments` is
 * the struct that was received, and `item` is a uint64_t below the launch's count. */
#define IST_KERNEL(name, type, arguments, item) ISTI_TARGET_KERNEL(, name, type, arguments, item)

/* The same, held to so few registers that half of a GPU's threads can run at once: 64 on NVIDIA's. What does
 * not fit goes to memory. It pays where a rare path would otherwise set the count. */
#define IST_LEAN_KERNEL(name, type, arguments, item)                                                         \
    ISTI_TARGET_KERNEL(ISTI_TARGET_LEAN, name, type, arguments, item)

/* Not for users: the same with a given number of registers, in blocks of at most 128 threads. */
#define ISTI_KERNEL_IN_REGISTERS(most, name, type, arguments, item)                                          \
    ISTI_TARGET_KERNEL(ISTI_TARGET_REGISTERS(most), name, type, arguments, item)

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is the name of a parameter */
#define ISTI_TARGET_KERNEL(attributes, name, type, arguments, item)                                          \
    IST_FN void isti_body_##name(ISTI_TARGET_ARGUMENTS(IST_RECEIVED(type), arguments), const uint64_t item); \
    ISTI_TARGET_ENTRY(attributes, name, type)                                                                \
    IST_FN void isti_body_##name(ISTI_TARGET_ARGUMENTS(IST_RECEIVED(type), arguments), const uint64_t item)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

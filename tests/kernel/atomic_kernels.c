/* Uses every atomic operation, so that check-kernels compiles each for every target. */
#include "atomic_kernels.h"

#define APPLY(code, name, member)                                                                            \
    if (arguments.operation == (code))                                                                       \
    mine->found.member = ist_atomic_##name##_##member(&cell->member, mine->value.member)

#define APPLY_TO_ANY(member)                                                                                 \
    if (arguments.operation == LOAD)                                                                         \
        mine->found.member = ist_atomic_load_##member(&cell->member);                                        \
    if (arguments.operation == STORE)                                                                        \
        ist_atomic_store_##member(&cell->member, mine->value.member);                                        \
    APPLY(ADD, add, member);                                                                                 \
    APPLY(MIN, min, member);                                                                                 \
    APPLY(MAX, max, member);                                                                                 \
    APPLY(EXCHANGE, exchange, member)

#define APPLY_TO_INTEGER(member)                                                                             \
    APPLY_TO_ANY(member);                                                                                    \
    if (arguments.operation == COMPARE_EXCHANGE)                                                             \
    mine->found.member =                                                                                     \
        ist_atomic_compare_exchange_##member(&cell->member, mine->expected.member, mine->value.member)

#define APPLY_TO_UNSIGNED(member)                                                                            \
    APPLY_TO_INTEGER(member);                                                                                \
    APPLY(AND, and, member);                                                                                 \
    APPLY(OR, or, member);                                                                                   \
    APPLY(XOR, xor, member)

IST_KERNEL(apply, atomic_arguments, arguments, item) {
    IST_GLOBAL word *cell = &arguments.cells[item % arguments.cell_count];
    IST_GLOBAL attempt *mine = &arguments.attempts[item];
    if (arguments.kind == U32) {
        APPLY_TO_UNSIGNED(u32);
    } else if (arguments.kind == U64) {
        APPLY_TO_UNSIGNED(u64);
    } else if (arguments.kind == I32) {
        APPLY_TO_INTEGER(i32);
    } else if (arguments.kind == I64) {
        APPLY_TO_INTEGER(i64);
    } else if (arguments.kind == F32) {
        APPLY_TO_ANY(f32);
    } else {
        APPLY_TO_ANY(f64);
    }
}

/* What docs/prelude.md promises of <stdint.h> and <stddef.h>. The host's C library passes these too. */
#ifndef TESTS_KERNEL_STANDARD_NAMES_H
#define TESTS_KERNEL_STANDARD_NAMES_H

#include <isthmus/prelude.h>

/* NOLINTBEGIN(bugprone-sizeof-expression): the widths of constants are under test */

/* A constant has the width of its type after promotion. */
#define HAS_WIDTH_OF(T, constant) (sizeof(constant) == sizeof(+(T)0))

#define CHECK_INTEGERS(Signed, Unsigned, bytes, least, most, most_unsigned)                                  \
    ISTI_ASSERT(sizeof(Signed) + sizeof(Unsigned) == (size_t)2 * (bytes), #Signed);                          \
    ISTI_ASSERT((Unsigned)-1 == (most_unsigned), #Unsigned);                                                 \
    ISTI_ASSERT((Signed)((most_unsigned) / 2) == (most), #Signed);                                           \
    ISTI_ASSERT((least) + (most) == (Signed)-1, #Signed);                                                    \
    ISTI_ASSERT((least) < 0, #Signed);                                                                       \
    ISTI_ASSERT(HAS_WIDTH_OF(Signed, (least) + (most)), #Signed);                                            \
    ISTI_ASSERT(HAS_WIDTH_OF(Unsigned, most_unsigned), #Unsigned)

CHECK_INTEGERS(int8_t, uint8_t, 1, INT8_MIN, INT8_MAX, UINT8_MAX);
CHECK_INTEGERS(int16_t, uint16_t, 2, INT16_MIN, INT16_MAX, UINT16_MAX);
CHECK_INTEGERS(int32_t, uint32_t, 4, INT32_MIN, INT32_MAX, UINT32_MAX);
CHECK_INTEGERS(int64_t, uint64_t, 8, INT64_MIN, INT64_MAX, UINT64_MAX);
CHECK_INTEGERS(intptr_t, uintptr_t, sizeof(IST_GLOBAL char *), INTPTR_MIN, INTPTR_MAX, UINTPTR_MAX);
CHECK_INTEGERS(ptrdiff_t, size_t, sizeof(sizeof(char)), PTRDIFF_MIN, PTRDIFF_MAX, SIZE_MAX);

ISTI_ASSERT(INT8_C(1) + UINT8_C(2) + INT16_C(3) + UINT16_C(4) - 11 == -1, "narrow constants are ints");
ISTI_ASSERT(HAS_WIDTH_OF(int32_t, INT32_C(0)), "INT32_C");
ISTI_ASSERT(INT64_C(1) << 40 > INT32_MAX, "INT64_C");
ISTI_ASSERT(UINT32_C(0) - 1 == UINT32_MAX, "UINT32_C");
ISTI_ASSERT(UINT64_C(0) - 1 == UINT64_MAX, "UINT64_C");

/* NOLINTEND(bugprone-sizeof-expression) */

#if SIZE_MAX < UINT32_MAX || INT64_MIN >= 0
#error "the preprocessor must be able to read the limits"
#endif

typedef struct standard_pair {
    uint8_t first;
    uint32_t second;
} standard_pair;
ISTI_ASSERT(offsetof(standard_pair, second) == 4, "offsetof");

IST_FN bool is_null(IST_GLOBAL const standard_pair *pair) {
    return pair == NULL;
}

#endif

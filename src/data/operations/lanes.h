/* How kernels move numbers of any type between memory and arrays of one type.
 *
 * A kernel's item takes a run of entries, its lanes. It loads them as doubles or as wide integers, works on
 * those and stores them, and each step chooses its case once for the run. On the CPU a run is long, so that
 * each step is a tight loop. On a GPU it lies in registers. */
#ifndef ISTI_DATA_OPERATIONS_LANES_H
#define ISTI_DATA_OPERATIONS_LANES_H

#include "data/operations/wide.h"

/* `emu` has a GPU's runs. */
#define ISTI_GPU_LANES 4
#define ISTI_CPU_LANES 1024

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

/* ISTI_EACH_LANE runs the next statement for each `k` below `count`. ISTI_ON_RUN begins a step, which a GPU
 * must inline and the host need compile only once. */
#ifdef ISTI_ON_GPU
#define ISTI_MOST_LANES ISTI_GPU_LANES
#define ISTI_UNROLLED _Pragma("unroll")
#define ISTI_EACH_LANE(k, count) ISTI_UNROLLED for (int64_t k = 0; k < ISTI_GPU_LANES; k++) if (k < (count))
#define ISTI_ON_RUN IST_FN void
#else
#define ISTI_MOST_LANES ISTI_CPU_LANES
#define ISTI_UNROLLED
#define ISTI_EACH_LANE(k, count) for (int64_t k = 0; k < (count); k++)
#define ISTI_ON_RUN IST_COLD_VOID
#endif

/* The types of ist_scalar, which kernels cannot include, and two more. */
enum {
    ISTI_INT8 = 1,
    ISTI_UINT8,
    ISTI_INT16,
    ISTI_UINT16,
    ISTI_INT32,
    ISTI_UINT32,
    ISTI_INT64,
    ISTI_UINT64,
    ISTI_FLOAT32,
    ISTI_FLOAT64,
    ISTI_BOOL,
    ISTI_WIDE
};

/* The integers that a double holds: each one's code, type and range. */
#define ISTI_NARROW_INTEGERS(X)                                                                              \
    X(ISTI_INT8, int8_t, INT8_MIN, INT8_MAX)                                                                 \
    X(ISTI_UINT8, uint8_t, 0, UINT8_MAX)                                                                     \
    X(ISTI_INT16, int16_t, INT16_MIN, INT16_MAX)                                                             \
    X(ISTI_UINT16, uint16_t, 0, UINT16_MAX)                                                                  \
    X(ISTI_INT32, int32_t, INT32_MIN, INT32_MAX)                                                             \
    X(ISTI_UINT32, uint32_t, 0, UINT32_MAX)

/* Entries in memory. The steps count numbers, not bytes. */
typedef struct isti_numbers {
    IST_GLOBAL char *data;
    int64_t step;           /* to the next entry */
    int64_t component_step; /* to the next component of the same entry */
    uint32_t type, bytes;   /* of a number */
} isti_numbers;

/* Lane k, as an lvalue. */
#define ISTI_LANE(T, numbers, k) (((IST_GLOBAL T *)(numbers).data)[(k) * (numbers).step])

IST_FN bool isti_is_float(uint32_t type) {
    return type == ISTI_FLOAT32 || type == ISTI_FLOAT64;
}

IST_FN bool isti_is_past_double(uint32_t type) {
    return type == ISTI_INT64 || type == ISTI_UINT64 || type == ISTI_WIDE;
}

IST_FN isti_numbers isti_numbers_skip(isti_numbers numbers, int64_t count) {
    numbers.data += count * (int64_t)numbers.bytes;
    return numbers;
}

IST_FN isti_numbers isti_numbers_at(isti_numbers numbers, uint64_t entry, uint64_t component) {
    return isti_numbers_skip(numbers,
                             (int64_t)entry * numbers.step + (int64_t)component * numbers.component_step);
}

/* The lanes of the run that begins at `first`, of `count` in all. */
IST_FN int32_t isti_lanes_from(uint64_t first, uint64_t count, uint32_t lanes) {
    return first >= count ? 0 : (int32_t)(count - first < lanes ? count - first : lanes);
}

/* Doubles */

/* NaN if either is, and -0 of two zeros: the two choices differ only then, and their bits together give it.
 */
IST_FN double isti_minimum(double a, double b) {
    return ist_double_from_bits(ist_double_bits(a < b ? a : b) | ist_double_bits(b < a ? b : a));
}

IST_FN double isti_maximum(double a, double b) {
    return -isti_minimum(-a, -b);
}

/* Devices make different NaNs, so all are stored as one. */
IST_FN double isti_to_float64(double x) {
    return ist_is_nan(x) ? ist_double_from_bits(UINT64_C(0x7ff8000000000000)) : x;
}

IST_FN float isti_to_float32(double x) {
    float rounded = (float)x;
    return ist_is_nanf(rounded) ? ist_float_from_bits(0x7fc00000u) : rounded;
}

/* The nearest whole number in a range of at most 32 bits. A sum with the shift keeps no fraction. */
IST_FN double isti_round_within(double x, double least, double most) {
    const double shift = 0x1.8p52;
    return ist_min(ist_max(ist_is_nan(x) ? 0 : x, least), most) + shift - shift;
}

#define ISTI_LOAD_REALS(code, T, ...)                                                                        \
    case code:                                                                                               \
        ISTI_EACH_LANE (k, count)                                                                            \
            reals[k] = (double)ISTI_LANE(T, from, k);                                                        \
        break;

ISTI_ON_RUN isti_load_reals(isti_numbers from, int32_t count, double *reals) {
    switch (from.type == ISTI_BOOL ? (uint32_t)ISTI_UINT8 : from.type) {
        ISTI_NARROW_INTEGERS(ISTI_LOAD_REALS)
        ISTI_LOAD_REALS(ISTI_INT64, int64_t, )
        ISTI_LOAD_REALS(ISTI_UINT64, uint64_t, )
        ISTI_LOAD_REALS(ISTI_FLOAT32, float, )
    default:
        ISTI_EACH_LANE (k, count)
            reals[k] = ISTI_LANE(double, from, k);
    }
}

#define ISTI_STORE_REALS(code, T, least, most)                                                               \
    case code:                                                                                               \
        ISTI_EACH_LANE (k, count)                                                                            \
            ISTI_LANE(T, to, k) = (T)isti_round_within(reals[k], least, most);                               \
        break;

ISTI_ON_RUN isti_store_reals(const double *reals, int32_t count, isti_numbers to) {
    int64_t least = to.type == ISTI_INT64 ? INT64_MIN : 0;
    uint64_t most = to.type == ISTI_INT64 ? (uint64_t)INT64_MAX : UINT64_MAX;
    switch (to.type) {
        ISTI_NARROW_INTEGERS(ISTI_STORE_REALS)
    case ISTI_FLOAT32:
        ISTI_EACH_LANE (k, count)
            ISTI_LANE(float, to, k) = isti_to_float32(reals[k]);
        break;
    case ISTI_FLOAT64:
        ISTI_EACH_LANE (k, count)
            ISTI_LANE(double, to, k) = isti_to_float64(reals[k]);
        break;
    case ISTI_BOOL:
        ISTI_EACH_LANE (k, count)
            ISTI_LANE(uint8_t, to, k) = reals[k] != 0;
        break;
    default:
        ISTI_EACH_LANE (k, count)
            ISTI_LANE(uint64_t, to, k) = isti_wide_narrow(isti_wide_of_real(reals[k]), least, most);
    }
}

/* Wide integers. They are loaded only from integers. */

#define ISTI_LOAD_WIDES(code, T, ...)                                                                        \
    case code:                                                                                               \
        ISTI_EACH_LANE (k, count)                                                                            \
            wides[k] = isti_wide_of_signed(ISTI_LANE(T, from, k));                                           \
        break;

ISTI_ON_RUN isti_load_wides(isti_numbers from, int32_t count, isti_wide *wides) {
    switch (from.type == ISTI_BOOL ? (uint32_t)ISTI_UINT8 : from.type) {
        ISTI_NARROW_INTEGERS(ISTI_LOAD_WIDES)
        ISTI_LOAD_WIDES(ISTI_INT64, int64_t, )
    case ISTI_UINT64:
        ISTI_EACH_LANE (k, count)
            wides[k] = isti_wide_of(0, ISTI_LANE(uint64_t, from, k));
        break;
    default:
        ISTI_EACH_LANE (k, count)
            wides[k] = ISTI_LANE(isti_wide, from, k);
    }
}

/* A double that is not exact lies far outside the range of any narrow integer. */
ISTI_ON_RUN isti_store_wides(const isti_wide *wides, int32_t count, isti_numbers to) {
    if (to.type == ISTI_WIDE) {
        ISTI_EACH_LANE (k, count)
            ISTI_LANE(isti_wide, to, k) = wides[k];
    } else if (to.type == ISTI_INT64) {
        ISTI_EACH_LANE (k, count)
            ISTI_LANE(uint64_t, to, k) = isti_wide_narrow(wides[k], INT64_MIN, INT64_MAX);
    } else if (to.type == ISTI_UINT64) {
        ISTI_EACH_LANE (k, count)
            ISTI_LANE(uint64_t, to, k) = isti_wide_narrow(wides[k], 0, UINT64_MAX);
    } else {
        double reals[ISTI_MOST_LANES];
        ISTI_EACH_LANE (k, count)
            reals[k] = isti_wide_to_real(wides[k], to.type == ISTI_FLOAT32);
        isti_store_reals(reals, count, to);
    }
}

/* NOLINTEND(bugprone-macro-parentheses) */

/* Quads: a GPU's whole run of adjacent floats moves 16 bytes at a time, in one quad or two. */

IST_FN bool isti_lies_in_quads(isti_numbers numbers) {
    return isti_is_float(numbers.type) && numbers.step == 1 && (uint64_t)numbers.data % sizeof(ist_quad) == 0;
}

IST_FN void isti_unpack_float32(ist_quad quad, double *reals) {
    reals[0] = ist_float_from_bits(quad.x);
    reals[1] = ist_float_from_bits(quad.y);
    reals[2] = ist_float_from_bits(quad.z);
    reals[3] = ist_float_from_bits(quad.w);
}

IST_FN void isti_unpack_float64(ist_quad first, ist_quad second, double *reals) {
    reals[0] = ist_double_from_bits((uint64_t)first.y << 32 | first.x);
    reals[1] = ist_double_from_bits((uint64_t)first.w << 32 | first.z);
    reals[2] = ist_double_from_bits((uint64_t)second.y << 32 | second.x);
    reals[3] = ist_double_from_bits((uint64_t)second.w << 32 | second.z);
}

IST_FN ist_quad isti_pack_float32(const double *reals) {
    ist_quad quad = {ist_float_bits(isti_to_float32(reals[0])), ist_float_bits(isti_to_float32(reals[1])),
                     ist_float_bits(isti_to_float32(reals[2])), ist_float_bits(isti_to_float32(reals[3]))};
    return quad;
}

IST_FN ist_quad isti_pack_float64(double first, double second) {
    uint64_t a = ist_double_bits(isti_to_float64(first)), b = ist_double_bits(isti_to_float64(second));
    ist_quad quad = {(uint32_t)a, (uint32_t)(a >> 32), (uint32_t)b, (uint32_t)(b >> 32)};
    return quad;
}

#endif

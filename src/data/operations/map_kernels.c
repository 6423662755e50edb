#include "data/operations/map_kernels.h"

/* An item's own entries. */
typedef struct run {
    isti_numbers a, b, out;
    int32_t count;
} run;

IST_FN run run_of(isti_map map, uint64_t item) {
    uint64_t index = map.components == 1 ? item : item / map.components;
    uint64_t first = index * map.lanes, component = item - index * map.components;
    run r = {isti_numbers_at(map.a, first, component), isti_numbers_at(map.b, first, component),
             isti_numbers_at(map.out, first, component), isti_lanes_from(first, map.count, map.lanes)};
    return r;
}

IST_FN bool is_within(double x, double low, double high) {
    return (int)(x >= low) & (int)(x <= high);
}

/* The results replace `a`. */
ISTI_ON_RUN apply_to_reals(isti_formula f, int32_t count, double *a, const double *b) {
    switch (f.operation) {
    case ISTI_FILL:
        ISTI_EACH_LANE (k, count)
            a[k] = f.value;
        break;
    case ISTI_SCALE:
        ISTI_EACH_LANE (k, count)
            a[k] = f.a_weight * a[k] + f.value;
        break;
    case ISTI_THRESHOLD:
        ISTI_EACH_LANE (k, count)
            a[k] = is_within(a[k], f.low, f.high) ? a[k] : f.value;
        break;
    case ISTI_IN_RANGE:
        ISTI_EACH_LANE (k, count)
            a[k] = is_within(a[k], f.low, f.high) ? 1.0 : 0.0;
        break;
    case ISTI_CLAMP:
        ISTI_EACH_LANE (k, count)
            a[k] = isti_minimum(isti_maximum(a[k], f.low), f.high);
        break;
    case ISTI_ADD_WEIGHTED:
        ISTI_EACH_LANE (k, count)
            a[k] = f.a_weight * a[k] + f.b_weight * b[k];
        break;
    case ISTI_MULTIPLY:
        ISTI_EACH_LANE (k, count)
            a[k] *= b[k];
        break;
    case ISTI_DIVIDE:
        ISTI_EACH_LANE (k, count)
            a[k] /= b[k];
        break;
    case ISTI_DIVIDE_OR_ZERO:
        ISTI_EACH_LANE (k, count)
            a[k] = b[k] == 0 ? 0 : a[k] / b[k];
        break;
    case ISTI_MINIMUM:
        ISTI_EACH_LANE (k, count)
            a[k] = isti_minimum(a[k], b[k]);
        break;
    case ISTI_MAXIMUM:
        ISTI_EACH_LANE (k, count)
            a[k] = isti_maximum(a[k], b[k]);
        break;
    case ISTI_MASK:
        ISTI_EACH_LANE (k, count)
            a[k] = b[k] != 0 ? a[k] : f.value;
        break;
    default:
        break;
    }
}

IST_KERNEL(map_reals, isti_map, map, item) {
    run r = run_of(map, item);
    double a[ISTI_MOST_LANES], b[ISTI_MOST_LANES];
    if (map.formula.operation != ISTI_FILL)
        isti_load_reals(r.a, r.count, a);
    if (map.formula.operation >= ISTI_ADD_WEIGHTED)
        isti_load_reals(r.b, r.count, b);
    apply_to_reals(map.formula, r.count, a, b);
    isti_store_reals(a, r.count, r.out);
}

/* The same for whole runs of a GPU, where all of the numbers are floats of one type and lie in quads. */
IST_FN void map_quads(isti_map map, uint64_t item, bool is_float64) {
    uint64_t first = is_float64 ? 2 * item : item, last = is_float64 ? first + 1 : first;
    IST_GLOBAL const ist_quad *from_a = (IST_GLOBAL const ist_quad *)map.a.data;
    IST_GLOBAL const ist_quad *from_b = (IST_GLOBAL const ist_quad *)map.b.data;
    IST_GLOBAL ist_quad *to = (IST_GLOBAL ist_quad *)map.out.data;
    ist_quad a_first = {0, 0, 0, 0}, a_last = a_first, b_first = a_first, b_last = a_first;
    if (map.formula.operation != ISTI_FILL) {
        a_first = from_a[first];
        a_last = from_a[last];
    }
    if (map.formula.operation >= ISTI_ADD_WEIGHTED) {
        b_first = from_b[first];
        b_last = from_b[last];
    }
    double a[ISTI_GPU_LANES], b[ISTI_GPU_LANES];
    if (is_float64) {
        isti_unpack_float64(a_first, a_last, a);
        isti_unpack_float64(b_first, b_last, b);
        apply_to_reals(map.formula, ISTI_GPU_LANES, a, b);
        to[first] = isti_pack_float64(a[0], a[1]);
        to[last] = isti_pack_float64(a[2], a[3]);
    } else {
        isti_unpack_float32(a_first, a);
        isti_unpack_float32(b_first, b);
        apply_to_reals(map.formula, ISTI_GPU_LANES, a, b);
        to[first] = isti_pack_float32(a);
    }
}

IST_KERNEL(map_float32_quads, isti_map, map, item) {
    map_quads(map, item, false);
}

IST_KERNEL(map_float64_quads, isti_map, map, item) {
    map_quads(map, item, true);
}

/* `low` and `high` are the first and the last integer in the range. */
IST_FN bool is_within_wides(isti_wide x, isti_wide low, isti_wide high) {
    return !isti_wide_is_below(x, low) && !isti_wide_is_below(high, x);
}

ISTI_ON_RUN apply_range_to_wides(isti_formula f, int32_t count, isti_wide *a) {
    bool clamps = f.operation == ISTI_CLAMP;
    isti_wide low = isti_wide_of_real(clamps ? f.low : ist_ceil(f.low));
    isti_wide high = isti_wide_of_real(clamps ? f.high : ist_floor(f.high));
    if (clamps) {
        ISTI_EACH_LANE (k, count)
            a[k] = isti_wide_minimum(isti_wide_maximum(a[k], low), high);
    } else if (f.operation == ISTI_THRESHOLD) {
        ISTI_EACH_LANE (k, count)
            a[k] = isti_wide_choose(is_within_wides(a[k], low, high), a[k], f.whole);
    } else {
        ISTI_EACH_LANE (k, count)
            a[k] = isti_wide_of(0, is_within_wides(a[k], low, high));
    }
}

ISTI_ON_RUN apply_to_wides(isti_formula f, int32_t count, isti_wide *a, const isti_wide *b) {
    isti_wide a_weight = isti_wide_of_real(f.a_weight), b_weight = isti_wide_of_real(f.b_weight);
    switch (f.operation) {
    case ISTI_FILL:
        ISTI_EACH_LANE (k, count)
            a[k] = f.whole;
        break;
    case ISTI_SCALE:
        ISTI_EACH_LANE (k, count)
            a[k] = isti_wide_add(isti_wide_multiply(a_weight, a[k]), f.whole);
        break;
    case ISTI_THRESHOLD:
    case ISTI_IN_RANGE:
    case ISTI_CLAMP:
        apply_range_to_wides(f, count, a);
        break;
    case ISTI_ADD_WEIGHTED:
        ISTI_EACH_LANE (k, count)
            a[k] = isti_wide_add(isti_wide_multiply(a_weight, a[k]), isti_wide_multiply(b_weight, b[k]));
        break;
    case ISTI_MULTIPLY:
        ISTI_EACH_LANE (k, count)
            a[k] = isti_wide_multiply(a[k], b[k]);
        break;
    case ISTI_DIVIDE:
    case ISTI_DIVIDE_OR_ZERO:
        ISTI_EACH_LANE (k, count) {
            bool gives_zero = f.operation == ISTI_DIVIDE_OR_ZERO && isti_wide_is_zero(b[k]);
            a[k] = isti_wide_choose(gives_zero, b[k], isti_wide_divide(a[k], b[k]));
        }
        break;
    case ISTI_MINIMUM:
        ISTI_EACH_LANE (k, count)
            a[k] = isti_wide_minimum(a[k], b[k]);
        break;
    case ISTI_MAXIMUM:
        ISTI_EACH_LANE (k, count)
            a[k] = isti_wide_maximum(a[k], b[k]);
        break;
    default:
        break;
    }
}

IST_KERNEL(map_wides, isti_map, map, item) {
    run r = run_of(map, item);
    isti_wide a[ISTI_MOST_LANES], b[ISTI_MOST_LANES];
    if (map.formula.operation != ISTI_FILL)
        isti_load_wides(r.a, r.count, a);
    if (map.formula.operation == ISTI_MASK) { /* whose mask may hold floats */
        double mask[ISTI_MOST_LANES];
        isti_load_reals(r.b, r.count, mask);
        ISTI_EACH_LANE (k, r.count)
            a[k] = isti_wide_choose(mask[k] != 0, a[k], map.formula.whole);
    } else {
        if (map.formula.operation >= ISTI_ADD_WEIGHTED)
            isti_load_wides(r.b, r.count, b);
        apply_to_wides(map.formula, r.count, a, b);
    }
    isti_store_wides(a, r.count, r.out);
}

/* Copies between numbers of one size, whatever their types. */
IST_KERNEL(map_bits, isti_map, map, item) {
    run r = run_of(map, item);
    if (r.a.bytes == 8) {
        ISTI_EACH_LANE (k, r.count)
            ISTI_LANE(uint64_t, r.out, k) = ISTI_LANE(uint64_t, r.a, k);
    } else if (r.a.bytes == 4) {
        ISTI_EACH_LANE (k, r.count)
            ISTI_LANE(uint32_t, r.out, k) = ISTI_LANE(uint32_t, r.a, k);
    } else if (r.a.bytes == 2) {
        ISTI_EACH_LANE (k, r.count)
            ISTI_LANE(uint16_t, r.out, k) = ISTI_LANE(uint16_t, r.a, k);
    } else {
        ISTI_EACH_LANE (k, r.count)
            ISTI_LANE(uint8_t, r.out, k) = ISTI_LANE(uint8_t, r.a, k);
    }
}

/* A power of two that brings an entry to where no square that matters overflows or underflows. */
IST_FN double scale_for(double largest) {
    return largest > 0x1p400 ? 0x1p-600 : largest < 0x1p-400 ? 0x1p600 : 1;
}

IST_KERNEL(map_magnitudes, isti_map, map, item) {
    uint64_t first = item * map.lanes;
    int32_t count = isti_lanes_from(first, map.count, map.lanes);
    double x[ISTI_MOST_LANES], scales[ISTI_MOST_LANES], sums[ISTI_MOST_LANES];
    ISTI_EACH_LANE (k, count)
        scales[k] = sums[k] = 0;
    bool needs_scales = map.a.type == ISTI_FLOAT64;
    for (uint64_t component = 0; needs_scales && component < map.components; component++) {
        isti_numbers from = isti_numbers_at(map.a, first, component);
        ISTI_EACH_LANE (k, count)
            scales[k] = ist_max(ist_abs(ISTI_LANE(double, from, k)), scales[k]);
    }
    ISTI_EACH_LANE (k, count)
        scales[k] = needs_scales ? scale_for(scales[k]) : 1;
    for (uint64_t component = 0; component < map.components; component++) {
        isti_load_reals(isti_numbers_at(map.a, first, component), count, x);
        ISTI_EACH_LANE (k, count)
            sums[k] += (x[k] * scales[k]) * (x[k] * scales[k]);
    }
    ISTI_EACH_LANE (k, count)
        sums[k] = ist_sqrt(sums[k]) / scales[k];
    isti_store_reals(sums, count, isti_numbers_at(map.out, first, 0));
}

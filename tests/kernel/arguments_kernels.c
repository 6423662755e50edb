#include "kernel/arguments_kernels.h"

IST_KERNEL(mix, mix_arguments, a, i) {
    int64_t sum = (int64_t)ist_item(a.terms[0], i) * (int64_t)a.weights.radius +
                  ist_item(ist_subspan(a.terms[1], 1, a.terms[1].count - 1), i);
    a.sums[i] = a.sign * sum + ist_element(a.offsets, i % 3) + (a.adds_count ? (int64_t)a.terms[1].count : 0);
}

IST_KERNEL(load, load_arguments, a, i) {
    ist_item(a.new_colors, i) = ist_load_item(a.colors, i);
    ist_item(a.new_shorts, i) = ist_load_item(a.shorts, i);
    ist_item(a.new_nodes, i) = ist_load_item(a.nodes, i);
    ist_item(a.new_materials, i) = ist_load_item(a.materials, i);
    ist_item(a.new_balls, i) = ist_load_item(a.balls, i);
}

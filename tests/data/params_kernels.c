#include "data/params_kernels.h"

IST_FN double first_mass(matter_view m, element_id e) {
    return ist_at(m.elements, e).mass;
}

IST_FN double area_of(curve_view c, knot_id k) {
    return c.scale * ist_load(c.x, k) * ist_load(c.y, k);
}

IST_KERNEL(weigh, weigh_arguments, a, i) {
    double sum = area_of(a.matter.gain, ist_id_cast(knot_id, 0));
    IST_FOR_EACH (part_id, p, ist_at(a.matter.materials, ist_id_cast(material_id, i)).parts) {
        part each = ist_load(a.matter.parts, p);
        sum += each.fraction * first_mass(a.matter, each.of) + ist_at(a.matter.charges, each.of);
    }
    ist_item(a.weights, i) = a.matter.sign * sum + ist_at(a.matter.materials, a.matter.world).density;
}

IST_KERNEL(sample, sample_arguments, a, i) {
    ist_item(a.samples, i) = area_of(a.curve, ist_id_cast(knot_id, i)) + ist_item(a.charges, i);
}

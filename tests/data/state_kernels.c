#include "data/state_kernels.h"

IST_FN void share_out(traveller t, part_range parts) {
    IST_SPAN(float) shares = ist_slot_row(t, shares);
    IST_FOR_EACH (part_id, p, parts) {
        part each = ist_load(t.params.parts, p);
        ist_item(shares, each.of.index) += each.fraction * (float)ist_slot(t, energy);
        ist_slot(t, last) = each;
    }
}

IST_FN void slow_down(traveller t) {
    ist_slot(t, energy) -= t.params.sign * ist_at(t.params.materials, ist_slot(t, inside)).density;
    ist_slot(t, steps)[t.slot.index % 2][t.slot.index % 3]++;
}

IST_KERNEL(step_tracks, step_arguments, a, i) {
    traveller t = traveller_make(a.matter, a.tracks, ist_id_cast(track_id, i));
    if (ist_is_null(ist_slot(t, inside)))
        return;
    slow_down(t);
    share_out(t, ist_at(t.params.materials, ist_slot(t, inside)).parts);
}

IST_KERNEL(negate, negate_arguments, a, i) {
    ist_item(a.values, i) = -ist_item(a.values, i);
}

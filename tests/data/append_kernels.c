#include "append_kernels.h"

IST_FN piece make_piece(uint64_t maker, uint64_t place) {
    piece made = {(uint32_t)maker, (uint32_t)place};
    return made;
}

IST_KERNEL(follow_orders, append_arguments, a, i) {
    order wanted = ist_item(a.orders, i);
    if (wanted.is_single) {
        ist_item(a.granted, i) = ist_append(ist_element(a.targets, wanted.target), make_piece(i, 0));
        return;
    }
    IST_SPAN(piece) run = ist_append_run(ist_element(a.targets, wanted.target), wanted.length);
    for (uint64_t k = 0; k < run.count; k++)
        ist_item(run, k) = make_piece(i, k);
    ist_item(a.granted, i) = run.count == wanted.length;
}

/* Lanes leave the loop at different times. */
IST_KERNEL(count_down, select_arguments, a, i) {
    for (uint32_t left = (uint32_t)i & a.mask; left > 0; left--)
        ist_append(a.to, left);
}

IST_KERNEL(keep_matching, select_arguments, a, i) {
    IST_SPAN(uint32_t) values = ist_appended(a.from);
    if (i < values.count && (ist_item(values, i) & a.mask))
        ist_append(a.to, ist_item(values, i));
}

IST_KERNEL(take_runs, take_arguments, a, i) {
    piece_range taken = ist_take(a.stack, ist_item(a.orders, i).length);
    IST_FOR_EACH (piece_id, id, taken) {
        ist_at(a.stack, id) = make_piece(i, (uint64_t)(id.index - taken.begin.index));
    }
    ist_item(a.ranges, i) = taken;
}

IST_KERNEL(check_runs, take_arguments, a, i) {
    piece_range kept = ist_item(a.ranges, i);
    if (ist_is_null(kept.begin))
        return;
    IST_SPAN(piece) run = ist_slice(a.stack, kept);
    uint32_t faults =
        run.count != ist_item(a.orders, i).length || kept.end.index > ist_taken(a.stack).end.index;
    for (uint64_t k = 0; k < run.count; k++)
        faults += ist_item(run, k).maker != i || ist_item(run, k).place != k;
    ist_atomic_add_u32(a.faults.data, faults);
}

/* The last three decimal digits, in the order of writing. */
IST_KERNEL(spell, digits_arguments, a, i) {
    digits backwards = digits_empty(), forwards = digits_empty();
    for (uint64_t rest = i; rest && digits_push(&backwards, (uint8_t)(rest % 10));)
        rest /= 10;
    while (backwards.count)
        digits_push(&forwards, digits_pop(&backwards));
    ist_item(a.out, i) = forwards;
}

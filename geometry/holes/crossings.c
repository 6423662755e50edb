/* A contact at a joint belongs to two chords, and is to be given once. Its t is 0 or 1, but so may be that of
 * a contact just beside the joint. Chords with such a t are therefore asked again with open ends, and the
 * contacts that then go missing are exactly those at the ends. */
#include "base/checked.h"
#include "holes/batch.h"

#include <stdlib.h>

/* Contacts of one chord, nearest first. */
typedef struct contacts {
    const ist_contact *list;
    size_t count;
} contacts;

/* Those at one end are in the order of their surfaces. */
typedef struct chord_contacts {
    contacts at_start, between, at_end;
} chord_contacts;

typedef struct answers {
    ist_jagged *closed;
    ist_jagged *open; /* of the chords that may have contacts at their ends */
    size_t next_open;
} answers;

static contacts row_of(const ist_jagged *jagged, size_t row) {
    const int64_t *offsets = ist_jagged_offsets(jagged) + row;
    size_t count = (size_t)(offsets[1] - offsets[0]);
    return (contacts){count ? (const ist_contact *)ist_jagged_data(jagged) + offsets[0] : NULL, count};
}

static bool may_touch_ends(contacts row) {
    return row.count > 0 && (row.list[0].t == 0 || row.list[row.count - 1].t == 1);
}

static ist_status ask_with_open_ends(const isti_hole_batch *batch, answers *found) {
    isti_chords doubtful = {0};
    for (size_t i = 0; i < batch->chords.count; i++)
        doubtful.capacity += may_touch_ends(row_of(found->closed, i));
    if (doubtful.capacity == 0)
        return IST_OK;
    doubtful.list = isti_new(doubtful.capacity, sizeof *doubtful.list, "chords");
    if (!doubtful.list)
        return IST_OUT_OF_MEMORY;
    for (size_t i = 0; i < batch->chords.count; i++)
        if (may_touch_ends(row_of(found->closed, i)))
            doubtful.list[doubtful.count++] = batch->chords.list[i];
    ist_intersect_options options = batch->options;
    options.has_open_ends = true;
    ist_status status =
        ist_mesh_intersect_all(batch->mesh, isti_chord_ends(&doubtful, 0), isti_chord_ends(&doubtful, 1),
                               NULL, batch->host, &options, &found->open, NULL);
    free(doubtful.list);
    return status;
}

static size_t count_zeros(contacts row) {
    size_t count = 0;
    for (size_t i = 0; i < row.count; i++)
        count += row.list[i].t == 0;
    return count;
}

/* Chords must come in their order. */
static chord_contacts divide_contacts(answers *found, size_t chord) {
    contacts all = row_of(found->closed, chord);
    if (!may_touch_ends(all))
        return (chord_contacts){.between = all};
    contacts open = row_of(found->open, found->next_open++);
    size_t at_start = count_zeros(all) - count_zeros(open), before_end = at_start + open.count;
    return (chord_contacts){{all.list, at_start},
                            {all.list + at_start, open.count},
                            {all.list + before_end, all.count - before_end}};
}

static void add(isti_hole_batch *batch, const isti_chord *chord, const ist_contact *contact) {
    ist_hole_crossing *crossing = (ist_hole_crossing *)batch->results + batch->result_count++;
    *crossing = (ist_hole_crossing){
        .triangle = contact->triangle, .surface = contact->surface, .side = contact->side};
    crossing->depth = isti_chord_at(chord, contact->t, crossing->point);
}

static void add_each(isti_hole_batch *batch, const isti_chord *chord, contacts row) {
    for (size_t i = 0; i < row.count; i++)
        add(batch, chord, &row.list[i]);
}

/* A surface that only one of the chords meets has the other in its plane, and so has no side there. */
static void add_joint(isti_hole_batch *batch, const isti_chord *lower, contacts above, contacts below) {
    for (size_t i = 0, k = 0; i < above.count || k < below.count;) {
        bool is_above =
            i < above.count && (k == below.count || above.list[i].surface <= below.list[k].surface);
        bool is_below = k < below.count && (!is_above || above.list[i].surface == below.list[k].surface);
        ist_contact joint = is_above ? above.list[i] : below.list[k];
        joint.t = 0;
        if (!is_above || !is_below || joint.side != below.list[k].side)
            joint.side = 0;
        if (is_below && below.list[k].triangle < joint.triangle)
            joint.triangle = below.list[k].triangle;
        add(batch, lower, &joint);
        i += is_above;
        k += is_below;
    }
}

static void add_hole(isti_hole_batch *batch, answers *found, size_t begin, size_t end) {
    contacts above = {0};
    for (size_t i = begin; i < end; i++) {
        const isti_chord *chord = &batch->chords.list[i];
        chord_contacts here = divide_contacts(found, i);
        if (i == begin)
            add_each(batch, chord, here.at_start);
        else
            add_joint(batch, chord, above, here.at_start);
        add_each(batch, chord, here.between);
        if (i + 1 == end)
            add_each(batch, chord, here.at_end);
        above = here.at_end;
    }
}

static ist_status answer(isti_hole_batch *batch) {
    answers found = {0};
    IST_TRY(ist_mesh_intersect_all(batch->mesh, isti_chord_ends(&batch->chords, 0),
                                   isti_chord_ends(&batch->chords, 1), NULL, batch->host, &batch->options,
                                   &found.closed, &batch->answered));
    ist_status status = ask_with_open_ends(batch, &found);
    if (status == IST_OK)
        status = isti_hole_batch_reserve(batch, ist_jagged_capacity(found.closed), sizeof(ist_hole_crossing));
    for (size_t hole = 0; status == IST_OK && hole < batch->hole_count; hole++) {
        add_hole(batch, &found, batch->chord_offsets[hole], batch->chord_offsets[hole + 1]);
        batch->result_offsets[hole + 1] = (int64_t)batch->result_count;
    }
    ist_jagged_release(found.closed);
    ist_jagged_release(found.open);
    return status;
}

const isti_hole_question isti_hole_crossings = {sizeof(ist_hole_crossing), answer};

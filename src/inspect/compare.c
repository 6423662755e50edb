/* Comparing two parts, section by section, and putting their first difference into words. */
#include <isthmus/inspect.h>

#include "base/checked.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "inspect/hints.h"
#include "inspect/printer.h"

#include <inttypes.h>
#include <math.h>

typedef struct job {
    ist_part parts[2];
    ist_compare_options options;
    ist_stream *stream;
    isti_sections sections[2];
    isti_targets targets;
    bool knows_itself;
    isti_entries sides[2];
    bool may_strand; /* they have pointers, and only one side is in device memory */
    bool both_overflowed;
    ist_comparison *result;
    isti_text scratch;
    /* Of the first difference. */
    isti_mismatch mismatch;
    char names[2][96], lengths[384];
} job;

/* Moves the scratch text to an array of the result. */
static void keep(job *j, size_t room, char *array) {
    const char *string = isti_text_string(&j->scratch);
    snprintf(array, room, "%.*s", (int)isti_cut_length(string, room - 1), string);
    isti_text_cut(&j->scratch, 0);
}

/* Values */

static bool are_near(const job *j, const ist_field *leaf, const isti_sample samples[2]) {
    double absolute = j->options.absolute_tolerance, relative = j->options.relative_tolerance;
    double a = isti_leaf_real(leaf->type, samples[0].bytes + leaf->offset);
    double b = isti_leaf_real(leaf->type, samples[1].bytes + leaf->offset);
    if (absolute == 0 && relative == 0)
        return false;
    if (isnan(a) && isnan(b)) /* emu's poison is a NaN too */
        return isti_leaf_filler(leaf, samples[0]) == isti_leaf_filler(leaf, samples[1]);
    return isfinite(a) && isfinite(b) && fabs(a - b) <= absolute + relative * fmax(fabs(a), fabs(b));
}

static bool is_stranded(const job *j, int side, const ist_field *leaf, const isti_sample samples[2]) {
    return isti_is_pointer(leaf->type) && isti_entries_are_on_device(&j->sides[side]) &&
           isti_targets_is_pageable(&j->targets,
                                    isti_leaf_bits(leaf->type, samples[side].bytes + leaf->offset));
}

/* For a leaf whose bits differ. */
static bool are_equivalent(const job *j, const ist_field *leaf, const isti_sample samples[2]) {
    if (isti_is_pointer(leaf->type))
        return isti_targets_agree(&j->targets, isti_leaf_bits(leaf->type, samples[0].bytes + leaf->offset),
                                  isti_leaf_bits(leaf->type, samples[1].bytes + leaf->offset));
    return isti_is_real(leaf->type) && are_near(j, leaf, samples);
}

static bool may_hold_pointers(const ist_type *type) {
    return type->kind == IST_TYPE_RECORD ? isti_type_traits_of(type)->has_pointers
                                         : type->kind == IST_TYPE_SPAN || isti_is_pointer(type);
}

/* Finds the first leaf that differs. `member` is the innermost one that has the piece. */
static bool find_leaf(const job *j, const ist_field *piece, const ist_field *member,
                      const isti_sample samples[2], isti_mismatch *out) {
    bool has_same_bits = memcmp(samples[0].bytes + piece->offset, samples[1].bytes + piece->offset,
                                isti_field_bytes(piece)) == 0;
    if (has_same_bits && !(j->may_strand && may_hold_pointers(piece->type)))
        return false;
    uint32_t count = isti_piece_count(piece);
    for (uint32_t k = 0; k < count; k++) {
        ist_field inner = isti_piece_at(piece, k);
        if (find_leaf(j, &inner, inner.name ? &inner : member, samples, out))
            return true;
    }
    if (count > 0)
        return false;
    bool stranded[] = {is_stranded(j, 0, piece, samples), is_stranded(j, 1, piece, samples)};
    if (stranded[0] == stranded[1] && (has_same_bits || are_equivalent(j, piece, samples)))
        return false;
    memcpy(out->is_stranded, stranded, sizeof stranded);
    out->leaf = *piece;
    out->siblings = *member;
    return true;
}

/* The first difference */

/* Counts a differing item, and says whether it is the first of all. */
static bool count_difference(job *j, uint64_t index) {
    if (j->result->differing_count++ > 0)
        return false;
    j->result->index = index;
    return true;
}

static void describe_leaf(job *j, isti_leaf_place place, const isti_sample samples[2]) {
    ist_comparison *result = j->result;
    ist_field leaf = j->mismatch.leaf;
    leaf.name = NULL;
    isti_add_leaf_path(&j->scratch, j->sides, place);
    keep(j, sizeof result->path, result->path);
    for (int side = 0; side < 2; side++) {
        isti_printer printer = {&j->targets, .writer.text = j->scratch,
                                .is_on_device = isti_entries_are_on_device(&j->sides[side])};
        isti_printer_put(&printer, &leaf, samples[side]);
        j->scratch = printer.writer.text;
        keep(j, sizeof result->values[side], result->values[side]);
    }
}

static void describe_rows(job *j, uint64_t index, const isti_entry_run runs[2]) {
    isti_add_entry_path(&j->scratch, j->sides, index);
    keep(j, sizeof j->result->path, j->result->path);
    for (int side = 0; side < 2; side++) {
        isti_text_print(&j->scratch, "a row of %" PRIu64, runs[side].count);
        isti_add_overflow(&j->scratch, runs[side].needed);
        keep(j, sizeof j->result->values[side], j->result->values[side]);
    }
}

static void describe_absence(job *j, uint64_t index) {
    isti_add_entry_path(&j->scratch, j->sides, index);
    keep(j, sizeof j->result->path, j->result->path);
    for (int side = 0; side < 2; side++)
        snprintf(j->result->values[side], sizeof *j->result->values,
                 index < j->sides[side].count    ? "present"
                 : index < j->sides[side].needed ? "lost"
                                                 : "absent");
}

static void describe_lengths(job *j) {
    for (int side = 0; side < 2; side++) {
        isti_text_print(&j->scratch, "%s %" PRIu64, side ? " and" : "; there are", j->sides[side].count);
        isti_add_overflow(&j->scratch, j->sides[side].needed);
        isti_text_print(&j->scratch, " in %s", j->mismatch.names[side]);
    }
    keep(j, sizeof j->lengths, j->lengths);
}

/* Two sides in one space are told apart by their order. */
static void name_sides(job *j) {
    for (int side = 0; side < 2; side++) {
        isti_add_entry_space(&j->scratch, &j->sides[side]);
        keep(j, sizeof j->names[side], j->names[side]);
        j->mismatch.names[side] = j->names[side];
    }
    if (strcmp(j->names[0], j->names[1]) == 0) {
        j->mismatch.names[0] = "the first";
        j->mismatch.names[1] = "the second";
    }
}

/* Entries */

/* Compares an item, or a row. */
static ist_status compare_at(job *j, uint64_t index) {
    isti_entry_run runs[2];
    for (int side = 0; side < 2; side++)
        IST_TRY(isti_entries_find_run(&j->sides[side], index, &runs[side]));
    j->both_overflowed |= runs[0].needed && runs[1].needed;
    if (runs[0].count != runs[1].count || runs[0].needed != runs[1].needed) {
        if (count_difference(j, index))
            describe_rows(j, index, runs);
        return IST_OK;
    }
    for (uint64_t in_row = 0; in_row < runs[0].count; in_row++) {
        for (int side = 0; side < 2; side++)
            IST_TRY(isti_entries_seek(&j->sides[side], runs[side].first + in_row));
        for (uint32_t k = 0; k < j->sides->field_count; k++) {
            const ist_field *field = &j->sides->fields[k];
            isti_sample samples[] = {isti_entries_sample(&j->sides[0], runs[0].first + in_row, k),
                                     isti_entries_sample(&j->sides[1], runs[1].first + in_row, k)};
            isti_mismatch later, *found = j->result->differing_count ? &later : &j->mismatch;
            if (!find_leaf(j, field, field, samples, found))
                continue;
            if (count_difference(j, index)) {
                found->index = index;
                found->field = k;
                describe_leaf(j, (isti_leaf_place){index, in_row, k, found->leaf.offset}, samples);
            }
            return IST_OK;
        }
    }
    return IST_OK;
}

/* Gives where the entries that are in view with this one end, and whether their bytes are plainly the same.
 */
static ist_status compare_in_bulk(job *j, uint64_t index, uint64_t *end, bool *are_same) {
    const isti_entries *a = &j->sides[0], *b = &j->sides[1];
    *are_same = !a->section->offsets && !j->may_strand && a->column_count == b->column_count;
    if (!*are_same)
        return IST_OK;
    for (isti_entries *side = j->sides; side < j->sides + 2; side++) {
        IST_TRY(isti_entries_seek(side, index));
        for (const isti_extent_window *each = side->columns; each < side->columns + side->column_count;
             each++) {
            *end = isti_min(*end, each->first + each->count);
            *are_same &= isti_window_is_dense(each);
        }
    }
    for (uint32_t k = 0; *are_same && k < a->column_count; k++)
        *are_same = a->columns[k].entry_bytes == b->columns[k].entry_bytes &&
                    memcmp(isti_window_entry(&a->columns[k], index), isti_window_entry(&b->columns[k], index),
                           (*end - index) * a->columns[k].entry_bytes) == 0;
    return IST_OK;
}

static ist_status compare_entries(job *j, uint64_t count) {
    for (uint64_t index = 0; index < count;) {
        uint64_t end = count;
        bool are_same = false;
        IST_TRY(compare_in_bulk(j, index, &end, &are_same));
        for (; !are_same && index < end; index++)
            IST_TRY(compare_at(j, index));
        index = end;
    }
    return IST_OK;
}

/* Sections */

static ist_status check_comparable(const isti_entries *a, const isti_entries *b) {
    IST_TRY(ist_type_check_equal(a->type, b->type));
    if (!a->section->offsets != !b->section->offsets)
        return ist_fail(IST_INVALID_ARGUMENT, "only one has rows; a slice of it has their items end to end");
    for (uint32_t k = 0; k < a->field_count; k++)
        if (a->field_count != b->field_count || !a->fields->name != !b->fields->name ||
            memcmp(a->fields[k].shape, b->fields[k].shape, sizeof a->fields->shape) != 0)
            return ist_fail(IST_INVALID_ARGUMENT, "their entries are arrays of different shapes");
    return IST_OK;
}

/* Comparing one copy with itself would tell the caller that two agree. */
static ist_status check_two_copies(job *j) {
    const isti_extent *a = &j->sides[0].columns->extent, *b = &j->sides[1].columns->extent;
    if (a->count == 0 || b->count == 0 || a->block + a->offset != b->block + b->offset ||
        a->stride != b->stride || isti_section_is_shared(j->sections, j->sides->section))
        return IST_OK;
    isti_add_entry_space(&j->scratch, j->sides);
    return ist_fail(IST_INVALID_ARGUMENT, "both sides are the same copy of %s, in %s", a->subject,
                    isti_text_string(&j->scratch));
}

static ist_status prepare_for_pointers(job *j) {
    bool on_device[] = {isti_entries_are_on_device(&j->sides[0]), isti_entries_are_on_device(&j->sides[1])};
    j->may_strand = on_device[0] != on_device[1];
    if (on_device[0] || on_device[1])
        IST_TRY(isti_targets_add_host(&j->targets));
    if (j->knows_itself)
        return IST_OK;
    j->knows_itself = true;
    IST_TRY(isti_targets_add_whole(&j->targets, j->options.name, j->parts[0]));
    return isti_targets_add_whole(&j->targets, j->options.name, j->parts[1]);
}

static ist_status open_sides(job *j, size_t place) {
    for (int side = 0; side < 2; side++) {
        const isti_section *section = &j->sections[side].items[place];
        ist_device *copy =
            isti_section_is_shared(&j->sections[side], section) ? NULL : j->options.copies[side];
        IST_TRY(isti_entries_open(section, j->options.name, copy, j->stream, &j->sides[side]));
    }
    if (check_comparable(&j->sides[0], &j->sides[1]) != IST_OK)
        return ist_fail(IST_INVALID_ARGUMENT, "the parts cannot be compared: %s", ist_last_error());
    IST_TRY(check_two_copies(j));
    j->may_strand = false;
    return isti_entries_have_pointers(j->sides) ? prepare_for_pointers(j) : IST_OK;
}

/* Items that were lost to an overflow count, unless both sides lost the same. */
static uint64_t longest_of(const isti_entries *a, const isti_entries *b) {
    uint64_t held = isti_max(a->count, b->count);
    return a->count == b->count && a->needed == b->needed ? held
                                                          : isti_max(held, isti_max(a->needed, b->needed));
}

static ist_status compare_section(job *j, size_t place) {
    ist_comparison *result = j->result;
    IST_TRY(open_sides(j, place));
    uint64_t common = isti_min(j->sides[0].count, j->sides[1].count);
    uint64_t longest = longest_of(&j->sides[0], &j->sides[1]);
    j->both_overflowed |= j->sides[0].needed && j->sides[1].needed;
    bool may_hold_first = result->differing_count == 0;
    result->count += longest;
    IST_TRY(compare_entries(j, common));
    j->mismatch.count = common;
    j->mismatch.differing_count = result->differing_count;
    if (longest > common && count_difference(j, common))
        describe_absence(j, common);
    result->differing_count += longest - common - (longest > common);
    if (!may_hold_first || result->differing_count == 0)
        return IST_OK;
    name_sides(j);
    if (longest > common)
        describe_lengths(j);
    if (j->mismatch.leaf.type)
        IST_TRY(isti_add_hint(&j->scratch, &j->mismatch));
    keep(j, sizeof result->hint, result->hint);
    return IST_OK;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static ist_status check_members(const isti_sections sections[2]) {
    if (sections[0].count != sections[1].count)
        return ist_fail(IST_INVALID_ARGUMENT, "the parts cannot be compared: they have %zu and %zu members",
                        sections[0].count, sections[1].count);
    for (size_t k = 0; sections->count > 1 && k < sections->count; k++) {
        const char *a = or_empty(sections[0].items[k].member), *b = or_empty(sections[1].items[k].member);
        if (strcmp(a, b) != 0)
            return ist_fail(IST_INVALID_ARGUMENT,
                            "the parts cannot be compared: one has '%s' where the other has '%s'", a, b);
    }
    return IST_OK;
}

static bool are_one_part(ist_part a, ist_part b) {
    return memcmp(&a.whole, &b.whole, sizeof a.whole) == 0 && strcmp(or_empty(a.path), or_empty(b.path)) == 0;
}

static ist_status choose_copies(job *j) {
    ist_device **copies = j->options.copies;
    if (copies[0] || copies[1] || !are_one_part(j->parts[0], j->parts[1]))
        return IST_OK;
    copies[0] = ist_device_cpu();
    for (size_t k = 0; !copies[1] && k < j->sections->count; k++) {
        isti_extent extent;
        IST_TRY(isti_section_find_column(&j->sections->items[k], 0, &extent));
        copies[1] = isti_extent_far_side(&extent);
    }
    return copies[1] ? IST_OK
                     : ist_fail(IST_INVALID_ARGUMENT, "both parts are the same, and it has only one copy");
}

static ist_status sum_up(job *j) {
    ist_comparison *result = j->result;
    const char *const *names = j->mismatch.names;
    if (result->differing_count == 0)
        isti_text_print(&j->scratch, "0 of %" PRIu64 " items differ", result->count);
    else
        isti_text_print(&j->scratch,
                        "%s is %s in %s and %s in %s; %" PRIu64 " of %" PRIu64 " items differ%s%s%s%s",
                        result->path, result->values[0], names[0], result->values[1], names[1],
                        result->differing_count, result->count, result->differing_count == 1 ? "s" : "",
                        j->lengths, *result->hint ? "; " : "", result->hint);
    if (j->both_overflowed && !*j->lengths)
        isti_text_print(&j->scratch, "; both sides overflowed, and what they lost is not compared");
    keep(j, sizeof result->text, result->text);
    return isti_text_check(&j->scratch, "the words of a comparison");
}

static ist_status compare_parts(job *j) {
    for (int side = 0; side < 2; side++)
        IST_TRY(isti_sections_find(j->parts[side], &j->sections[side]));
    IST_TRY(check_members(j->sections));
    IST_TRY(choose_copies(j));
    IST_TRY(isti_targets_add_known(&j->targets, j->options.known, j->options.known_count));
    if (j->stream)
        IST_TRY(ist_stream_wait(j->stream));
    for (size_t k = 0; k < j->sections->count; k++) {
        memset(j->sides, 0, sizeof j->sides);
        ist_status status = compare_section(j, k);
        isti_entries_close(&j->sides[0]);
        isti_entries_close(&j->sides[1]);
        IST_TRY(status);
    }
    return sum_up(j);
}

static bool is_tolerance(double value) {
    return isfinite(value) && value >= 0;
}

ist_status ist_parts_compare(ist_part first, ist_part second, const ist_compare_options *options,
                             ist_stream *stream, ist_comparison *out) {
    ISTI_REQUIRE(out);
    job j = {{first, second}, options ? *options : (ist_compare_options){0}, stream, .result = out};
    IST_TRY(ISTI_CHECK_RESERVED(&j.options, ist_compare_options));
    if (!is_tolerance(j.options.absolute_tolerance) || !is_tolerance(j.options.relative_tolerance))
        return ist_fail(IST_INVALID_ARGUMENT, "a tolerance must be finite, and 0 or more");
    *out = (ist_comparison){0};
    j.mismatch.sides = j.sides;
    isti_float_mode mode = isti_float_mode_reset();
    ist_status status = compare_parts(&j);
    isti_float_mode_restore(mode);
    isti_text_release(&j.scratch);
    isti_targets_release(&j.targets);
    isti_text_release(&j.sections[0].list);
    isti_text_release(&j.sections[1].list);
    return status;
}

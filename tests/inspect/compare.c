/* Comparing a caller's own memory, and the hints. */
#include "inspect/rig.h"

#include <math.h>

static void the_first_difference_is_named_between_any_two_spaces(void) {
    hit hits[4] = {{1, {2, 3, 4}, 5}, {6, {7, 8, 9}, 10}, {1, {1, 1, 1}, 1}, {2, {2, 2, 2}, 2}}, changed[4];
    memcpy(changed, hits, sizeof hits);
    changed[1].position[2] = 9.000001F;
    changed[1].cell = changed[3].cell = -1;
    for (int k = 0; k < SPACES * SPACES; k++) {
        ist_memory_kind kinds[] = {(ist_memory_kind)(k / SPACES), (ist_memory_kind)(k % SPACES)};
        hit *a = new_copy(kinds[0], hits, sizeof hits), *b = new_copy(kinds[1], changed, sizeof hits);
        ist_comparison result = compared(PART(hit, a, 4), PART(hit, b, 4), &(ist_compare_options){"hits"});
        CHECK(result.count == 4 && result.differing_count == 2 && result.index == 1 && !*result.hint);
        CHECK_TEXT(result.path, "hits[1].position[2]");
        CHECK_TEXT(result.values[0], "9");
        CHECK_TEXT(result.values[1], "9.000001");
        free_copy(kinds[0], a, sizeof hits);
        free_copy(kinds[1], b, sizeof hits);
    }
    ist_comparison result = compared(PART(hit, hits, 1), PART(hit, changed, 1), NULL);
    CHECK_TEXT(result.text, "0 of 1 items differ");
    result = compared(PART(hit, hits, 1), PART(hit, changed, 3), NULL);
    CHECK_TEXT(result.text, "items[1] is absent in the first and present in the second; 2 of 3 items differ; "
                            "there are 1 in the first and 3 in the second");
    result = compared(ist_part_of(ist_span_ref(IST_TYPED(hit, hits), 4), "cell"),
                      PART(int32_t, ((int32_t[]){5, 10, 1, 3}), 4), NULL);
    CHECK_TEXT(result.path, "items[3].cell");
}

static void differences_are_found_in_every_window(void) {
    const size_t count = 100000, bytes = count * sizeof(hit);
    hit *hits = calloc(1, bytes);
    CHECK(hits);
    for (size_t k = 0; k < count; k++)
        hits[k].cell = (int32_t)k;
    hit *far = new_copy(IST_MEMORY_DEVICE, hits, bytes);
    ist_table *table = NULL;
    CHECK_OK(ist_table_upload(device, IST_TYPED(hit, hits), count, stream, &table));
    hits[count / 2].energy = hits[count - 1].energy = 1;
    ist_part others[] = {PART(hit, far, count), WHOLE(ist_table_ref(table))};
    for (int k = 0; k < 2; k++) {
        ist_comparison result = compared(PART(hit, hits, count), others[k], NULL);
        CHECK(result.differing_count == 2 && result.index == count / 2);
    }
    CHECK_EQUAL(compared(others[0], others[1], NULL).differing_count, 0);
    ist_table_release(table);
    free_copy(IST_MEMORY_DEVICE, far, bytes);
    free(hits);
}

static bool are_equal(float a, float b, double absolute, double relative) {
    ist_compare_options options = {.absolute_tolerance = absolute, .relative_tolerance = relative};
    return compared(PART(float, &a, 1), PART(float, &b, 1), &options).differing_count == 0;
}

static void floats_are_equal_by_their_bits_or_within_a_tolerance(void) {
    float poison = 0;
    memcpy(&poison, &(uint32_t){0x7ffda5a5}, sizeof poison);
    CHECK(are_equal(NAN, NAN, 0, 0) && !are_equal(NAN, -NAN, 0, 0) && !are_equal(0, -0.0F, 0, 0));
    CHECK(are_equal(NAN, -NAN, 1, 0) && are_equal(0, -0.0F, 0, 1e-9) && !are_equal(NAN, poison, 1, 1));
    CHECK(are_equal(1, 1.5F, 0.5, 0) && !are_equal(1, 1.5F, 0.49, 0));
    CHECK(are_equal(-3, -4, 0, 0.25) && are_equal(4, 3, 0, 0.25) && !are_equal(3, 4, 0, 0.24));
    CHECK(!are_equal(INFINITY, 1, 1, 1) && !are_equal(INFINITY, -INFINITY, 1, 1) && !are_equal(NAN, 1, 1, 1));
    const int32_t integers[] = {1, 2};
    ist_compare_options loose = {.absolute_tolerance = 5};
    CHECK_EQUAL(compared(PART(int32_t, integers, 1), PART(int32_t, integers + 1, 1), &loose).differing_count,
                1);
}

/* Two nodes, and then two leaves. */
static void link_tree(node *nodes, node *leaves, uint8_t padding, node out[2]) {
    memset(out, padding, 2 * sizeof *out);
    for (int k = 0; k < 2; k++) {
        out[k].bounds = (box){{0}, {1, 1, 1}};
        out[k].triangle = -1;
        out[k].left = &leaves[k];
        out[k].right = &nodes[k + 1]; /* the last is one past the end */
        out[k].parent = k ? nodes : NULL;
    }
}

static void pointers_compare_as_indices_and_padding_does_not_count(void) {
    node near[5], staged[2], *far = new_copy(IST_MEMORY_DEVICE, NULL, 4 * sizeof *far);
    link_tree(near, near + 3, 0, near);
    link_tree(far, far + 2, 0xff, staged);
    CHECK_OK(ist_copy(staged, sizeof staged, stream, far));
    const ist_known_array known[] = {{"leaves", PART(node, near + 3, 2)}, {"leaves", PART(node, far + 2, 2)}};
    ist_compare_options options = {"nodes", known, 2};
    CHECK_EQUAL(compared(PART(node, near, 2), PART(node, far, 2), &options).differing_count, 0);
    CHECK_EQUAL(compared(PART(node, staged, 2), PART(node, far, 2), NULL).differing_count, 0);
    near[1].left = &near[1];
    ist_comparison result = compared(PART(node, near, 2), PART(node, far, 2), &options);
    CHECK_TEXT(result.path, "nodes[1].left");
    CHECK_TEXT(result.values[0], "&nodes[1]");
    CHECK_TEXT(result.values[1], "&leaves[1]");
    options.known_count = 1;
    result = compared(PART(node, near, 2), PART(node, far, 2), &options);
    CHECK_TEXT(result.path, "nodes[0].left");
    free_copy(IST_MEMORY_DEVICE, far, 4 * sizeof *far);
}

static void a_linked_struct_that_was_uploaded_as_it_is_differs(void) {
    if (device == ist_device_cpu())
        return;
    node near[3] = {{.left = &near[1]}, {.parent = near}, {.right = (node *)8}}, other;
    node *far = new_copy(IST_MEMORY_DEVICE, near, sizeof near);
    ist_comparison result = compared(PART(node, near, 3), PART(node, far, 3), NULL);
    CHECK_TEXT(result.text, "items[0].left is &items[1] in host memory and &items[1] (on the host) in @; "
                            "2 of 3 items differ; in @ it points to pageable memory, as when a linked "
                            "struct is uploaded as it is");
    near[0].left = &other;
    node *second = new_copy(IST_MEMORY_DEVICE, near, sizeof near);
    result = compared(PART(node, second, 1), PART(node, near, 1), NULL);
    CHECK(result.differing_count == 1 && strstr(result.values[0], " (on the host)") &&
          strstr(result.values[1], " (unknown)"));
    CHECK_EQUAL(compared(PART(node, second + 1, 2), PART(node, far + 1, 2), NULL).differing_count, 0);
    free_copy(IST_MEMORY_DEVICE, second, sizeof near);
    free_copy(IST_MEMORY_DEVICE, far, sizeof near);
}

#define CHECK_HINT(T, first, second, expected)                                                               \
    do {                                                                                                     \
        ist_comparison hinted =                                                                              \
            compared(PART(T, first, ISTI_LENGTH(first)), PART(T, second, ISTI_LENGTH(second)), NULL);        \
        CHECK(hinted.differing_count > 0);                                                                   \
        CHECK_TEXT(hinted.hint, expected);                                                                   \
    } while (0)

static void integers_of_the_wrong_width_get_a_hint(void) {
    const int32_t narrow[] = {0, 3, -1, 2, 7, 4, 6, 5, 9, 8, 11, 10};
    int64_t wide[ISTI_LENGTH(narrow)], joined[ISTI_LENGTH(narrow)] = {0};
    int32_t halved[ISTI_LENGTH(narrow)], counted[ISTI_LENGTH(narrow)], doubled[ISTI_LENGTH(narrow)];
    memcpy(joined, narrow, sizeof narrow);
    for (size_t k = 0; k < ISTI_LENGTH(narrow); k++) {
        wide[k] = narrow[k];
        counted[k] = (int32_t)k;
        doubled[k] = 2 * (int32_t)k;
    }
    memcpy(halved, wide, sizeof halved);
    CHECK_HINT(int32_t, narrow, halved,
               "values 2k and 2k + 1 in the second are the halves of value k in the first, as when int64 is "
               "read as int32");
    CHECK_HINT(int32_t, halved, narrow,
               "values 2k and 2k + 1 in the first are the halves of value k in the second, as when int64 is "
               "read as int32");
    CHECK_HINT(int64_t, wide, joined,
               "values 2k and 2k + 1 in the first are the halves of value k in the second, as when int32 is "
               "read as int64, or the reverse");
    CHECK_HINT(int32_t, counted, doubled, "");
    halved[ISTI_LENGTH(halved) - 2]++;
    CHECK_HINT(int32_t, narrow, halved, "");

    node right[4] = {{.triangle = 0}, {.triangle = 3}, {.triangle = 1}, {.triangle = 2}},
         wrong[4] = {[2].triangle = 3};
    CHECK_HINT(node, right, wrong,
               "values 2k and 2k + 1 in the second are the halves of value k in the first, as when int64 is "
               "read as int32");
}

static void work_that_stopped_early_gets_a_hint(void) {
    hit whole[5], cut[5] = {0};
    for (int k = 0; k < 5; k++)
        whole[k] = (hit){k + 1, {1, 2, 3}, 7};
    CHECK_HINT(hit, whole, cut,
               "in the second, everything is zero from item 0 on, as when a kernel or a copy has not run");
    memcpy(cut, whole, 3 * sizeof *cut);
    CHECK_HINT(hit, cut, whole,
               "in the first, everything is zero from item 3 on, as when a kernel stops early or its grid is "
               "too small");
    cut[4].cell = 7;
    CHECK_HINT(hit, whole, cut,
               "in the second, this field is zero from item 3 on, as when a kernel stops early or its grid "
               "is too small");
    cut[4].energy = 1;
    CHECK_HINT(hit, whole, cut, "");
    cut[3] = whole[3];
    cut[4] = (hit){0};
    CHECK_HINT(hit, whole, cut, "");

    hit *far = new_block(get_device("emu"), IST_MEMORY_DEVICE, sizeof whole);
    ist_comparison result;
    CHECK_OK(ist_copy(whole, 4 * sizeof *far, NULL, far));
    CHECK_OK(ist_parts_compare(PART(hit, whole, 5), PART(hit, far, 5), NULL, NULL, &result));
    CHECK_TEXT(
        result.text,
        "items[4].energy is 5 in host memory and nan(0x7ffda5a57ffda5a5) (unwritten?) in device memory of "
        "emu:0; "
        "1 of 5 items differs; in device memory of emu:0, everything is unwritten from item 4 on, as when a "
        "kernel stops early or its grid is too small");
    free_block(far, sizeof whole);
}

static void zeros_are_not_blamed_beside_poison(void) {
    const int32_t zeros[4] = {0}, one = 1;
    int32_t *far = new_block(get_device("emu"), IST_MEMORY_DEVICE, sizeof zeros);
    const ist_part parts[] = {PART(int32_t, zeros, 4), PART(int32_t, far, 4)};
    ist_comparison result;
    for (int k = 0; k < 2; k++) {
        CHECK_OK(ist_parts_compare(parts[k], parts[!k], NULL, NULL, &result));
        CHECK_TEXT(result.hint,
                   "in device memory of emu:0, everything is unwritten from item 0 on, as when a "
                   "kernel or a copy has not run");
    }
    CHECK_OK(ist_copy(&one, sizeof one, NULL, far + 3));
    CHECK_OK(ist_parts_compare(parts[0], parts[1], NULL, NULL, &result));
    CHECK(result.differing_count == 4 && !*result.hint);
    free_block(far, sizeof zeros);
}

static void what_cannot_be_compared_is_refused(void) {
    const float floats[6] = {0};
    const int64_t wide = 0;
    ist_part part = PART(float, floats, 6);
    ist_comparison result;
    CHECK_FAILS(ist_parts_compare(part, PART(int64_t, &wide, 1), NULL, NULL, &result), IST_INVALID_ARGUMENT,
                "expected float32, not int64");
    CHECK_FAILS(
        ist_parts_compare(part, ist_strided_part(IST_TYPED(float, floats), 2, 3, 0), NULL, NULL, &result),
        IST_INVALID_ARGUMENT, "different shapes");
    CHECK_FAILS(ist_parts_compare(part, (ist_part){0}, NULL, NULL, &result), IST_INVALID_ARGUMENT, "not set");
    CHECK_FAILS(ist_parts_compare(part, part, NULL, NULL, &result), IST_INVALID_ARGUMENT, "only one copy");
    CHECK_FAILS(
        ist_parts_compare(part, part, &(ist_compare_options){.relative_tolerance = NAN}, NULL, &result),
        IST_INVALID_ARGUMENT, "tolerance");
    CHECK_FAILS(ist_parts_compare(part, part, &(ist_compare_options){.reserved = {1}}, NULL, &result),
                IST_INVALID_ARGUMENT, "reserved");
    CHECK_FAILS(ist_parts_compare(part, part, NULL, NULL, NULL), IST_INVALID_ARGUMENT, "'out' is null");
}

void test_comparing(void) {
    RUN(the_first_difference_is_named_between_any_two_spaces);
    RUN(differences_are_found_in_every_window);
    RUN(floats_are_equal_by_their_bits_or_within_a_tolerance);
    RUN(pointers_compare_as_indices_and_padding_does_not_count);
    RUN(a_linked_struct_that_was_uploaded_as_it_is_differs);
    RUN(integers_of_the_wrong_width_get_a_hint);
    RUN(work_that_stopped_early_gets_a_hint);
    RUN(zeros_are_not_blamed_beside_poison);
    RUN(what_cannot_be_compared_is_refused);
}

#include "readback/page.h"

#include "base/ascii.h"
#include "base/number.h"
#include "io/utf8.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    SPILLED_BYTES = 1 << 20,
    MOST_NAME_BYTES = 96,
    BOX_DIGITS = 4,
    MOST_DIGITS = 17
};

void isti_tree_page_spill(isti_tree_page *page) {
    isti_text *text = &page->json.text;
    if (!page->output || text->length < SPILLED_BYTES)
        return;
    if (page->status == IST_OK)
        page->status = isti_output_write(page->output, text->bytes, text->length);
    isti_text_cut(text, 0);
}

void isti_begin_json(isti_tree_page *page) {
    isti_json_begin_object(&page->json, NULL);
    isti_json_keep_on_one_line(&page->json);
    isti_json_put_string(&page->json, "device", ist_device_name(page->tree->placement->device));
    isti_json_put_string(&page->json, "form", page->tree->form);
}

void isti_end_json(isti_tree_page *page) {
    isti_json_end(&page->json);
    isti_say(page, "\n");
}

isti_words isti_words_of(const char *format, ...) {
    isti_words words;
    va_list values;
    va_start(values, format);
    vsnprintf(words.text, sizeof words.text, format, values);
    va_end(values);
    return words;
}

/* A user's name for something, shortened, and with '?' for all that is not printable UTF-8. */
static isti_words printable(const char *name) {
    isti_text visible = {0};
    isti_text_add_visible(&visible, name);
    const char *whole = visible.is_incomplete ? "?" : isti_text_string(&visible);
    size_t length = isti_cut_length(whole, MOST_NAME_BYTES);
    isti_words words = isti_words_of("%.*s%s", (int)length, whole, whole[length] ? "..." : "");
    isti_text_release(&visible);
    /* XML lacks U+FFFE and U+FFFF, so they become U+FFFD. */
    for (char *at = words.text; (at = strstr(at, "\xef\xbf")); at += 2)
        if (at[2] == '\xbe' || at[2] == '\xbf')
            at[2] = '\xbd';
    return words;
}

/* The decimal is read and printed again, which drops its last zeros and places its point. */
isti_words isti_rounded(long double value, int exponent) {
    isti_words words;
    double rounded = (double)value;
    long double digits = value / powl(10, exponent);
    if (fabsl(digits) < powl(10, MOST_DIGITS)) {
        words = isti_words_of("%llde%d", llroundl(digits), exponent);
        isti_parse_double(words.text, strlen(words.text), '.', &rounded);
    }
    isti_print_double(rounded, words.text);
    return words;
}

isti_words isti_name_of_child(const isti_slot *slot) {
    switch (slot->holds) {
    case ISTI_HOLDS_NODE:
        return isti_words_of("node %d", slot->link);
    case ISTI_HOLDS_TRIANGLE:
        return isti_words_of("triangle %d", ~slot->link);
    case ISTI_HOLDS_NOTHING:
        return isti_words_of("nothing");
    default:
        return isti_words_of("%s 0x%08x", slot->holds == ISTI_HOLDS_FILLER ? "blank" : "link",
                             (uint32_t)slot->link);
    }
}

isti_words isti_name_of_surface(const ist_mesh_tree *tree, int32_t triangle) {
    const ist_mesh *mesh = tree->mesh;
    return printable(mesh->surface_of ? ist_mesh_surface_name(mesh, mesh->surface_of[triangle]) : "");
}

isti_words isti_box_in_words(const ist_mesh_tree *tree, const isti_slot *slot) {
    if (slot->holds <= ISTI_HOLDS_FILLER || (slot->holds == ISTI_HOLDS_NODE && slot->low[0] == INFINITY))
        return isti_words_of("no box");
    long double planes[3][2], longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        planes[axis][0] = isti_plane_in_mesh(&tree->frame, axis, slot->low[axis]);
        planes[axis][1] = isti_plane_in_mesh(&tree->frame, axis, slot->high[axis]);
        long double side = fabsl(planes[axis][1] - planes[axis][0]);
        longest = isfinite(side) && side > longest ? side : longest;
    }
    int exponent = (int)floorl(log10l(longest > 0 ? longest : 1 / (long double)tree->frame.scale)) + 1;
    isti_words words = {""};
    for (int axis = 0; axis < 3; axis++)
        words = isti_words_of("%s%s%c:[%s,%s]", words.text, axis ? ", " : "", "xyz"[axis],
                              isti_rounded(planes[axis][0], exponent - BOX_DIGITS).text,
                              isti_rounded(planes[axis][1], exponent - BOX_DIGITS).text);
    return words;
}

isti_words isti_heading(const isti_tree_page *page) {
    const char *title = page->options.title ? page->options.title : "";
    return isti_words_of("%s%s%s tree on %s", printable(title).text, *title ? ": " : "", page->tree->form,
                         ist_device_name(page->tree->placement->device));
}

const isti_fault_words isti_faults_in_words[ISTI_FAULT_KINDS] = {
    [ISTI_FAULT_HEADER] = {"header", "wrong header", "fields of the header that differ from the host's"},
    [ISTI_FAULT_UNBUILT] = {"never_built", "blank", "nodes that were overwritten, or never built"},
    [ISTI_FAULT_HALF_BUILT] = {"half_built", "partly blank",
                               "nodes that were partly overwritten, or are half built"},
    [ISTI_FAULT_UNREACHABLE] = {"unreachable_node", "unreachable", "built nodes that cannot be reached"},
    [ISTI_FAULT_TOO_DEEP] = {"too_deep", "too deep", "nodes too deep for the stacks"},
    [ISTI_FAULT_BAD_ORDER] = {"bad_order", "bad order", "nodes whose order leaves out a child"},
    [ISTI_FAULT_BAD_LINK] = {"bad_link", "bad link", "links that are out of range"},
    [ISTI_FAULT_CYCLE] = {"cycle", "cycle", "links that close a cycle"},
    [ISTI_FAULT_SHARED] = {"shared_node", "shared node", "links to a node that has a parent already"},
    [ISTI_FAULT_BAD_BOX] = {"bad_box", "bad box", "boxes that are inside out or have a NaN"},
    [ISTI_FAULT_OUTSIDE_PARENT] = {"outside_parent", "outside its parent",
                                   "boxes that are not inside their parents'"},
    [ISTI_FAULT_OUTSIDE_LEAF] = {"outside_leaf", "outside its box",
                                 "triangles that are not inside their leaves' boxes, with the padding"},
    [ISTI_FAULT_REPEATED] = {"repeated_triangle", "repeated", "leaves that repeat a triangle"},
    [ISTI_FAULT_MISSING] = {"unreachable_triangle", "unreachable", "triangles that cannot be reached"},
    [ISTI_FAULT_CHANGED] = {"changed_triangle", "changed", "stored triangles that differ from the mesh's"}};

isti_words isti_marks_of(isti_fault_set faults) {
    isti_words words = {""};
    for (int kind = 0; kind < ISTI_FAULT_KINDS; kind++)
        if (faults & isti_fault_bit((isti_fault)kind))
            words =
                isti_words_of("%s%s%s", words.text, *words.text ? ", " : "", isti_faults_in_words[kind].mark);
    return words;
}

/* A view of a tree as it is written, and the words that all views share. */
#ifndef ISTI_READBACK_PAGE_H
#define ISTI_READBACK_PAGE_H

#include "readback/explanation.h"

#include "io/json.h"
#include "io/output.h"

/* Short text, by value. */
typedef struct isti_words {
    char text[256];
} isti_words;

typedef struct isti_tree_page {
    const ist_mesh_tree *tree;
    ist_mesh_tree_write_options options;
    isti_explanation *story; /* null without a query */
    isti_json_writer json;   /* its text serves every view */
    isti_output *output;     /* null if the text stays in memory */
    ist_status status;       /* of writing there */
} isti_tree_page;

#define isti_say(page, ...) isti_text_print(&(page)->json.text, __VA_ARGS__)

/* Moves the text to the output once it is long. Not for JSON, whose writer reads it. */
void isti_tree_page_spill(isti_tree_page *page);

/* One object on one line, which begins with the device and the form. */
void isti_begin_json(isti_tree_page *page);
void isti_end_json(isti_tree_page *page);

isti_words isti_words_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Rounded to a multiple of 10^exponent. */
isti_words isti_rounded(long double value, int exponent);

/* "node 3", "triangle 7", and so on. */
isti_words isti_name_of_child(const isti_slot *slot);

/* The printable name of a triangle's surface; empty if the mesh has only one. */
isti_words isti_name_of_surface(const ist_mesh_tree *tree, int32_t triangle);

/* "x:[12,13], y:[2,2.5], z:[1,1.2]" in the mesh's coordinates, to about four digits of the box's size. */
isti_words isti_box_in_words(const ist_mesh_tree *tree, const isti_slot *slot);

/* "bunny.obj: compact tree on cuda:0". */
isti_words isti_heading(const isti_tree_page *page);

typedef struct isti_fault_words {
    const char *key;      /* in JSON */
    const char *mark;     /* beside a node */
    const char *sentence; /* before a count */
} isti_fault_words;

extern const isti_fault_words isti_faults_in_words[ISTI_FAULT_KINDS];

/* The marks of a set, with commas. */
isti_words isti_marks_of(isti_fault_set faults);

/* summary.c */

/* "3 faults; likely cause: ...". */
isti_words isti_check_in_a_line(const ist_mesh_tree *tree);
ist_status isti_write_statistics(isti_tree_page *page);
ist_status isti_write_faults(isti_tree_page *page);

/* steps.c */
isti_words isti_query_in_a_line(const isti_explanation *story);
isti_words isti_answer_in_a_line(const isti_explanation *story);
const char *isti_name_of_mark(isti_mark mark);
ist_status isti_write_steps(isti_tree_page *page);

/* dump.c, dot.c and svg.c */
ist_status isti_write_dump(isti_tree_page *page);
ist_status isti_write_dot(isti_tree_page *page);
ist_status isti_write_svg(isti_tree_page *page);

#endif

/* The steps of a query, as text and as JSON. */
#include "readback/page.h"
#include "readback/reasons.h"

#include "base/number.h"

#include <inttypes.h>

static const char *const arithmetics[] = {[ISTI_IN_FLOATS] = "float32",
                                          [ISTI_IN_DOUBLES] = "float64",
                                          [ISTI_BY_COMPARISONS] = "equal coordinates",
                                          [ISTI_IN_INTEGERS] = "integers"};

static const char *const stages[] = {
    [ISTI_IN_FLOATS] = "float", [ISTI_IN_DOUBLES] = "double", [ISTI_IN_INTEGERS] = "exact"};

/* The word in JSON, and then what it means. */
static const char *const verdicts[][2] = {
    [ISTI_NO_CONTACT_THERE] = {"none", ""},
    [ISTI_CONTACT_UNDECIDED] = {"undecided", "; that is within this stage's error"},
    [ISTI_CONTACT_KEPT] = {"kept", "; kept"},
    [ISTI_CONTACT_MERGED] = {"merged", "; the same point as on triangle "},
    [ISTI_CONTACT_TOO_FAR] = {"too_far", "; farther than what is kept"},
    [ISTI_CONTACT_PASSED] = {"passed", "; an earlier round had it"},
    [ISTI_CONTACT_UNORDERED] = {"unordered", "; too close to another for this stage to order them"}};

const char *isti_name_of_mark(isti_mark mark) {
    static const char *const names[] = {
        [ISTI_UNTESTED] = "",      [ISTI_MISSED] = "missed", [ISTI_PRUNED] = "pruned",
        [ISTI_UNSAFE] = "damaged", [ISTI_HIT_BOX] = "hit",   [ISTI_HIT_TRIANGLE] = "contact"};
    return names[mark];
}

static isti_words number(double value) {
    isti_words words;
    isti_print_double(value, words.text);
    return words;
}

static isti_words point(const double *at, bool is_float32) {
    char text[3][ISTI_NUMBER_BYTES];
    for (int axis = 0; axis < 3; axis++)
        if (is_float32)
            isti_print_float((float)at[axis], text[axis]);
        else
            isti_print_double(at[axis], text[axis]);
    return isti_words_of("(%s, %s, %s)", text[0], text[1], text[2]);
}

static isti_words ends_in_words(const ist_mesh_tree_query *query) {
    return isti_words_of("from %s %s %s", point(query->start, query->is_float32).text,
                         query->is_ray ? "along" : "to", point(query->end, query->is_float32).text);
}

isti_words isti_query_in_a_line(const isti_explanation *story) {
    const ist_mesh_tree_query *query = &story->given;
    isti_words words =
        isti_words_of("%s %s, mode %s%s", query->is_ray ? "ray" : "segment", ends_in_words(query).text,
                      ist_intersect_mode_name(query->mode), query->has_open_ends ? ", open ends" : "");
    if (query->lift != 0)
        words = isti_words_of("%s, lift %s", words.text, number(query->lift).text);
    if (query->trim != 0)
        words = isti_words_of("%s, trim %s", words.text, number(query->trim).text);
    return words;
}

isti_words isti_answer_in_a_line(const isti_explanation *story) {
    const ist_mesh_tree_answer *answer = &story->answer;
    if (!answer->contacts)
        return isti_words_of("no contact");
    if (story->query.mode == IST_INTERSECT_FIRST)
        return isti_words_of("triangle %d is first", answer->nearest.triangle);
    if (story->query.mode == IST_INTERSECT_ANY)
        return isti_words_of("there is a contact");
    return isti_words_of("%s", isti_counted(answer->contacts, "contact").text);
}

/* The slots in the order of their visits, and then the others that were tested. */
static uint32_t list_slots(const isti_step *step, uint8_t *slots) {
    uint32_t count = step->met;
    memcpy(slots, step->order, count);
    for (uint32_t k = 0; k < ISTI_WIDTH; k++)
        if (step->marks[k] == ISTI_MISSED || step->marks[k] == ISTI_PRUNED)
            slots[count++] = (uint8_t)k;
    return count;
}

/* Text */

static isti_words triangle_in_words(const ist_mesh_tree *tree, int32_t triangle) {
    return isti_words_of(tree->mesh->surface_of ? "triangle %d of \"%s\"" : "triangle %d%s", triangle,
                         isti_name_of_surface(tree, triangle).text);
}

static void say_node(isti_tree_page *page, const isti_step *step) {
    uint8_t slots[ISTI_WIDTH];
    uint32_t count = list_slots(step, slots);
    isti_say(page, "  node %u, depth %u:", step->node, page->tree->nodes[step->node].depth);
    for (isti_mark mark = ISTI_HIT_BOX, listed = ISTI_UNTESTED; mark > ISTI_UNTESTED; mark--)
        for (uint32_t k = 0; k < count; k++) {
            if (step->marks[slots[k]] != mark)
                continue;
            isti_say(page, "%s%s%s %s",
                     listed == mark ? ","
                     : listed       ? "; "
                                    : " ",
                     listed == mark ? "" : isti_name_of_mark(mark),
                     listed != mark && mark == ISTI_UNSAFE ? ", so not followed:" : "",
                     isti_name_of_child(&isti_slots_of(page->tree, step->node)[slots[k]]).text);
            listed = mark;
        }
    isti_say(page, "\n");
}

static void say_triangle(isti_tree_page *page, const isti_step *step) {
    char reason[ISTI_REASON_BYTES];
    isti_give_reason(page->story, ~step->leaf->link, reason);
    isti_say(page, "    %s: %s, %s %s: %s%s", triangle_in_words(page->tree, ~step->leaf->link).text,
             step->verdict == ISTI_NO_CONTACT_THERE    ? "no contact"
             : step->verdict == ISTI_CONTACT_UNDECIDED ? "undecided"
                                                       : "contact",
             step->arithmetic == ISTI_BY_COMPARISONS ? "by" : "in", arithmetics[step->arithmetic], reason,
             verdicts[step->verdict][1]);
    if (step->verdict == ISTI_CONTACT_MERGED)
        isti_say(page, "%d", step->other);
    isti_say(page, "\n");
}

static void say_step(isti_tree_page *page, const isti_step *step) {
    if (step->kind == ISTI_STEP_PASS)
        isti_say(page, "\n%s stage\n", stages[step->arithmetic]);
    else if (step->kind == ISTI_STEP_ROUND)
        isti_say(page, "  another round, beyond the contacts so far\n");
    else if (step->kind == ISTI_STEP_UNPLACED)
        isti_say(page, "  this stage cannot give a position accurately enough\n");
    else if (step->kind == ISTI_STEP_NODE)
        say_node(page, step);
    else
        say_triangle(page, step);
}

static bool is_finite(const ist_mesh_tree_query *query) {
    for (int axis = 0; axis < 3; axis++)
        if (!isfinite(query->start[axis]) || !isfinite(query->end[axis]))
            return false;
    return true;
}

static void say_past_end(isti_tree_page *page, int end) {
    const int digits = 6;
    const isti_explanation *story = page->story;
    int32_t triangle = story->answer.triangle_past[end];
    double distance = story->answer.distance_past[end];
    if (triangle < 0)
        return;
    isti_say(page, "  its line meets %s ", triangle_in_words(page->tree, triangle).text);
    if (distance == 0)
        isti_say(page, "at");
    else
        isti_say(page, "at a distance of %s %s",
                 isfinite(distance) ? isti_rounded(distance, (int)floor(log10(distance)) + 1 - digits).text
                                    : number(distance).text,
                 end ? "beyond" : "before");
    isti_say(page, " the %s%s\n", story->given.trim > 0 ? "trimmed " : "", end ? "end" : "start");
}

static void say_steps(isti_tree_page *page) {
    const isti_explanation *story = page->story;
    const char *device = ist_device_name(page->tree->placement->device);
    isti_say(page, "%s\n%s\n", isti_heading(page).text, isti_query_in_a_line(story).text);
    if (story->is_trimmed_away)
        isti_say(page, "the trim leaves nothing of it\n");
    else if (isti_is_moved(story))
        isti_say(page, "searched %s\n", ends_in_words(&story->query).text);
    for (uint64_t k = 0; k < isti_kept_steps(story); k++)
        say_step(page, &story->steps[k]);
    if (story->step_count > ISTI_MAX_STEPS)
        isti_say(page, "  and %s\n", isti_counted(story->step_count - ISTI_MAX_STEPS, "more step").text);
    if (!is_finite(&story->query))
        isti_say(page, "  a coordinate is not finite, so nothing is searched\n");
    isti_say(page, "\nanswer: %s\n", isti_answer_in_a_line(story).text);
    for (uint64_t k = 0; k < isti_placed_contacts(story); k++) {
        const ist_contact *contact = &story->contacts[k];
        isti_say(page, "  %s at t = %s, %s\n", triangle_in_words(page->tree, contact->triangle).text,
                 number(contact->t).text, point(contact->point, false).text);
    }
    say_past_end(page, 0);
    say_past_end(page, 1);
    isti_say(page, "%s visited, %s tested; ", isti_counted(story->answer.nodes_visited, "node").text,
             isti_counted(story->answer.triangles_tested, "triangle").text);
    if (page->tree->fault_count)
        isti_say(page, "%s was not asked, as the tree has %s\n", device,
                 isti_check_in_a_line(page->tree).text);
    else
        isti_say(page, "%s gives %s answer\n", device, story->answer.is_confirmed ? "the same" : "ANOTHER");
}

/* JSON */

static void put_ends(isti_json_writer *json, const ist_mesh_tree_query *query) {
    isti_json_put_triple(json, "start", query->start);
    isti_json_put_triple(json, query->is_ray ? "direction" : "end", query->end);
}

static void put_past_end(isti_json_writer *json, const ist_mesh_tree_answer *answer, int end) {
    if (answer->triangle_past[end] < 0)
        return;
    isti_json_begin_object(json, end ? "beyond_end" : "before_start");
    isti_json_put_integer(json, "triangle", answer->triangle_past[end]);
    isti_json_put_double(json, "distance", answer->distance_past[end]);
    isti_json_end(json);
}

static void put_node(isti_tree_page *page, const isti_step *step) {
    isti_json_writer *json = &page->json;
    uint8_t slots[ISTI_WIDTH];
    uint32_t count = list_slots(step, slots);
    isti_json_put_unsigned(json, "node", step->node);
    isti_json_begin_array(json, "children");
    for (uint32_t k = 0; k < count; k++) {
        const isti_slot *slot = &isti_slots_of(page->tree, step->node)[slots[k]];
        isti_json_begin_object(json, NULL);
        if (slot->holds == ISTI_HOLDS_NODE)
            isti_json_put_integer(json, "node", slot->link);
        if (slot->holds == ISTI_HOLDS_TRIANGLE)
            isti_json_put_integer(json, "triangle", ~slot->link);
        isti_json_put_string(json, "box", isti_name_of_mark(step->marks[slots[k]]));
        isti_json_end(json);
    }
    isti_json_end(json);
}

static void put_step(isti_tree_page *page, const isti_step *step) {
    static const char *const kinds[] = {[ISTI_STEP_PASS] = "stage",
                                        [ISTI_STEP_ROUND] = "round",
                                        [ISTI_STEP_NODE] = "node",
                                        [ISTI_STEP_TRIANGLE] = "triangle",
                                        [ISTI_STEP_UNPLACED] = "no_position"};
    isti_json_writer *json = &page->json;
    isti_json_begin_object(json, NULL);
    isti_json_put_string(json, "step", kinds[step->kind]);
    if (step->kind == ISTI_STEP_PASS)
        isti_json_put_string(json, "stage", stages[step->arithmetic]);
    if (step->kind == ISTI_STEP_NODE)
        put_node(page, step);
    if (step->kind == ISTI_STEP_TRIANGLE) {
        char reason[ISTI_REASON_BYTES];
        isti_give_reason(page->story, ~step->leaf->link, reason);
        isti_json_put_integer(json, "triangle", ~step->leaf->link);
        isti_json_put_string(json, "contact", verdicts[step->verdict][0]);
        isti_json_put_string(json, "arithmetic", arithmetics[step->arithmetic]);
        isti_json_put_string(json, "reason", reason);
    }
    isti_json_end(json);
}

static void put_steps(isti_tree_page *page) {
    const isti_explanation *story = page->story;
    isti_json_writer *json = &page->json;
    isti_begin_json(page);
    isti_json_put_string(json, "mode", ist_intersect_mode_name(story->query.mode));
    put_ends(json, &story->given);
    if (isti_is_moved(story)) {
        isti_json_begin_object(json, "searched");
        put_ends(json, &story->query);
        isti_json_end(json);
    }
    isti_json_begin_array(json, "steps");
    for (uint64_t k = 0; k < isti_kept_steps(story); k++)
        put_step(page, &story->steps[k]);
    isti_json_end(json);
    isti_json_put_unsigned(json, "steps_left_out", story->step_count - isti_kept_steps(story));
    isti_json_put_unsigned(json, "nodes_visited", story->answer.nodes_visited);
    isti_json_put_unsigned(json, "triangles_tested", story->answer.triangles_tested);
    isti_json_put_unsigned(json, "count", story->answer.contacts);
    isti_json_begin_array(json, "contacts");
    for (uint64_t k = 0; k < isti_placed_contacts(story); k++) {
        isti_json_begin_object(json, NULL);
        isti_json_put_integer(json, "triangle", story->contacts[k].triangle);
        isti_json_put_double(json, "t", story->contacts[k].t);
        isti_json_put_triple(json, "point", story->contacts[k].point);
        isti_json_end(json);
    }
    isti_json_end(json);
    put_past_end(json, &story->answer, 0);
    put_past_end(json, &story->answer, 1);
    isti_json_put_bool(json, "confirmed", story->answer.is_confirmed);
    isti_end_json(page);
}

ist_status isti_write_steps(isti_tree_page *page) {
    (page->options.is_json ? put_steps : say_steps)(page);
    return IST_OK;
}

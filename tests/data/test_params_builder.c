/* Building and checking params, which needs no device. This is also compiled as C++. */
#include <isthmus/isthmus.h>

#include "base/random.h"
#include "check.h"
#include "data/groups.h"

IST_RECORD(deep, (node, nodes, 2, 3), (hit_range, hits), (track_id, tracks, 2));
IST_PARAMS(forest, (node, nodes), (deep, deeps), (padded, events, hit), (element_id, list), (int32_t, pool));
IST_PARAMS(optics, (double, edges, element), (material_id, coats), (double, reals),
           IST_VALUE(ist_double_range, band));
IST_PARAMS(world, IST_GROUP(matter, matter), IST_GROUP(optics, optics), (double, reals), (knot_id, knots));

IST_PARAMS(physics, (double, energies), (double, cross_sections), (element_id, list),
           (ist_double_range, grids));
IST_ID(cross_sections);
IST_PARAMS(advised, (double, energies), (double, cross_sections, cross_sections),
           (cross_sections_range, grids));

static ist_resource *host;
static uint64_t seed = 1;

static int below(int limit) {
    return (int)(isti_random(&seed) % (uint64_t)limit);
}

/* What finishing would give. */
static ist_status try_finish(const ist_params_builder *builder) {
    ist_params *params = NULL;
    IST_TRY(ist_params_create(builder, host, NULL, &params));
    ist_params_release(params);
    return IST_OK;
}

#define CHECK_ENDS(b, status, words)                                                                         \
    do {                                                                                                     \
        CHECK_FAILS(try_finish((b).untyped), status, words);                                                 \
        ist_params_builder_release((b).untyped);                                                             \
    } while (0)

/* Three elements and three parts. */
static void add_elements(matter_builder b) {
    for (int k = 0; k < 3; k++) {
        element fresh = {1.0 + k, k, k};
        part only = {ist_params_push(b.elements, fresh), 1};
        ist_params_push(b.charges, 0);
        ist_params_push(b.parts, only);
    }
}

static matter_builder begin_matter(void) {
    matter_builder b;
    CHECK_OK(ist_params_begin(matter, &b));
    add_elements(b);
    return b;
}

static forest_builder begin_forest(void) {
    forest_builder b;
    CHECK_OK(ist_params_begin(forest, &b));
    return b;
}

static world_builder begin_world(int edges) {
    world_builder b;
    CHECK_OK(ist_params_begin(world, &b));
    add_elements(b.matter);
    while (edges--)
        ist_params_push(b.optics.edges, 1);
    return b;
}

static void pushes_and_appends_give_typed_ids_and_ranges(void) {
    forest_builder b = begin_forest();
    int32_t numbers[] = {4, 5, 6}, calls = 0;
    padded events[2];
    CHECK_OK(ist_type_blank(IST_TYPED(padded, events), 2));
    ist_int32_id first = ist_params_push(b.pool, ++calls);
    ist_int32_range rest = ist_params_append(b.pool, numbers + calls++, 2);
    CHECK(first.index == 0 && rest.begin.index == 1 && rest.end.index == 3 && calls == 2);
    ist_params_append(b.events, events, 2);
    hit_range wide = ist_params_append(b.events, events, 2);
    CHECK(wide.begin.index == 2 && wide.end.index == 4 && ist_params_next_id(b.events).index == 4);
    ist_params *params = NULL;
    CHECK_OK(ist_params_finish(&b, host, NULL, &params));
    CHECK(!b.untyped && ist_is_null(ist_params_push(b.pool, 1)));
    forest_view f;
    CHECK_OK(ist_view_on_host(ist_params_ref(params), IST_TYPED(forest_view, &f)));
    CHECK(ist_at(f.pool, first) == 1 && ist_item(ist_slice(f.pool, rest), 1) == 6);
    ist_params_release(params);
}

static void shared_spans_match_a_search_of_all_earlier_ones(void) {
    enum {
        SPANS = 1500,
        LONGEST = 5
    };
    static int32_t spans[SPANS][LONGEST];
    static ist_int32_range ranges[SPANS];
    forest_builder b = begin_forest();
    for (int k = 0; k < SPANS; k++) {
        int count = 1 + below(LONGEST), earlier = 0;
        for (int i = 0; i < count; i++)
            spans[k][i] = below(4);
        if (below(4) == 0)
            ist_params_append(b.pool, spans[k], count);
        int32_t next = ist_params_next_id(b.pool).index;
        ranges[k] = ist_params_append_shared(b.pool, spans[k], count);
        while (ist_range_count(ranges[earlier]) != count ||
               memcmp(spans[earlier], spans[k], sizeof spans[k]) != 0)
            earlier++;
        CHECK_EQUAL(ranges[k].begin.index, earlier == k ? next : ranges[earlier].begin.index);
        CHECK_EQUAL(ist_params_next_id(b.pool).index, next + (earlier == k ? count : 0));
    }
    ist_params *params = NULL;
    forest_view f;
    CHECK_OK(ist_params_finish(&b, host, NULL, &params));
    CHECK_OK(ist_view_on_host(ist_params_ref(params), IST_TYPED(forest_view, &f)));
    for (int k = 0; k < SPANS; k++)
        for (int i = 0; i < ist_range_count(ranges[k]); i++)
            CHECK_EQUAL(ist_at(f.pool, ist_range_at(ranges[k], i)), spans[k][i]);
    ist_params_release(params);
}

/* A search of all earlier ones would pass the test's time limit. */
static void half_a_million_spans_are_shared(void) {
    forest_builder b = begin_forest();
    for (int32_t k = 0; k < 1000000; k++) {
        int32_t number = k % 500000;
        CHECK_EQUAL(ist_params_append_shared(b.pool, &number, 1).begin.index, number);
    }
    ist_params_builder_release(b.untyped);
}

static void sharing_ignores_padding_but_not_the_sign_of_zero(void) {
    forest_builder b = begin_forest();
    for (int k = 0; k < 3; k++) {
        padded event;
        memset(&event, 0x11 * k, sizeof event);
        event.small = 1;
        event.large = k < 2 ? 0.0 : -0.0;
        event.cause.index = 0;
        memset(event.tail, 7, sizeof event.tail);
        CHECK_EQUAL(ist_params_append_shared(b.events, &event, 1).begin.index, k / 2);
    }
    ist_params_builder_release(b.untyped);
}

static void a_range_must_lie_within_its_collection(void) {
    const struct {
        part_range parts;
        const char *words;
    } cases[] = {{{{0}, {3}}, NULL},
                 {{{3}, {3}}, NULL},
                 {{{1}, {7}}, "matter.materials[0].parts ends at 7, past parts, which has 3 items"},
                 {{{4}, {4}}, "ends at 4"},
                 {{{2}, {1}}, "begins at 2 and ends at 1, which is no range"},
                 {{{-1}, {-1}}, "no range"}};
    for (size_t k = 0; k < ist_length(cases); k++) {
        matter_builder b = begin_matter();
        material fresh = {1, cases[k].parts};
        ist_params_push(b.materials, fresh);
        CHECK_ENDS(b, cases[k].words ? IST_BAD_DATA : IST_OK, cases[k].words ? cases[k].words : "");
    }
}

static void a_wrong_id_is_named_at_any_depth(void) {
    for (int round = 0; round < 100; round++) {
        deep deeps[4];
        CHECK_OK(ist_type_blank(IST_TYPED(deep, deeps), 4));
        int item = below(4), row = below(2), column = below(3), child = below(2), index = below(4);
        deeps[item].nodes[row][column].children[child].index = index;
        deeps[item].tracks[1].index = 1000; /* which nothing here indexes */
        forest_builder b = begin_forest();
        ist_params_append(b.nodes, deeps[(item + 1) % 4].nodes[0], 2);
        ist_params_append(b.deeps, deeps, 4);
        char words[200];
        snprintf(words, sizeof words,
                 "forest.deeps[%d].nodes[%d][%d].children[%d] is %d, past nodes, which has 2", item, row,
                 column, child, index);
        CHECK_ENDS(b, index < 2 ? IST_OK : IST_BAD_DATA, index < 2 ? "" : words);
    }
}

static void values_wide_ids_and_foreign_ids_are_checked(void) {
    matter_builder m = begin_matter();
    ist_params_set(m.world, ist_id_cast(material_id, 0));
    CHECK_ENDS(m, IST_BAD_DATA, "matter.world is 0, past materials, which has 0 items");
    forest_builder b = begin_forest();
    padded event = {0, 0, {INT64_MAX}};
    ist_params_push(b.events, event);
    CHECK_ENDS(b, IST_BAD_DATA, "events[0].cause is 9223372036854775807, past events, which has 1 item");
    b = begin_forest();
    element_id garbage = {-2};
    ist_params_push(b.list, garbage);
    CHECK_ENDS(b, IST_BAD_DATA, "forest.list[0] is -2, which is neither an index nor null");
}

static void collections_that_name_one_index_are_equally_long(void) {
    matter_builder m = begin_matter();
    ist_params_push(m.charges, 1);
    CHECK_ENDS(m, IST_BAD_DATA,
               "matter.charges has 4 items and elements has 3, but element_id selects from both");
    m = begin_matter();
    ist_params_push(m.loss.x, 1);
    CHECK_ENDS(m, IST_BAD_DATA, "matter.loss.y has 0 items and loss.x has 1");
    world_builder w = begin_world(2);
    CHECK_ENDS(w, IST_BAD_DATA, "world.optics.edges has 2 items and matter.elements has 3");
}

static void an_id_selects_from_the_nearest_collection(void) {
    double reals[] = {1, 2, 3};
    world_builder w = begin_world(3);
    ist_double_range outer = ist_params_append(w.reals, reals, 3);
    ist_params_set(w.optics.band, ist_params_append(w.optics.reals, reals, 2));
    CHECK_OK(try_finish(w.untyped));
    ist_params_set(w.optics.band, outer);
    CHECK_ENDS(w, IST_BAD_DATA, "world.optics.band ends at 3, past optics.reals, which has 2 items");
    w = begin_world(3);
    ist_params_push(w.optics.coats, ist_id_cast(material_id, 5));
    CHECK_ENDS(w, IST_BAD_DATA, "world.optics.coats[0] is 5, past matter.materials");
    w = begin_world(3);
    ist_params_push(w.matter.gain.x, 1);
    knot_id knot = ist_params_push(w.matter.gain.y, 1);
    ist_params_push(w.knots, ist_null(knot_id));
    CHECK_OK(try_finish(w.untyped));
    ist_params_push(w.knots, knot);
    CHECK_ENDS(
        w, IST_BAD_DATA,
        "knots[1] is 0, past matter.loss.x, which has 0 items; its type does not tell that from "
        "matter.gain.x, which has 1. If it is for the latter, store it in the group world.matter.gain");
}

static void collections_of_one_type_may_differ_in_length(void) {
    double reals[] = {1, 2, 3, 4, 5};
    physics_builder b;
    CHECK_OK(ist_params_begin(physics, &b));
    ist_params_push(b.grids, ist_params_append(b.energies, reals, 3));
    ist_double_range longer = ist_params_append(b.cross_sections, reals, 5);
    CHECK_OK(try_finish(b.untyped));
    ist_params_push(b.grids, longer);
    CHECK_ENDS(
        b, IST_BAD_DATA,
        "physics.grids[1] ends at 5, past energies, which has 3 items; its type does not tell that from "
        "cross_sections, which has 5. If it is for the latter, declare IST_ID(cross_sections), write that "
        "member as (..., cross_sections, cross_sections), and give this the type cross_sections_range");
    advised_builder advised;
    CHECK_OK(ist_params_begin(advised, &advised));
    ist_params_append(advised.energies, reals, 3);
    ist_params_push(advised.grids, ist_params_append(advised.cross_sections, reals, 5));
    CHECK_ENDS(advised, IST_OK, "");
}

static void the_first_failure_is_kept_until_the_finish(void) {
    matter_builder b = begin_matter();
    const part *none = NULL;
    part one = {{0}, 1};
    CHECK_EQUAL(ist_range_count(ist_params_append(b.parts, none, 2)), 0);
    CHECK(ist_is_null(ist_params_push(b.parts, one)));
    ist_params_set_name(b.parts, ist_null(part_id), "later");
    CHECK_ENDS(b, IST_INVALID_ARGUMENT, "matter.parts: the pointer to 2 items is null");
    b = begin_matter();
    ist_params_append(b.parts, &one, INT32_MAX - 2);
    CHECK_ENDS(b, IST_OVER_LIMIT,
               "has 3 items and cannot take 2147483645 more: part_id counts to 2147483647");
}

static void names_lead_to_ids_and_back(void) {
    forest_builder b = begin_forest();
    char name[16];
    for (int k = 0; k < 1000; k++) {
        snprintf(name, sizeof name, "n%d", k);
        ist_int32_id id = ist_params_push(b.pool, k);
        if (k % 3)
            ist_params_set_name(b.pool, id, name);
        CHECK_EQUAL(ist_params_named(b.pool, name).index, k % 3 ? k : -1);
    }
    ist_params *params = NULL;
    ist_int32_id id = {0};
    element_id other = {0};
    const char *found = NULL;
    CHECK_OK(ist_params_finish(&b, host, NULL, &params));
    for (ist_int32_id each = {0}; each.index < 1000; each.index++) {
        snprintf(name, sizeof name, "n%d", each.index);
        CHECK_OK(ist_params_name(params, "pool", IST_TYPED(ist_int32_id, &each), &found));
        CHECK(each.index % 3 ? found && strcmp(found, name) == 0 : !found);
        CHECK_EQUAL(ist_params_find(params, "pool", name, IST_TYPED(ist_int32_id, &id)) == IST_OK,
                    found != NULL);
        CHECK(!found || ist_same(id, each));
    }
    CHECK_FAILS(ist_params_find(params, "pool", "x", IST_TYPED(ist_int32_id, &id)), IST_INVALID_ARGUMENT,
                "forest.pool has no item named 'x'");
    CHECK_FAILS(ist_params_find(params, "pool", "n1", IST_TYPED(element_id, &other)), IST_INVALID_ARGUMENT,
                "expected ist_int32_id, not element_id");
    id.index = 1000;
    CHECK_FAILS(ist_params_name(params, "pool", IST_TYPED(ist_int32_id, &id), &found), IST_INVALID_ARGUMENT,
                "has 1000 items, so none at 1000");
    ist_params_release(params);
}

static void a_name_is_given_once_to_an_item_that_exists(void) {
    const struct {
        element_id id;
        const char *name, *words;
    } cases[] = {{{1}, "H", "matter.elements[1]: item 0 is named 'H' already"},
                 {{0}, "D", "is named 'H', so it cannot be 'D'"},
                 {{3}, "Be", "none at 3"},
                 {{1}, "", "null or empty"}};
    for (size_t k = 0; k < ist_length(cases); k++) {
        matter_builder b = begin_matter();
        ist_params_set_name(b.elements, ist_id_cast(element_id, 0), "H");
        ist_params_set_name(b.parts, ist_id_cast(part_id, 1), "H");
        ist_params_set_name(b.elements, cases[k].id, cases[k].name);
        CHECK_ENDS(b, IST_INVALID_ARGUMENT, cases[k].words);
    }
}

static void a_descriptor_alone_builds_and_inspects_params(void) {
    ist_field fields[] = {{"ids", IST_TYPE(element_id), 0, {0}, IST_FIELD_COLLECTION},
                          {"curve", IST_TYPE(curve_view), 16}};
    ist_type made = {"made", IST_TYPE_PARAMS, ISTI_NO_SCALAR, 16 + sizeof(curve_view), 8, NULL, NULL, fields,
                     2};
    ist_params_builder *whole = NULL, *ids = NULL, *scale = NULL;
    element_id items[] = {{7}, {8}};
    float two = 2;
    CHECK_OK(ist_params_builder_create(&made, &whole));
    CHECK_OK(ist_params_builder_member(whole, "ids", &ids));
    CHECK_OK(ist_params_builder_member(whole, "curve.scale", &scale));
    CHECK_FAILS(ist_params_builder_member(whole, "scale", &scale), IST_INVALID_ARGUMENT,
                "made has no member 'scale'");
    CHECK_OK(ist_params_builder_append(ids, IST_TYPED(element_id, items), 2, NULL, NULL));
    CHECK_OK(ist_params_builder_set_name(ids, 1, "eight"));
    CHECK_OK(ist_params_builder_set(scale, IST_TYPED(float, &two)));
    ist_params *params = NULL;
    ist_params_member member;
    CHECK_FAILS(try_finish(ids), IST_INVALID_ARGUMENT, "made.ids is only a member");
    CHECK_OK(ist_params_create(whole, host, NULL, &params));
    CHECK_OK(ist_params_describe_member(params, "ids", &member));
    CHECK(member.count == 2 && member.name_count == 1 && memcmp(member.items, items, sizeof items) == 0);
    CHECK_OK(ist_type_check_equal(IST_TYPE(ist_item_id), member.index));
    CHECK_OK(ist_params_describe_member(params, "curve.scale", &member));
    CHECK(!member.index && *(const float *)member.items == 2);
    ist_params_release(params);
    CHECK_FAILS(ist_params_builder_append(ids, IST_TYPED(float, &two), 1, NULL, NULL), IST_INVALID_ARGUMENT,
                "made.ids holds element_id, not float32");
    ist_params_builder_release(whole);

    fields[1].offset = 8;
    CHECK_FAILS(ist_params_builder_create(&made, &whole), IST_INVALID_ARGUMENT, "'ids' has no room");
    fields[0].role = IST_FIELD_COLUMN;
    CHECK_FAILS(ist_params_builder_create(&made, &whole), IST_INVALID_ARGUMENT, "'ids' is no collection");
    CHECK_FAILS(ist_params_builder_create(IST_TYPE(part), &whole), IST_INVALID_ARGUMENT, "no view of params");
}

int main(void) {
    CHECK_OK(ist_resource_parse("host", &host));
    RUN(pushes_and_appends_give_typed_ids_and_ranges);
    RUN(shared_spans_match_a_search_of_all_earlier_ones);
    RUN(half_a_million_spans_are_shared);
    RUN(sharing_ignores_padding_but_not_the_sign_of_zero);
    RUN(a_range_must_lie_within_its_collection);
    RUN(a_wrong_id_is_named_at_any_depth);
    RUN(values_wide_ids_and_foreign_ids_are_checked);
    RUN(collections_that_name_one_index_are_equally_long);
    RUN(an_id_selects_from_the_nearest_collection);
    RUN(collections_of_one_type_may_differ_in_length);
    RUN(the_first_failure_is_kept_until_the_finish);
    RUN(names_lead_to_ids_and_back);
    RUN(a_name_is_given_once_to_an_item_that_exists);
    RUN(a_descriptor_alone_builds_and_inspects_params);
    ist_resource_release(host);
    return 0;
}

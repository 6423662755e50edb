/* What the declaring macros give. It is also built as C++. */
#include <isthmus/isthmus.h>

#include "check.h"
#include "record/records.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum shade {
    LIGHT,
    DARK
} shade;

typedef struct legacy {
    struct legacy *next;
    shade tone;
    long long big;
    size_t size;
    const char *names[2];
} legacy;
IST_DESCRIBE(legacy, (ist_address, next), (uint32_t, tone), (int64_t, big), (uint64_t, size),
             (ist_address, names, 2));
IST_RECORD(wrapper, (double, weight), (legacy, inner));

/* clang-format off */
#define EIGHT(x) (char, x##0), (char, x##1), (char, x##2), (char, x##3), (char, x##4), (char, x##5), (char, x##6), (char, x##7)
IST_RECORD(widest, EIGHT(a), EIGHT(b), EIGHT(c), EIGHT(d), EIGHT(e), EIGHT(f), EIGHT(g), EIGHT(h));
/* clang-format on */

typedef struct parts {
    ISTI_COLLECTION_MEMBERS(IST_CONST_POINTER(part), IST_CONST_SPAN(part), part_id, part_range)
} parts;

static part some_parts[] = {{{0}, 0.5f}, {{1}, 0.25f}, {{2}, 0.125f}, {{3}, 0.0625f}};
static const parts all_parts = {some_parts, {4}};

static void check_field(const ist_type *type, uint32_t k, const char *name, const ist_type *of,
                        size_t offset) {
    CHECK(k < type->field_count && strcmp(type->fields[k].name, name) == 0);
    CHECK(type->fields[k].type == of);
    CHECK_EQUAL(type->fields[k].offset, offset);
}

static void a_descriptor_matches_its_struct(void) {
    const ist_type *type = IST_TYPE(material);
    CHECK(strcmp(type->name, "material") == 0 && type->kind == IST_TYPE_RECORD);
    CHECK(type->bytes == 48 && type->alignment == 8 && type->field_count == 4);
    CHECK(type->index == IST_TYPE(material_id));
    check_field(type, 0, "density", IST_TYPE(double), 0);
    check_field(type, 1, "parts", IST_TYPE(part_range), 8);
    check_field(type, 2, "color", IST_TYPE(float), 16);
    check_field(type, 3, "main_parts", IST_TYPE(part), 32);
    CHECK(type->fields[0].shape[0] == 0 && type->fields[2].shape[0] == 4 && type->fields[2].shape[1] == 0);
    const uint32_t *shape = IST_TYPE(node)->fields[1].shape;
    CHECK(shape[0] == 2 && shape[1] == 3 && shape[2] == 4);
    check_field(IST_TYPE(node), 2, "is_leaf", IST_TYPE(bool), 56);
    check_field(IST_TYPE(widest), 63, "h7", IST_TYPE(char), 63);
    CHECK_EQUAL(IST_TYPE(ball)->alignment, 16);
    CHECK(IST_TYPE(hit_id)->scalar == IST_INT64 && sizeof(hit_range) == 16 && sizeof(part_range) == 8);
}

static void a_described_struct_keeps_its_padding(void) {
    check_field(IST_TYPE(padded), 1, "large", IST_TYPE(double), 8);
    CHECK_EQUAL(IST_TYPE(padded)->bytes, 32);
    CHECK_OK(ist_type_check_storable(IST_TYPE(padded)));
}

static void a_pointer_at_any_depth_is_not_storable(void) {
    CHECK_FAILS(ist_type_check_storable(IST_TYPE(legacy)), IST_INVALID_ARGUMENT, "legacy.next is a pointer");
    CHECK_FAILS(ist_type_check_storable(IST_TYPE(wrapper)), IST_INVALID_ARGUMENT,
                "wrapper.inner.next is a pointer");
}

static void a_cast_that_does_not_fit_gives_null(void) {
    CHECK_EQUAL(ist_id_cast(track_id, INT32_MAX).index, INT32_MAX);
    CHECK_EQUAL(ist_id_cast(track_id, (uint8_t)200).index, 200);
    CHECK_EQUAL(ist_id_cast(track_id, (uint32_t)INT32_MAX + 1).index, -1);
    CHECK_EQUAL(ist_id_cast(track_id, INT64_C(1) << 32).index, -1);
    CHECK_EQUAL(ist_id_cast(track_id, -7).index, -1);
    CHECK_EQUAL(ist_id_cast(hit_id, INT64_MAX).index, INT64_MAX);
    CHECK_EQUAL(ist_id_cast(hit_id, (uint64_t)INT64_MAX + 1).index, -1);
    CHECK(ist_is_null(ist_null(hit_id)) && !ist_is_null(ist_id_cast(hit_id, 0)));
}

static void a_range_selects_its_items(void) {
    const part_range middle = {{1}, {3}};
    CHECK_EQUAL(ist_range_count(middle), 2);
    CHECK(ist_same(ist_range_at(middle, 1), ist_id_cast(part_id, 2)) && !ist_same(middle.begin, middle.end));
    for (int k = -1; k < 5; k++)
        CHECK_EQUAL(ist_range_has(middle, ist_id_cast(part_id, k)), k == 1 || k == 2);
    float sum = 0;
    IST_FOR_EACH (part_id, each, middle)
        sum += ist_at(all_parts, each).fraction + ist_load(all_parts, each).fraction;
    CHECK(sum == 0.75f);
    IST_CONST_SPAN(part) slice = ist_slice(all_parts, middle);
    CHECK(slice.data == some_parts + 1 && slice.count == 2);
    CHECK(ist_ids(all_parts).begin.index == 0 && ist_ids(all_parts).end.index == 4);
    parts_by_track map = {middle};
    CHECK_EQUAL(parts_by_track_at(map, ist_id_cast(track_id, 1)).index, 2);
}

static void a_span_reads_and_writes_by_integer(void) {
    int32_t values[] = {1, 2, 3, 4, 5};
    IST_SPAN(int32_t) span = {values, 5};
    int index = 1;
    ist_item(ist_subspan(span, 2, 3), index++) = 40;
    CHECK(values[3] == 40 && index == 2);
    CHECK_EQUAL(ist_load_item(ist_const_span(int32_t, span), 4), 5);
    CHECK_EQUAL(ist_subspan(span, 5, 0).count, 0);
    bool is_second = index == 2;
    CHECK_EQUAL(ist_item(span, is_second), 2);
    triple filled = triple_filled(2.5);
    CHECK(ist_length(filled.items) == 3 && ist_element(filled.items, 2) == 2.5);
}

static int calls;

static part_range counted_range(void) {
    const part_range middle = {{1}, {3}};
    calls++;
    return middle;
}

static int counted(int value) {
    calls++;
    return value;
}

/* A range may come from ist_take, which takes more each time. */
static void a_range_or_an_integer_is_evaluated_once(void) {
    CHECK(ist_range_count(counted_range()) == 2 && calls == 1);
    CHECK(ist_range_has(counted_range(), ist_id_cast(part_id, counted(2))) && calls == 3);
    CHECK(ist_range_at(counted_range(), counted(1)).index == 2 && calls == 5);
    CHECK(ist_slice(all_parts, counted_range()).data == some_parts + 1 && calls == 6);
    IST_SPAN(part) span = {some_parts, 4};
    CHECK(ist_subspan(span, counted(1), counted(2)).count == 2 && calls == 8);
    int visits = 0;
    IST_FOR_EACH (part_id, each, counted_range())
        visits++;
    CHECK(visits == 2 && calls == 9);
}

static void a_loop_over_a_range_nests_breaks_and_continues(void) {
    const hit_range wide = {{INT64_MAX - 4}, {INT64_MAX}};
    int visits = 0;
    IST_FOR_EACH (hit_id, outer, wide) {
        if (ist_same(outer, wide.begin))
            continue;
        IST_FOR_EACH (hit_id, inner, wide) {
            if (ist_same(inner, outer))
                break;
            visits++;
        }
    }
    CHECK_EQUAL(visits, 1 + 2 + 3);
    CHECK(ist_range_count(wide) == 4 && ist_range_at(wide, 3).index == INT64_MAX - 1);
    CHECK(ist_range_has(wide, wide.begin) && !ist_range_has(wide, wide.end) &&
          !ist_range_has(wide, ist_null(hit_id)));
}

#if IST_CHECK_BOUNDS
/* Reads out of bounds in the given way. */
static float stray(int way) {
    IST_SPAN(part) span = {some_parts, 3};
    part_range past = {{2}, {5}}, backward = {{2}, {1}};
    parts_by_track map = {past};
    material mixture = {0};
    switch (way) {
    case 0:
        return ist_item(span, 3).fraction;
    case 1:
        return ist_item(span, -1).fraction;
    case 2:
        return ist_at(all_parts, ist_null(part_id)).fraction;
    case 3:
        return ist_load(all_parts, ist_id_cast(part_id, 4)).fraction;
    case 4:
        return (float)ist_slice(all_parts, past).count;
    case 5:
        return (float)ist_slice(all_parts, backward).count;
    case 6:
        return (float)ist_subspan(span, 1, UINT64_MAX).count;
    case 7:
        return (float)ist_range_at(past, 3).index;
    case 8:
        return (float)parts_by_track_at(map, ist_null(track_id)).index;
    default:
        return ist_element(mixture.color, way);
    }
}

static void a_stray_index_aborts_and_names_its_place(void) {
    for (int way = 0; way <= 9; way++) {
        int ends[2], status = 0;
        CHECK(pipe(ends) == 0);
        pid_t child = fork();
        if (child == 0) {
            dup2(ends[1], STDERR_FILENO);
            _Exit(stray(way) > 0);
        }
        char message[1024] = "";
        close(ends[1]);
        CHECK(read(ends[0], message, sizeof message - 1) > 0 && strstr(message, ": out of bounds: "));
        CHECK(strstr(message, way == 8 ? "records.h:" : "test_declarations.c"));
        CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
        close(ends[0]);
    }
}
#endif

IST_RECORD(plain, (int, number), (int, pair, 2));
IST_PARAMS(plains, (int, numbers), IST_VALUE(int, limit));
IST_ARGUMENTS(plain_arguments, (int, number), (IST_SPAN(int), span), (IST_CONST_SPAN(int), const_span),
              (IST_POINTER(int), pointer), (IST_CONST_POINTER(int), const_pointer),
              (IST_APPENDER(int), appender), (IST_STACK(int), stack), (IST_JAGGED(int), jagged),
              (IST_CONST_JAGGED(int), const_jagged));

static void int_means_int32_t(void) {
    CHECK(IST_TYPE(plain)->fields[1].type == IST_TYPE(int32_t));
    CHECK(IST_TYPE(plains_view)->fields[0].type == IST_TYPE(int32_t));
    CHECK(IST_TYPE(plain_arguments)->fields[1].type == IST_TYPE(IST_SPAN(int32_t)));
    CHECK(IST_TYPE(plain_arguments)->fields[8].type == IST_TYPE(IST_CONST_JAGGED(int32_t)));
    IST_SHARED_SPAN(int) shared;
    CHECK_EQUAL(sizeof *shared.data, 4);
}

int main(void) {
    RUN(a_descriptor_matches_its_struct);
    RUN(int_means_int32_t);
    RUN(a_described_struct_keeps_its_padding);
    RUN(a_pointer_at_any_depth_is_not_storable);
    RUN(a_cast_that_does_not_fit_gives_null);
    RUN(a_range_selects_its_items);
    RUN(a_span_reads_and_writes_by_integer);
    RUN(a_range_or_an_integer_is_evaluated_once);
    RUN(a_loop_over_a_range_nests_breaks_and_continues);
#if IST_CHECK_BOUNDS
    RUN(a_stray_index_aborts_and_names_its_place);
#endif
    return 0;
}

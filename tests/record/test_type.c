#include <isthmus/type.h>

#include "check.h"
#include "record/other_file.h"
#include "record/records.h"

#include <pthread.h>

#define THREADS 4
#define RACED_TYPES 500

static const ist_type *intern(const ist_type *type) {
    CHECK_OK(ist_type_intern(type, &type));
    return type;
}

static ist_type record_of(const char *name, size_t bytes, const ist_field *fields, uint32_t count) {
    return (ist_type){name,           IST_TYPE_RECORD,  .bytes = bytes,
                      .alignment = 4, .fields = fields, .field_count = count};
}

static void equal_types_of_two_files_have_one_copy(void) {
    CHECK(other_element != IST_TYPE(element) && intern(other_element) == intern(IST_TYPE(element)));
    CHECK(intern(intern(other_element)) == intern(other_element));
    CHECK(intern(IST_TYPE(material))->fields[3].type == intern(IST_TYPE(part)));
    CHECK_OK(ist_type_check_equal(IST_TYPE(element), other_element));
}

static void a_difference_is_named(void) {
    CHECK_FAILS(ist_type_check_equal(IST_TYPE(int32_t), IST_TYPE(int64_t)), IST_INVALID_ARGUMENT,
                "expected int32, not int64");
    CHECK_FAILS(ist_type_check_equal(IST_TYPE(part_id), IST_TYPE(element_id)), IST_INVALID_ARGUMENT,
                "expected part_id, not element_id");
    CHECK_FAILS(ist_type_check_equal(IST_TYPE(part), other_part), IST_INVALID_ARGUMENT,
                "two declarations of part differ: field 'fraction': expected float32, not int32");
    CHECK_FAILS(ist_type_check_equal(IST_TYPE(material), other_material), IST_INVALID_ARGUMENT,
                "field 'main_parts': two declarations of part differ");
    CHECK_FAILS(ist_type_check_equal(IST_TYPE(ball), other_ball), IST_INVALID_ARGUMENT,
                "aligned to 16, not 16 aligned to 4");
    CHECK_FAILS(ist_type_check_equal(IST_TYPE(IST_SPAN(float)), IST_TYPE(IST_CONST_SPAN(float))),
                IST_INVALID_ARGUMENT, "expected span of float32, not read-only span of float32");
}

static void the_copy_outlives_a_descriptor_made_at_run_time(void) {
    char name[] = "pair", field_name[] = "both";
    ist_field field = {field_name, IST_TYPE(float), 0, {2}};
    ist_type pair = record_of(name, 8, &field, 1);
    const ist_type *kept = intern(&pair);
    name[0] = field_name[0] = 'x';
    CHECK(strcmp(kept->name, "pair") == 0 && strcmp(kept->fields[0].name, "both") == 0);
    CHECK(intern(&pair) != kept);
}

static void check_refused(ist_type type, ist_status status, const char *words) {
    const ist_type *out = NULL;
    CHECK_FAILS(ist_type_intern(&type, &out), status, words);
}

static void check_second_field_refused(ist_field second, const char *words) {
    ist_field fields[] = {{"a", IST_TYPE(float), 0}, second};
    check_refused(record_of("pair", 8, fields, 2), IST_INVALID_ARGUMENT, words);
}

static void a_malformed_descriptor_is_refused(void) {
    const ist_type *number = IST_TYPE(float);
    check_second_field_refused((ist_field){NULL, number, 4}, "type 'pair': a field has no name");
    check_second_field_refused((ist_field){"a", number, 4}, "'a' appears twice");
    check_second_field_refused((ist_field){"b", NULL, 4}, "'b' has no type");
    check_second_field_refused((ist_field){"b", number, 2}, "list fields in order");
    check_second_field_refused((ist_field){"b", number, SIZE_MAX}, "passes the end");
    check_second_field_refused((ist_field){"b", number, 4, {2}}, "passes the end");
    check_second_field_refused((ist_field){"b", number, 4, {0, 1}}, "a length of 0");
    check_second_field_refused((ist_field){"b", number, 4, {1u << 30, 1u << 30, 16}}, "longer than any type");
    check_second_field_refused((ist_field){"b", number, 4, .role = IST_FIELD_COLUMN}, "has a role");
    check_second_field_refused((ist_field){"b", number, 4, .index = number}, "no id");
    check_second_field_refused((ist_field){"b", number, 4, .reserved = {1}}, "reserved");
    ist_field only = {"a", number, 0}, view = {"a", IST_TYPE(IST_POINTER(float)), 0};
    check_refused(record_of("holder", 8, &view, 1), IST_INVALID_ARGUMENT, "'a' is a view");
    check_refused(record_of("pair", 8, &only, 1), IST_INVALID_ARGUMENT, "no field covers bytes 4 to 7");
    check_refused(record_of("pair", 6, &only, 1), IST_INVALID_ARGUMENT, "multiple of its alignment");
    check_refused(record_of("pair", 4, NULL, 1), IST_INVALID_ARGUMENT, "has no fields");
    check_refused(record_of("", 4, &only, 1), IST_INVALID_ARGUMENT, "a type has no name");
    check_refused(record_of("pair", 4, &only, 5000), IST_OVER_LIMIT, "5000 fields");
    check_refused((ist_type){"zero"}, IST_INVALID_ARGUMENT, "0 is no kind of type");
    check_refused((ist_type){"int32", IST_TYPE_NUMBER, IST_INT64, 4, 4}, IST_INVALID_ARGUMENT, "its scalar");
    check_refused((ist_type){"r", IST_TYPE_RANGE, .bytes = 8, 4}, IST_INVALID_ARGUMENT, "two of its index");
    check_refused((ist_type){"span", IST_TYPE_SPAN, .bytes = 16, 8}, IST_INVALID_ARGUMENT, "no item");
}

static void nesting_has_a_limit_and_a_cycle_passes_it(void) {
    ist_field field = {"inner", IST_TYPE(float), 0};
    ist_type outer = record_of("nest", 4, &field, 1);
    for (int depth = 2; depth <= IST_TYPE_MAX_DEPTH; depth++)
        field.type = intern(&outer);
    check_refused(outer, IST_OVER_LIMIT, "nests more than 32 deep");
    field.type = &outer;
    check_refused(outer, IST_OVER_LIMIT, "holds itself");
}

static void a_blank_has_null_ids_and_zeros(void) {
    material values[2], expected = {.main_parts = {{{-1}}, {{-1}}}};
    memset(values, 0x55, sizeof values);
    CHECK_OK(ist_type_blank(IST_TYPED(material, values), 2));
    CHECK(memcmp((char *)&values[0], (char *)&expected, sizeof expected) == 0);
    CHECK(memcmp((char *)&values[1], (char *)&expected, sizeof expected) == 0);
    padded wide = {1, 1, {1}};
    CHECK_OK(ist_type_blank(IST_TYPED(padded, &wide), 1));
    CHECK(wide.small == 0 && wide.cause.index == -1);
    CHECK_FAILS(ist_type_blank(IST_TYPE(IST_SPAN(part)), values, 1), IST_INVALID_ARGUMENT, "no value");
}

static void *intern_many(void *found) {
    for (uint32_t k = 0; k < RACED_TYPES; k++) {
        ist_field field = {"values", IST_TYPE(float), 0, {k + 1}};
        ist_type type = record_of("raced", sizeof(float) * (k + 1), &field, 1);
        ((const ist_type **)found)[k] = intern(&type);
    }
    return NULL;
}

static void threads_that_race_get_one_copy(void) {
    static const ist_type *found[THREADS][RACED_TYPES];
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++)
        CHECK(pthread_create(&threads[t], NULL, intern_many, found[t]) == 0);
    for (int t = 0; t < THREADS; t++) {
        pthread_join(threads[t], NULL);
        CHECK(memcmp(found[t], found[0], sizeof found[0]) == 0);
    }
}

int main(void) {
    RUN(equal_types_of_two_files_have_one_copy);
    RUN(a_difference_is_named);
    RUN(the_copy_outlives_a_descriptor_made_at_run_time);
    RUN(a_malformed_descriptor_is_refused);
    RUN(nesting_has_a_limit_and_a_cycle_passes_it);
    RUN(a_blank_has_null_ids_and_zeros);
    RUN(threads_that_race_get_one_copy);
    return 0;
}

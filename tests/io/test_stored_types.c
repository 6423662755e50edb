/* What the Python tests cannot reach: declared types, params, misuse, and many damaged descriptions. */
#include "check.h"

#include <isthmus/prelude/params.h>

#include "base/random.h"
#include "io/npy_item.h"
#include "io/schema.h"
#include "record/convert.h"

IST_ID64(event);
IST_ALIGNED_RECORD(old_hit, 16, (float, e), (int32_t, layer), (old_hit_id, next), (char, tag, 4));
IST_RECORD(hit, (double, energy), (event_range, events), (hit_id, next), (ist_double_id, weight));

typedef struct padded {
    bool is_on;
    hit hits[2][3];
    int16_t count;
} padded;
IST_DESCRIBE(padded, (bool, is_on), (hit, hits, 2, 3), (int16_t, count));

typedef struct linked {
    const void *next;
} linked;
IST_DESCRIBE(linked, (ist_address, next));

IST_PARAMS(optics, (float, table), IST_VALUE(hit_id, first));
IST_PARAMS(old_scene, (old_hit, hits), IST_VALUE(float, cut), (char, notes));
IST_PARAMS(scene, IST_GROUP(optics, light), (hit, hits), (padded, extras, event), IST_VALUE(double, cutoff));

static isti_text schema_of(const ist_type *type) {
    isti_json_writer writer = {0};
    CHECK_OK(isti_schema_write(&writer, NULL, type));
    return writer.text;
}

static ist_status read_schema(isti_span text, const ist_type **out) {
    isti_json *root = NULL;
    IST_TRY(isti_json_parse(text, &root));
    ist_status status = isti_schema_read(root, NULL, out);
    isti_json_release(root);
    return status;
}

static void declared_types_come_back_as_the_very_same(void) {
    const ist_type *types[] = {IST_TYPE(double),      IST_TYPE(bool),    IST_TYPE(char),
                               IST_TYPE(event_range), IST_TYPE(old_hit), IST_TYPE(padded),
                               IST_TYPE(scene_view)};
    for (size_t k = 0; k < ISTI_LENGTH(types); k++) {
        const ist_type *interned = NULL, *read = NULL;
        isti_text text = schema_of(types[k]);
        CHECK_OK(ist_type_intern(types[k], &interned));
        CHECK_OK(read_schema((isti_span){text.bytes, text.length}, &read));
        CHECK(read == interned);
        isti_text_release(&text);
    }
}

static void what_could_not_be_read_back_is_not_written(void) {
    const ist_type *latin = NULL;
    isti_json_writer writer = {0};
    CHECK_OK(ist_type_make_record("r", &(ist_field){"\xe9", IST_TYPE(float)}, 1, &latin));
    CHECK_FAILS(isti_schema_write(&writer, NULL, latin), IST_INVALID_ARGUMENT, "not UTF-8");
    CHECK_FAILS(isti_schema_write(&writer, NULL, IST_TYPE(linked)), IST_INVALID_ARGUMENT, "linked.next");
    CHECK_FAILS(isti_npy_header_write(&(isti_npy_array){latin}, &writer.text), IST_INVALID_ARGUMENT,
                "not UTF-8");
    CHECK_FAILS(isti_npy_header_write(&(isti_npy_array){IST_TYPE(linked)}, &writer.text),
                IST_INVALID_ARGUMENT, "address");
    CHECK_EQUAL(writer.text.length, 0);
}

/* A copy of exactly its length, with a few bytes replaced by others of the text, and perhaps cut off. */
static isti_span damaged(const isti_text *text, uint64_t *seed) {
    size_t length = isti_random(seed) % 8 ? text->length : 1 + isti_random(seed) % text->length;
    char *bytes = malloc(length);
    CHECK(bytes);
    memcpy(bytes, text->bytes, length);
    for (uint64_t left = 1 + isti_random(seed) % 2; left > 0; left--) {
        char byte = text->bytes[isti_random(seed) % text->length];
        bytes[isti_random(seed) % length] = (char)(isti_random(seed) % 8 ? byte : (char)isti_random(seed));
    }
    return (isti_span){bytes, length};
}

static void a_damaged_schema_is_refused_or_gives_a_sound_type(void) {
    isti_text text = schema_of(IST_TYPE(scene_view));
    for (uint64_t seed = 1, round = 0; round < 3000; round++) {
        isti_span bytes = damaged(&text, &seed);
        const ist_type *type = NULL;
        ist_conversion *conversion = NULL;
        ist_status status = read_schema(bytes, &type);
        CHECK(status == IST_OK || status == IST_BAD_DATA || status == IST_OVER_LIMIT);
        if (status == IST_OK &&
            ist_conversion_create(type, IST_TYPE(scene_view), NULL, &conversion) == IST_OK)
            ist_conversion_release(conversion);
        free((void *)bytes.text);
    }
    isti_text_release(&text);
}

static void a_damaged_npy_header_is_refused_or_gives_a_sound_type(void) {
    isti_text text = {0};
    const isti_npy_array array = {IST_TYPE(padded), 1, (uint64_t[]){1}};
    CHECK_OK(isti_npy_header_write(&array, &text));
    for (uint64_t seed = 2, round = 0; round < 10000; round++) {
        isti_span bytes = damaged(&text, &seed);
        isti_npy_header header;
        isti_npy_item item = {0};
        ist_status status = isti_npy_header_parse(bytes, &header);
        if (status == IST_OK && isti_npy_header_check(&header, &array) != IST_OK)
            status = isti_npy_item_create(&header, "item", &item);
        CHECK(status == IST_OK || status == IST_BAD_DATA || status == IST_OVER_LIMIT);
        if (status == IST_OK && item.type) {
            void *stored = calloc(1, item.stored_bytes), *value = malloc(item.type->bytes);
            isti_npy_item_unpack(&item, stored, 1, value);
            free(stored);
            free(value);
        }
        isti_npy_item_release(&item);
        free((void *)bytes.text);
    }
    isti_text_release(&text);
}

static isti_field_source source_of(const ist_conversion *conversion, uint32_t index) {
    isti_field_source source;
    CHECK_OK(isti_conversion_field(conversion, index, &source));
    return source;
}

static ist_status note_change(void *context, const ist_conversion_change *change) {
    char *notes = context;
    sprintf(notes + strlen(notes), "%c%s ", " -+=^"[change->kind], change -> path);
    return IST_OK;
}

static void params_convert_member_by_member(void) {
    const ist_conversion_alias aliases[] = {{"hits.energy", "e"}, {"cutoff", "cut"}};
    char notes[256] = "";
    ist_conversion_options options = {aliases, 2, .on_change = note_change, .context = notes};
    ist_conversion *whole = NULL;
    CHECK_OK(ist_conversion_create(IST_TYPE(old_scene_view), IST_TYPE(scene_view), &options, &whole));
    CHECK(strcmp(notes, "-notes +light -hits.layer -hits.tag =hits.energy ^hits.energy +hits.events "
                        "+hits.weight +extras =cutoff ^cutoff ") == 0);
    hit made;
    CHECK_OK(ist_conversion_apply(source_of(whole, 1).conversion, &(old_hit){1.5f, 2, {7}}, 1, &made));
    CHECK(made.energy == 1.5 && made.next.index == 7 && ist_is_null(made.weight));
    hit_id first = {0};
    CHECK(!source_of(whole, 0).stored);
    CHECK_OK(ist_conversion_apply(source_of(source_of(whole, 0).conversion, 1).conversion, NULL, 1, &first));
    CHECK(ist_is_null(first));
    CHECK(strcmp(source_of(whole, 3).stored->name, "cut") == 0);
    CHECK_FAILS(ist_conversion_apply(whole, notes, 1, notes), IST_INVALID_ARGUMENT, "one by one");
    ist_conversion_release(whole);

    options = (ist_conversion_options){&(ist_conversion_alias){"cutoff", "notes"}, 1};
    CHECK_FAILS(ist_conversion_create(IST_TYPE(old_scene_view), IST_TYPE(scene_view), &options, &whole),
                IST_BAD_DATA, "cutoff is stored as a collection of char, and cannot become float64");
}

static void columns_convert_from_adjacent_values(void) {
    ist_conversion_options options = {&(ist_conversion_alias){"energy", "e"}, 1, &(hit){.weight = {5}}};
    ist_conversion *whole = NULL;
    CHECK_OK(ist_conversion_create(IST_TYPE(old_hit), IST_TYPE(hit), &options, &whole));
    double energies[2];
    ist_double_id weights[2];
    CHECK_OK(ist_conversion_apply(source_of(whole, 0).conversion, (float[]){1, 2}, 2, energies));
    CHECK_OK(ist_conversion_apply(source_of(whole, 3).conversion, NULL, 2, weights));
    CHECK(energies[1] == 2 && weights[1].index == 5);
    CHECK(isti_conversion_is_copy(source_of(whole, 2).conversion) && !isti_conversion_is_copy(whole));
    ist_conversion_release(whole);
}

static void equal_types_are_one_copy_unless_they_have_bools_or_padding(void) {
    const ist_type *types[] = {IST_TYPE(hit), IST_TYPE(event_range), IST_TYPE(bool), IST_TYPE(padded)};
    for (size_t k = 0; k < ISTI_LENGTH(types); k++) {
        ist_conversion *conversion = NULL;
        CHECK_OK(ist_conversion_create(types[k], types[k], NULL, &conversion));
        CHECK_EQUAL(isti_conversion_is_copy(conversion), k < 2);
        ist_conversion_release(conversion);
    }
}

static ist_status refuse_change(void *context, const ist_conversion_change *change) {
    return context ? ist_fail(IST_CANCELLED, "%s %s", (const char *)context, change->path) : IST_CANCELLED;
}

static void misuse_of_a_conversion_is_refused(void) {
    const ist_type *from = IST_TYPE(old_hit), *to = IST_TYPE(hit);
    ist_conversion *c = NULL;
    ist_conversion_options typo = {&(ist_conversion_alias){"energy.x", "e"}, 1},
                           strict = {.on_change = refuse_change, "no"};
    CHECK_FAILS(ist_conversion_create(from, to, &typo, &c), IST_INVALID_ARGUMENT,
                "'energy.x', but hit has no");
    CHECK_FAILS(ist_conversion_create(from, to, &strict, &c), IST_CANCELLED, "no e");
    strict.context = NULL;
    CHECK_FAILS(ist_conversion_create(from, to, &strict, &c), IST_CANCELLED, "hit.e would be dropped");
    CHECK_FAILS(ist_conversion_create(from, IST_TYPE(linked), NULL, &c), IST_INVALID_ARGUMENT, "linked.next");
    CHECK_OK(ist_conversion_create(from, to, NULL, &c));
    hit made;
    isti_field_source source;
    CHECK_FAILS(ist_conversion_apply(c, NULL, 1, &made), IST_INVALID_ARGUMENT, "'stored' is null");
    CHECK_FAILS(ist_conversion_apply(c, &made, SIZE_MAX, &made), IST_INVALID_ARGUMENT, "no memory holds");
    CHECK_FAILS(isti_conversion_apply_strided(c, &made, 4, 1, &made, 0), IST_INVALID_ARGUMENT,
                "strides of 4");
    CHECK_FAILS(isti_conversion_field(c, 4, &source), IST_INVALID_ARGUMENT, "no field 4");
    CHECK_OK(ist_conversion_apply(c, NULL, 0, NULL));
    ist_conversion_release(c);
}

int main(void) {
    RUN(declared_types_come_back_as_the_very_same);
    RUN(what_could_not_be_read_back_is_not_written);
    RUN(a_damaged_schema_is_refused_or_gives_a_sound_type);
    RUN(a_damaged_npy_header_is_refused_or_gives_a_sound_type);
    RUN(params_convert_member_by_member);
    RUN(columns_convert_from_adjacent_values);
    RUN(equal_types_are_one_copy_unless_they_have_bools_or_padding);
    RUN(misuse_of_a_conversion_is_refused);
    return 0;
}

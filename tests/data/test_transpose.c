/* Usage: test_transpose DEVICE
 *
 * Tables of records that are described at run time, against plain loops over their bytes. */
#include "base/checked.h"
#include "base/random.h"
#include "data/rig.h"

#define MOST_FIELDS 80
#define GUARD 0xa5

static uint64_t seed = 1;

static size_t width_of(const ist_field *field) {
    return field->type->bytes * isti_max(field->shape[0], 1);
}

/* Some have padding, some are packed, and some pass a launch's window in bytes or in fields. */
static const ist_type *random_record(void) {
    const ist_type *items[] = {IST_TYPE(uint8_t), IST_TYPE(int16_t), IST_TYPE(float), IST_TYPE(double)};
    ist_field fields[MOST_FIELDS];
    char names[MOST_FIELDS][8];
    ist_type row = {"drawn", IST_TYPE_RECORD, .alignment = 1, .fields = fields};
    row.field_count = 1 + (uint32_t)below(below(4) ? 8 : MOST_FIELDS);
    bool is_packed = below(5) == 0;
    uint64_t least = below(3), kinds = 1 + below(4 - least);
    for (uint32_t k = 0; k < row.field_count; k++) {
        const ist_type *item = items[least + below(kinds)];
        size_t alignment = is_packed ? 1 : item->alignment;
        snprintf(names[k], sizeof names[k], "f%u", k % MOST_FIELDS);
        fields[k] = (ist_field){names[k], item, isti_align_up(row.bytes, alignment)};
        if (below(4) == 0)
            fields[k].shape[0] = 1 + (uint32_t)below(below(6) ? 5 : 200);
        row.bytes = fields[k].offset + width_of(&fields[k]);
        row.alignment = isti_max(row.alignment, alignment);
    }
    row.bytes = isti_align_up(row.bytes, row.alignment);
    const ist_type *interned = NULL;
    CHECK_OK(ist_type_intern(&row, &interned));
    return interned;
}

static uint8_t *random_bytes(size_t bytes) {
    uint8_t *data = malloc(bytes + sizeof(uint64_t));
    for (size_t i = 0; i < bytes; i += sizeof(uint64_t))
        memcpy(data + i, &(uint64_t){isti_random(&seed)}, sizeof(uint64_t));
    return data;
}

static void check_columns(const ist_table *table, const uint8_t *records) {
    const ist_type *row = ist_table_row_type(table);
    CHECK(ist_table_type(table) == row);
    uint64_t count = ist_table_count(table);
    uint8_t *column = malloc(count * row->bytes + 1);
    for (const ist_field *field = row->fields; field < row->fields + row->field_count; field++) {
        size_t width = width_of(field);
        CHECK_OK(ist_table_read_column(table, field->name, 0, count, stream, field->type, column));
        for (uint64_t i = 0; i < count; i++)
            CHECK(memcmp(column + i * width, records + i * row->bytes + field->offset, width) == 0);
    }
    free(column);
}

/* The records lie `margin` bytes into a block, whose other bytes must not change. */
static void check_read(const ist_table *table, uint64_t first, uint64_t count, ist_resource *resource,
                       const uint8_t *records) {
    const ist_type *row = ist_table_row_type(table);
    size_t margin = row->alignment * (1 + below(4)), bytes = count * row->bytes + 2 * margin;
    uint8_t *expected = memset(malloc(bytes), GUARD, bytes), *found = malloc(bytes);
    memset(expected + margin, 0, count * row->bytes);
    for (uint64_t i = 0; i < count; i++)
        for (const ist_field *field = row->fields; field < row->fields + row->field_count; field++)
            memcpy(expected + margin + i * row->bytes + field->offset,
                   records + (first + i) * row->bytes + field->offset, width_of(field));
    void *block = NULL;
    CHECK_OK(ist_allocate(resource, bytes, 0, NULL, &block));
    CHECK_OK(ist_stream_wait(ist_stream_default(ist_resource_space(resource).device)));
    CHECK_OK(ist_copy(memset(found, GUARD, bytes), bytes, NULL, block));
    CHECK_OK(ist_stream_wait(ist_stream_default(ist_resource_space(resource).device)));
    CHECK_OK(ist_table_read(table, first, count, stream, row, (char *)block + margin));
    CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(ist_copy(block, bytes, NULL, found));
    CHECK(memcmp(found, expected, bytes) == 0);
    ist_deallocate(resource, block, bytes, NULL);
    free(found);
    free(expected);
}

static void convert_both_ways(const ist_type *row, uint64_t count, ist_resource *own, ist_resource *other) {
    uint64_t first = below(count), changed = below(count - first + 1);
    uint8_t *records = random_bytes(count * row->bytes), *changes = random_bytes(changed * row->bytes);
    ist_table *table = NULL;
    ist_vector *vector = NULL;
    CHECK_OK(ist_table_create(row, below(count), own,
                              ist_resource_space(own).device == device ? stream : NULL, &table));
    CHECK_OK(ist_stream_wait(ist_stream_default(ist_resource_space(own).device)));
    CHECK_OK(ist_vector_create(row, other, &vector));
    CHECK_OK(ist_vector_append(vector, row, records, count, stream));
    CHECK_OK(ist_table_append(table, row, ist_vector_data(vector), count, stream));
    CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(ist_vector_write(vector, first, row, changes, changed, stream));
    memcpy(records + first * row->bytes, changes, changed * row->bytes);
    CHECK_OK(ist_table_write(table, first, row, (char *)ist_vector_data(vector) + first * row->bytes, changed,
                             stream));
    if (ist_resource_space(own).device == device || ist_resource_space(own).kind == IST_MEMORY_HOST)
        check_columns(table, records);
    check_read(table, 0, count, other, records);
    check_read(table, first, changed, other, records);
    ist_vector_release(vector);
    ist_table_release(table);
    free(changes);
    free(records);
}

static void records_of_any_layout_convert_between_any_two_spaces(void) {
    for (int round = 0; round < 12 * SPACES * SPACES; round++) {
        const ist_type *row = random_record();
        uint64_t count = 1 + below(below(3) ? 60000 / row->bytes + 70 : 70);
        convert_both_ways(row, count, pools[round % SPACES], pools[round / SPACES % SPACES]);
    }
}

static void records_that_pass_the_buffer_convert_in_parts(void) {
    const ist_field fields[] = {{"a", IST_TYPE(double), 0, {100}}, {"b", IST_TYPE(float), 800}};
    const ist_type row = {"wide", IST_TYPE_RECORD, 0, 808, 8, .fields = fields, .field_count = 2};
    convert_both_ways(&row, 21000, pools[IST_MEMORY_DEVICE], pools[IST_MEMORY_HOST]);
    convert_both_ways(&row, 21000, pools[IST_MEMORY_HOST], pools[IST_MEMORY_DEVICE]);
}

static void records_convert_to_and_from_a_table_on_another_device(void) {
    for (int kind = IST_MEMORY_DEVICE; kind < SPACES; kind++) {
        ist_resource *far = new_pool(get_device("emu:1"), (ist_memory_kind)kind);
        for (int near = IST_MEMORY_DEVICE; near < SPACES; near++)
            convert_both_ways(random_record(), 100, far, pools[near]);
        release_pool(far);
    }
}

int main(int argc, char **argv) {
    start_tests(argc, argv);
    RUN(records_of_any_layout_convert_between_any_two_spaces);
    RUN(records_that_pass_the_buffer_convert_in_parts);
    if (device != ist_device_cpu())
        RUN(records_convert_to_and_from_a_table_on_another_device);
    end_tests();
    return 0;
}

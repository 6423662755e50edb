/* DLPack in C. test_declared_abis.py checks the structs that it looks into against DLPack's own header. */
#include "check.h"

#include <isthmus/isthmus.h>

#include "io/dlpack/abi.h"

IST_RECORD(hit, (double, energy), (float, at, 3), (char, tag, 4));
IST_RECORD(cell, (float, density), (int16_t, flow, 2));

typedef struct DLManagedTensorVersioned versioned;

static const char *device_name;
static ist_device *device;
static float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

static isti_dl_managed *inside(versioned *managed) {
    return (isti_dl_managed *)managed;
}

static ist_tensor four_triples(void) {
    return (ist_tensor){
        numbers, {ist_device_cpu(), IST_MEMORY_HOST}, "<f4", .rank = 2, .shape = {4, 3}, .strides = {12, 4}};
}

static void count_call(void *calls) {
    ++*(int *)calls;
}

static void a_field_is_shared_both_ways_and_outlives_its_array(void) {
    const hit rows[] = {{1, {2, 3, 4}}, {5, {6, 7, 8}}};
    ist_array *hits = NULL;
    CHECK_OK(ist_array_create(IST_TYPE(hit), 2, &(ist_array_options){device_name}, NULL, &hits));
    CHECK_OK(ist_array_write(hits, 0, IST_TYPE(hit), rows, 2, NULL));
    versioned *managed = NULL;
    CHECK_OK(ist_dlpack_export_part(ist_array_part(hits, "at"), device, IST_WRITE, NULL, &managed));
    const isti_dl_tensor *plain = &inside(managed)->tensor;
    CHECK(inside(managed)->major == 1 && inside(managed)->flags == 0 && plain->byte_offset == 0);
    CHECK(plain->type.code == ISTI_DL_FLOAT && plain->type.bits == 32 && plain->type.lanes == 1);
    CHECK(plain->rank == 2 && plain->shape[0] == 2 && plain->shape[1] == 3);
    CHECK(plain->strides[0] == sizeof(hit) / sizeof(float) && plain->strides[1] == 1);
    CHECK_EQUAL(plain->device_type, device_name[0] == 'e'        ? ISTI_DL_EXTENSION
                                    : device == ist_device_cpu() ? ISTI_DL_CPU
                                    : device_name[0] == 'h'      ? ISTI_DL_ROCM
                                                                 : ISTI_DL_CUDA);
    CHECK_FAILS(ist_array_resize(hits, 9, NULL, NULL), IST_INVALID_ARGUMENT, "export");

    ist_tensor tensor;
    ist_part part;
    CHECK_OK(ist_dlpack_describe(managed, &tensor));
    CHECK(tensor.space.device == device && tensor.is_writable && tensor.data == plain->data);
    CHECK_OK(ist_tensor_part(&tensor, true, &part));
    const float nine = 9;
    CHECK_OK(ist_part_fill_typed(IST_TYPE(float), &nine, NULL, part));
    hit read[2];
    CHECK_OK(ist_array_read(hits, 0, 2, NULL, IST_TYPE(hit), read));
    CHECK(read[0].at[0] == 9 && read[1].at[2] == 9 && read[1].energy == 5);

    ist_array_release(hits);
    float first = 0;
    CHECK_OK(ist_copy(tensor.data, sizeof first, NULL, &first));
    CHECK_OK(ist_stream_wait(ist_stream_default(device)));
    CHECK(first == 9);
    ist_dlpack_release(managed);
}

static void a_channel_has_the_axes_z_y_x_and_its_components(void) {
    ist_image *image = NULL;
    const ist_voxel_grid grid = {{5, 4, 3}, {1, 1, 1}};
    CHECK_OK(ist_image_create(IST_TYPE(cell), &grid, NULL, NULL, &image));
    versioned *managed = NULL;
    CHECK_OK(ist_dlpack_export_part(ist_image_part(image, "flow"), device, IST_READ, NULL, &managed));
    const isti_dl_tensor *plain = &inside(managed)->tensor;
    CHECK(plain->rank == 4 && inside(managed)->flags == ISTI_DL_READ_ONLY);
    CHECK(memcmp(plain->shape, (int64_t[]){3, 4, 5, 2}, 4 * sizeof(int64_t)) == 0);
    CHECK(memcmp(plain->strides, (int64_t[]){40, 10, 2, 1}, 4 * sizeof(int64_t)) == 0);
    ist_dlpack_release(managed);
    CHECK_FAILS(ist_dlpack_export_part(ist_image_part(image, NULL), device, IST_READ, NULL, &managed),
                IST_INVALID_ARGUMENT, "one field or column");
    ist_image_release(image);
}

static void an_empty_column_is_null_and_records_and_texts_are_refused(void) {
    ist_array *hits = NULL;
    CHECK_OK(ist_array_create_table(IST_TYPE(hit), 0, NULL, NULL, &hits));
    versioned *managed = NULL;
    ist_tensor tensor;
    CHECK_OK(ist_dlpack_export_part(ist_array_part(hits, "energy"), device, IST_READ, NULL, &managed));
    CHECK_OK(ist_dlpack_describe(managed, &tensor));
    CHECK(!tensor.data && tensor.rank == 1 && tensor.shape[0] == 0 && tensor.space.device == device);
    ist_dlpack_release(managed);
    CHECK_FAILS(ist_dlpack_export_part(ist_array_part(hits, NULL), device, IST_READ, NULL, &managed),
                IST_INVALID_ARGUMENT, "one field or column");
    CHECK_FAILS(ist_dlpack_export_part(ist_array_part(hits, "tag"), device, IST_READ, NULL, &managed),
                IST_INVALID_ARGUMENT, "not char");
    CHECK_FAILS(ist_dlpack_export_part(ist_array_part(hits, "at"), NULL, IST_READ, NULL, &managed),
                IST_INVALID_ARGUMENT, "device");
    CHECK_OK(ist_array_resize(hits, 1, NULL, NULL));
    ist_array_release(hits);
}

static void devices_have_numbers_and_pinned_memory_is_the_cpus(void) {
    int32_t type = 0, id = -1, managed_type = 0;
    ist_device *found = NULL;
    CHECK_OK(ist_dlpack_device((ist_space){device, IST_MEMORY_DEVICE}, &type, &id));
    CHECK_OK(ist_dlpack_find_device(type, id, &found));
    CHECK(found == device && id == 0);
    CHECK_OK(ist_dlpack_device((ist_space){device, IST_MEMORY_MANAGED}, &managed_type, &id));
    CHECK_EQUAL(managed_type, type);
    if (type == ISTI_DL_CUDA) {
        CHECK_OK(ist_dlpack_find_device(ISTI_DL_CUDA_MANAGED, 0, &found));
        CHECK(found == device);
    }
    CHECK_OK(ist_dlpack_device((ist_space){device, IST_MEMORY_PINNED}, &type, &id));
    CHECK_OK(ist_dlpack_find_device(ISTI_DL_CUDA_HOST, 0, &found));
    CHECK(type == ISTI_DL_CPU && found == ist_device_cpu());
    CHECK_FAILS(ist_dlpack_find_device(4, 0, &found), IST_UNAVAILABLE, "device type 4");
}

static void every_type_comes_back_and_the_deleter_is_called_once(void) {
    static const char *const types[] = {"|b1", "|i1", "<i2", "<i4", "<i8", "|u1",  "<u2",     "<u4",
                                        "<u8", "<f2", "<f4", "<f8", "<c8", "<c16", "bfloat16"};
    for (size_t k = 0; k < sizeof types / sizeof *types; k++) {
        ist_tensor given = {numbers + 4,  {ist_device_cpu(), IST_MEMORY_HOST},
                            .rank = 1,    .is_copy = true,
                            .shape = {2}, .strides = {-16}},
                   found;
        snprintf(given.type_string, sizeof given.type_string, "%s", types[k]);
        int calls = 0;
        versioned *managed = NULL;
        CHECK_OK(ist_dlpack_export(&given, count_call, &calls, &managed));
        CHECK_OK(ist_dlpack_describe(managed, &found));
        CHECK(strcmp(found.type_string, types[k]) == 0 && found.data == given.data &&
              found.strides[0] == -16);
        CHECK(found.is_copy && !found.is_writable && calls == 0);
        ist_dlpack_release(managed);
        CHECK_EQUAL(calls, 1);
    }
    ist_dlpack_release(NULL);
}

/* Each of the next three makes one change to a good tensor. */
#define CHECK_EXPORT_FAILS(change, status, words)                                                            \
    CHECK_FAILS((t = four_triples(), change, ist_dlpack_export(&t, count_call, &calls, &managed)), status,   \
                words)

static void a_wrong_export_is_refused_and_calls_no_deleter(void) {
    ist_tensor t;
    int calls = 0;
    versioned *managed = NULL;
    CHECK_EXPORT_FAILS(t.type_string[0] = '>', IST_INVALID_ARGUMENT, "byte order");
    CHECK_EXPORT_FAILS(t.strides[0] = 14, IST_INVALID_ARGUMENT, "no multiple of 4");
    CHECK_EXPORT_FAILS(t.rank = IST_TENSOR_MAX_RANK + 1, IST_OVER_LIMIT, "axes");
    CHECK_EXPORT_FAILS(t.shape[1] = UINT64_MAX, IST_OVER_LIMIT, "along axis 1");
    CHECK_EXPORT_FAILS(t.data = NULL, IST_INVALID_ARGUMENT, "address is null");
    CHECK_EXPORT_FAILS(t.reserved[7] = 1, IST_INVALID_ARGUMENT, "reserved");
    CHECK_EXPORT_FAILS((t.space = (ist_space){NULL, IST_MEMORY_DEVICE}), IST_INVALID_ARGUMENT, "device");
    CHECK(calls == 0 && !managed);
}

#define CHECK_IMPORT_FAILS(change, status, words)                                                            \
    CHECK_FAILS((m = good, change, ist_dlpack_describe((versioned *)&m, &tensor)), status, words)

static void a_foreign_tensor_is_read_with_its_offset_or_refused(void) {
    const isti_dl_managed good = {
        1, 9, .tensor = {numbers, ISTI_DL_CPU, 0, 2, {ISTI_DL_FLOAT, 32, 1}, (int64_t[]){2, 3}, NULL, 8}};
    isti_dl_managed m = good;
    ist_tensor tensor;
    CHECK_OK(ist_dlpack_describe((versioned *)&m, &tensor));
    CHECK(tensor.data == numbers + 2 && tensor.strides[0] == 12 && tensor.strides[1] == 4);
    ist_dlpack_release((versioned *)&m);
    int64_t negative[] = {2, -1}, huge[] = {INT64_MAX, 1};
    CHECK_IMPORT_FAILS(m.major = 2, IST_UNAVAILABLE, "DLPack 2.9");
    CHECK_IMPORT_FAILS(m.tensor.type.lanes = 4, IST_UNAVAILABLE, "4 lanes");
    CHECK_IMPORT_FAILS(m.tensor.type.bits = 4, IST_UNAVAILABLE, "4 bits");
    CHECK_IMPORT_FAILS(m.tensor.device_type = 14, IST_UNAVAILABLE, "device type 14");
    CHECK_IMPORT_FAILS(m.tensor.device_type = ISTI_DL_EXTENSION, IST_BAD_DATA, "is memory of cpu");
    CHECK_IMPORT_FAILS(m.tensor.rank = -1, IST_BAD_DATA, "not -1");
    CHECK_IMPORT_FAILS(m.tensor.rank = 65, IST_OVER_LIMIT, "not 65");
    CHECK_IMPORT_FAILS(m.tensor.shape = NULL, IST_BAD_DATA, "no shape");
    CHECK_IMPORT_FAILS(m.tensor.shape = negative, IST_BAD_DATA, "-1 items");
    CHECK_IMPORT_FAILS(m.tensor.shape = huge, IST_BAD_DATA, "items along axis 0");
    CHECK_IMPORT_FAILS(m.tensor.strides = huge, IST_BAD_DATA, "stride");
    CHECK_IMPORT_FAILS(m.tensor.data = NULL, IST_BAD_DATA, "address is null");
}

#define CHECK_PART_FAILS(change, has_components, words)                                                      \
    CHECK_FAILS((t = four_triples(), change, ist_tensor_part(&t, has_components, &part)),                    \
                IST_INVALID_ARGUMENT, words)

static void a_tensor_is_a_part_if_it_has_one_stride(void) {
    ist_tensor t = four_triples();
    ist_part part;
    float copy[12] = {0};
    CHECK_OK(ist_tensor_part(&t, false, &part));
    CHECK_OK(ist_part_copy(part, NULL, ist_strided_part(IST_TYPE(float), copy, 12, 1, 0)));
    CHECK(copy[11] == 11);
    t.data = numbers + 9;
    t.strides[0] = -12;
    CHECK_OK(ist_tensor_part(&t, true, &part));
    CHECK_OK(ist_part_copy(part, NULL, ist_strided_part(IST_TYPE(float), copy, 4, 3, 0)));
    CHECK(copy[0] == 9 && copy[11] == 2);
    CHECK_PART_FAILS(t.shape[1] = 2, false, "one stride");
    CHECK_PART_FAILS(t.strides[0] = 0, true, "one stride");
    CHECK_PART_FAILS(t.strides[1] = 8, true, "adjacent");
    CHECK_PART_FAILS(t.rank = 0, true, "axes");
    CHECK_PART_FAILS(t.type_string[2] = '2', false, "'<f2'");
}

static void the_legacy_struct_takes_over_only_a_writable_tensor(void) {
    ist_tensor tensor = four_triples();
    int calls = 0;
    versioned *managed = NULL;
    struct DLManagedTensor *legacy = NULL;
    CHECK_OK(ist_dlpack_export(&tensor, count_call, &calls, &managed));
    CHECK_FAILS(ist_dlpack_to_legacy(managed, &legacy), IST_INVALID_ARGUMENT, "read-only");
    *inside(managed) = (isti_dl_managed){2, 0, &calls, inside(managed)->deleter, 0, inside(managed)->tensor};
    CHECK_FAILS(ist_dlpack_to_legacy(managed, &legacy), IST_UNAVAILABLE, "DLPack 2.0");
    inside(managed)->major = 1;
    CHECK_OK(ist_dlpack_to_legacy(managed, &legacy));
    CHECK_OK(ist_dlpack_from_legacy(legacy, &managed));
    CHECK_OK(ist_dlpack_describe(managed, &tensor));
    CHECK(tensor.data == numbers && tensor.shape[0] == 4 && tensor.is_writable && calls == 0);
    ist_dlpack_release(managed);
    CHECK_EQUAL(calls, 1);
    ist_dlpack_release_legacy(NULL);
}

int main(int count, char **words) {
    CHECK(count == 2);
    device_name = words[1];
    CHECK_OK(ist_device_get(device_name, &device));
    if (strncmp(device_name, "opencl", strlen("opencl")) == 0) {
        int32_t type = 0, id = 0;
        CHECK_FAILS(ist_dlpack_device((ist_space){device, IST_MEMORY_DEVICE}, &type, &id), IST_UNAVAILABLE,
                    "no place for the context");
        return 0;
    }
    RUN(a_field_is_shared_both_ways_and_outlives_its_array);
    RUN(a_channel_has_the_axes_z_y_x_and_its_components);
    RUN(an_empty_column_is_null_and_records_and_texts_are_refused);
    RUN(devices_have_numbers_and_pinned_memory_is_the_cpus);
    if (device == ist_device_cpu()) {
        RUN(every_type_comes_back_and_the_deleter_is_called_once);
        RUN(a_wrong_export_is_refused_and_calls_no_deleter);
        RUN(a_foreign_tensor_is_read_with_its_offset_or_refused);
        RUN(a_tensor_is_a_part_if_it_has_one_stride);
        RUN(the_legacy_struct_takes_over_only_a_writable_tensor);
    }
    return 0;
}

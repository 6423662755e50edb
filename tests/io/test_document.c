/* Documents through the C API. test_documents.py checks the files against NumPy and zipfile. */
#include <isthmus/isthmus.h>

#include "base/checked.h"
#include "base/random.h"
#include "cancelling.h"
#include "io/document_copy.h"
#include "io/document_fuzz.h"
#include "io/scratch.h"

#include <pthread.h>

/* The types and values of fixtures/version_1.npz, which never change. */

IST_RECORD(point, (float, x), (float, y));
IST_RECORD(event, (int32_t, run), (float, e), (point, at), (point_id, seed), (char, tag, 3), (bool, is_good));
IST_RECORD(cell, (float, density), (int16_t, velocity, 2));
typedef struct hit {
    char layer;
    double energy;
} hit;
IST_DESCRIBE(hit, (char, layer), (double, energy));
IST_RECORD(element, (float, mass), (int32_t, z));
IST_RECORD(mixture, (element_range, of));
IST_PARAMS(curve, (float, knots), IST_VALUE(int16_t, scale));
IST_PARAMS(matter, (element, elements), (mixture, mixtures), IST_GROUP(curve, gain),
           IST_VALUE(mixture_id, world), (double, unused));

static const int64_t numbers[] = {INT64_MIN, -1, 0, INT64_MAX};
static const hit hits[] = {{'a', 1.5}, {'b', -2.25}};
static const event events[] = {{7, 0.5f, {1, 2}, {-1}, "mu", true}, {8, 0.25f, {3, 4}, {0}, "e", false}};
static const uint8_t mask[] = {0, 1, 2, 3, 4, 5};
static const cell cells[] = {{1, {2, 3}},    {4, {5, 6}},    {7, {8, 9}},
                             {10, {11, 12}}, {13, {14, 15}}, {16, {17, 18}}};
static const ist_voxel_grid grid = {{3, 1, 2}, {0.1, 1, 4}, {-1, 0, 1e9}};
static const element elements[] = {{1, 1}, {12, 6}, {16, 8}};
static const mixture mixtures[] = {{{{0}, {1}}}, {{{1}, {3}}}};
static const float knots[] = {0.5f, 1.5f};

#define VERSION_1 FIXTURES "/version_1.npz"
#define RESAVED "resaved.npz" /* its entries as they are written today, which may have other bytes */
#define ENTRIES 7

static ist_device *device;
static ist_stream *stream;
static ist_resource *resource;
static ist_document *fixture;

typedef struct file {
    size_t count;
    char bytes[32 << 10];
} file;

static void read_whole(const char *path, file *out) {
    FILE *source = fopen(path, "rb");
    CHECK(source);
    out->count = fread(out->bytes, 1, sizeof out->bytes, source);
    CHECK(out->count < sizeof out->bytes / 2);
    fclose(source);
}

static void check_same_and_remove(const char *path, const char *expected) {
    static file a, b;
    read_whole(path, &a);
    read_whole(expected, &b);
    CHECK(a.count == b.count && memcmp(a.bytes, b.bytes, a.count) == 0);
    CHECK(unlink(path) == 0);
}

static ist_array *new_array(bool is_table, const char *preference, uint64_t count, const ist_type *item,
                            const void *items) {
    ist_array *array = NULL;
    CHECK_OK((is_table ? ist_array_create_table : ist_array_create)(item, 0, &(ist_array_options){preference},
                                                                    stream, &array));
    CHECK_OK(ist_array_append(array, item, items, count, stream));
    CHECK_OK(ist_stream_wait(stream));
    return array;
}

static ist_image *new_image(const char *preference, const ist_type *voxel, const void *voxels) {
    ist_image *image = NULL;
    CHECK_OK(ist_image_create(voxel, &grid, &(ist_array_options){preference}, stream, &image));
    CHECK_OK(ist_array_write(ist_image_array(image), 0, voxel, voxels, ISTI_LENGTH(mask), stream));
    return image;
}

static ist_params *new_matter(void) {
    matter_builder b;
    ist_params *params = NULL;
    CHECK_OK(ist_params_begin(matter, &b));
    ist_params_append(b.elements, elements, 3);
    ist_params_set_name(b.elements, (element_id){0}, "hydrogen");
    ist_params_set_name(b.elements, (element_id){2}, "oxyg\u00e8ne");
    ist_params_append(b.mixtures, mixtures, 2);
    ist_params_append(b.gain.knots, knots, 2);
    ist_params_set(b.gain.scale, (int16_t)-3);
    ist_params_set(b.world, (mixture_id){1});
    CHECK_OK(ist_params_finish(&b, resource, stream, &params));
    return params;
}

static void check_items(ist_array *array, uint64_t count, const ist_type *item, const void *expected) {
    uint64_t items[64];
    CHECK_OK(ist_type_check_equal(item, ist_array_type(array)));
    CHECK_EQUAL(ist_array_count(array), count);
    CHECK_OK(ist_array_read(array, 0, count, stream, item, items));
    CHECK_OK(ist_stream_wait(stream));
    CHECK(memcmp(items, expected, count * item->bytes) == 0);
}

static void check_entry(const char *name, ist_document_entry_kind kind, const char *preference,
                        uint64_t count, const ist_type *item, const void *expected) {
    ist_document_entry_info info;
    ist_document_entry entry = {0};
    CHECK_OK(ist_document_find(fixture, name, &info));
    CHECK(info.kind == kind && info.count == count && strcmp(info.preferred_device, preference) == 0);
    CHECK_OK(ist_type_check_equal(item, info.type));
    CHECK_OK(load_entry(fixture, &info, NULL, &entry));
    ist_array *array = entry.image ? ist_image_array(entry.image) : (ist_array *)entry.array;
    CHECK(strcmp(ist_array_preference(array), preference) == 0);
    CHECK(entry.image || ist_array_is_table(array) == (kind == IST_DOCUMENT_TABLE));
    for (int axis = 0; entry.image && axis < 3; axis++) {
        const ist_voxel_grid *loaded = ist_image_grid(entry.image);
        CHECK(info.shape[2 - axis] == grid.size[axis] && info.grid->origin[axis] == grid.origin[axis]);
        CHECK(loaded->size[axis] == grid.size[axis] && loaded->spacing[axis] == grid.spacing[axis] &&
              loaded->origin[axis] == grid.origin[axis]);
    }
    check_items(array, count, item, expected);
    ist_array_release(array);
}

static void check_member(const ist_params *params, const char *path, uint64_t count, const void *expected) {
    ist_params_member member;
    CHECK_OK(ist_params_describe_member(params, path, &member));
    CHECK_EQUAL(member.count, count);
    CHECK(count == 0 || memcmp(member.items, expected, count * member.item->bytes) == 0);
}

static void check_name(const ist_params *params, const char *path, int32_t index, const char *expected) {
    const char *name = NULL;
    ist_params_member member;
    CHECK_OK(ist_params_describe_member(params, path, &member));
    CHECK_OK(ist_params_name(params, path, member.index, &index, &name));
    CHECK(expected ? name && strcmp(name, expected) == 0 : !name);
}

static void a_file_of_version_1_has_all_its_values(void) {
    CHECK(ist_document_version(fixture) == 1 && ist_document_count(fixture) == ENTRIES);
    CHECK_OK(ist_document_verify(fixture));
    check_entry("numbers", IST_DOCUMENT_ARRAY, "cpu", 4, IST_TYPE(int64_t), numbers);
    check_entry("run 7/hits", IST_DOCUMENT_ARRAY, "cuda:9", 2, IST_TYPE(hit), hits);
    check_entry("events", IST_DOCUMENT_TABLE, "emu", 2, IST_TYPE(event), events);
    check_entry("none", IST_DOCUMENT_TABLE, "cpu", 0, IST_TYPE(point), events);
    check_entry("mask", IST_DOCUMENT_IMAGE, "cpu", 6, IST_TYPE(uint8_t), mask);
    check_entry("fl\u00f6w", IST_DOCUMENT_IMAGE, "emu", 6, IST_TYPE(cell), cells);
    ist_params *params = NULL;
    CHECK_OK(ist_document_load_params(fixture, "matter", NULL, resource, stream, &params));
    CHECK_OK(ist_type_check_equal(IST_TYPE(matter_view), ist_params_type(params)));
    check_member(params, "elements", 3, elements);
    check_member(params, "mixtures", 2, mixtures);
    check_member(params, "gain.knots", 2, knots);
    check_member(params, "gain.scale", 1, &(int16_t){-3});
    check_member(params, "world", 1, &(mixture_id){1});
    check_member(params, "unused", 0, NULL);
    check_name(params, "elements", 0, "hydrogen");
    check_name(params, "elements", 1, NULL);
    check_name(params, "elements", 2, "oxyg\u00e8ne");
    ist_params_release(params);
}

static void the_same_entries_give_the_same_bytes_whatever_their_padding(void) {
    hit dirty[2];
    memset(dirty, 0xee, sizeof dirty);
    for (int k = 0; k < 2; k++) {
        dirty[k].layer = hits[k].layer;
        dirty[k].energy = hits[k].energy;
    }
    ist_array *table = new_array(true, "emu", 2, IST_TYPE(event), events);
    CHECK_OK(ist_array_resize(table, 3, NULL, stream)); /* leaves spare room */
    CHECK_OK(ist_array_resize(table, 2, NULL, stream));
    const ist_document_entry entries[ENTRIES] = {
        {"numbers", new_array(false, "cpu", 4, IST_TYPE(int64_t), numbers)},
        {"run 7/hits", new_array(false, "cuda:9", 2, IST_TYPE(hit), dirty)},
        {"events", table},
        {"none", new_array(true, "cpu", 0, IST_TYPE(point), NULL)},
        {"mask", .image = new_image("cpu", IST_TYPE(uint8_t), mask)},
        {"fl\u00f6w", .image = new_image("emu", IST_TYPE(cell), cells)},
        {"matter", .params = new_matter()}};
    CHECK_OK(ist_document_save("saved.npz", entries, ENTRIES, NULL, stream));
    check_same_and_remove("saved.npz", RESAVED);
    release_entries(entries, ENTRIES);
}

/* Placement */

static ist_device_counters counters(void) {
    ist_device_counters now;
    CHECK_OK(ist_device_read_counters(device, &now));
    return now;
}

static void check_location(ist_array *array, ist_device *expected, const char *words) {
    ist_location location;
    CHECK_OK(ist_array_location(array, &location));
    if (location.device != expected || !strstr(location.text, words))
        check_failed(__FILE__, __LINE__, location.text);
}

static void a_save_keeps_the_devices_copy_and_a_load_places_at_once(void) {
    uint64_t once = device != ist_device_cpu();
    ist_array *table = new_array(true, ist_device_name(device), 2, IST_TYPE(event), events), *loaded = NULL;
    ist_device_counters before = counters();
    for (int k = 0; k < 2; k++)
        CHECK_OK(ist_document_save("saved.npz", &(ist_document_entry){"events", table}, 1, NULL, stream));
    CHECK(counters().downloads - before.downloads == once && counters().uploads == before.uploads);
    check_location(table, device, "");

    ist_document *document = NULL;
    CHECK_OK(ist_document_open("saved.npz", &document));
    CHECK_OK(ist_document_save("saved.npz", NULL, 0, NULL, stream)); /* the open one stays as it was */
    CHECK_OK(ist_document_load_array(document, "events", NULL, stream, &loaded));
    ist_document_release(document);
    CHECK_EQUAL(counters().uploads - before.uploads, once);
    check_location(loaded, device, "");
    check_items(loaded, 2, IST_TYPE(event), events);
    ist_array_release(loaded);
    ist_array_release(table);
    CHECK(unlink("saved.npz") == 0);
}

static void an_absent_preference_is_kept_and_can_be_overridden(void) {
    ist_array *array = NULL;
    CHECK_OK(ist_document_load_array(fixture, "run 7/hits", NULL, stream, &array));
    check_location(array, ist_device_cpu(), "cuda:9");
    ist_array_release(array);
    ist_array_options placement = {ist_device_name(device)};
    ist_document_load_options options = {.array = &placement};
    CHECK_OK(ist_document_load_array(fixture, "run 7/hits", &options, stream, &array));
    check_location(array, device, "");
    ist_array_release(array);
    placement.preferred_device = "abacus";
    CHECK_FAILS(ist_document_load_array(fixture, "mask", &options, stream, &array), IST_INVALID_ARGUMENT,
                "entry 'mask': it is an image; use ist_document_load_image");
    CHECK_FAILS(ist_document_load_array(fixture, "events", &options, stream, &array), IST_INVALID_ARGUMENT,
                "abacus");
}

static void a_failed_copy_loses_nothing(void) {
    ist_array *table = new_array(true, "emu", 2, IST_TYPE(event), events), *loaded = NULL;
    write_file("old.npz", "old", 1);
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_copy = 1}));
    CHECK_FAILS(ist_document_save("old.npz", &(ist_document_entry){"events", table}, 1, NULL, stream),
                IST_DEVICE_ERROR, "events");
    CHECK(file_begins_with("old.npz", "old") && unlink("old.npz") == 0);
    check_items(table, 2, IST_TYPE(event), events);
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_copy = 1}));
    CHECK_OK(ist_document_load_array(fixture, "events", NULL, stream, &loaded));
    check_location(loaded, ist_device_cpu(), "copy");
    check_items(loaded, 2, IST_TYPE(event), events);
    CHECK_OK(ist_array_prefer(loaded, ist_array_preference(loaded), stream));
    check_location(loaded, device, "");
    ist_array_release(loaded);
    ist_array_release(table);
}

static void a_full_device_leaves_what_is_loaded_on_the_host(void) {
    ist_resource *bare = NULL; /* a pool would have room */
    ist_array *table = NULL;
    CHECK_OK(ist_resource_parse("emu", &bare));
    ist_document_load_options options = {.array = &(ist_array_options){.device_resource = bare}};
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.capacity_bytes = 1}));
    CHECK_OK(ist_document_load_array(fixture, "events", &options, stream, &table));
    check_location(table, ist_device_cpu(), "is full");
    check_items(table, 2, IST_TYPE(event), events);
    ist_array_release(table);
    ist_resource_release(bare);
    CHECK_OK(ist_emu_configure(device, NULL));
}

/* Later types */

IST_RECORD(later_event, (double, energy), (int64_t, run), (float, weight), (element_id, target));
IST_RECORD(later_hit, (double, energy), (int32_t, cells, 2));
IST_RECORD(later_cell, (int32_t, velocity, 2), (float, heat));
IST_RECORD(narrow_event, (int16_t, run));
IST_RECORD(atom, (double, mass), (int32_t, z), (int32_t, n));
IST_PARAMS(later_curve, IST_VALUE(double, scale), (float, added));
IST_PARAMS(later_matter, IST_GROUP(later_curve, gain), (atom, atoms), IST_GROUP(curve, loss));
IST_PARAMS(wrong_matter, (mixture, mixtures), (element, isotopes));

static ist_status note_change(void *notes, const ist_conversion_change *change) {
    sprintf(strchr(notes, '\0'), "%c%s ", "?-+~^"[change->kind], change -> path);
    return IST_OK;
}

static void fields_match_by_name(void) {
    char notes[256] = "";
    ist_conversion_options conversion = {&(ist_conversion_alias){"energy", "e"}, 1,
                                         &(later_event){.weight = 2, {-1}}, note_change, notes};
    ist_array *array = NULL;
    CHECK_OK(ist_document_load_array(
        fixture, "events", &(ist_document_load_options){IST_TYPE(later_event), &conversion}, stream, &array));
    check_items(array, 2, IST_TYPE(later_event), (later_event[]){{0.5, 7, 2, {-1}}, {0.25, 8, 2, {-1}}});
    CHECK(strcmp(notes, "-at -seed -tag -is_good ~energy ^energy ^run +weight +target ") == 0);
    ist_array_release(array);

    CHECK_OK(ist_document_load_array(fixture, "run 7/hits", &(ist_document_load_options){IST_TYPE(later_hit)},
                                     stream, &array));
    check_items(array, 2, IST_TYPE(later_hit), (later_hit[]){{1.5}, {-2.25}});
    ist_array_release(array);

    ist_image *image = NULL;
    CHECK_OK(ist_document_load_image(fixture, "fl\u00f6w", &(ist_document_load_options){IST_TYPE(later_cell)},
                                     stream, &image));
    check_items(ist_image_array(image), 6, IST_TYPE(later_cell),
                (later_cell[]){{{2, 3}}, {{5, 6}}, {{8, 9}}, {{11, 12}}, {{14, 15}}, {{17, 18}}});
    ist_image_release(image);
    CHECK_FAILS(ist_document_load_array(fixture, "events",
                                        &(ist_document_load_options){IST_TYPE(narrow_event)}, stream, &array),
                IST_BAD_DATA, "version_1.npz: entry 'events': narrow_event.run is stored as int32");
    CHECK_FAILS(ist_document_load_array(fixture, "events", &(ist_document_load_options){IST_TYPE(atom)},
                                        stream, &array),
                IST_BAD_DATA, "it is stored as event, which shares no field with atom");
}

static void members_of_params_match_by_name_and_ids_are_checked(void) {
    ist_conversion_options conversion = {&(ist_conversion_alias){"atoms", "elements"}, 1};
    ist_document_load_options options = {IST_TYPE(later_matter_view), &conversion};
    ist_params *params = NULL;
    CHECK_OK(ist_document_load_params(fixture, "matter", &options, resource, stream, &params));
    check_member(params, "atoms", 3, (atom[]){{1, 1}, {12, 6}, {16, 8}});
    check_name(params, "atoms", 0, "hydrogen");
    check_member(params, "gain.scale", 1, &(double){-3});
    check_member(params, "gain.added", 0, NULL);
    check_member(params, "loss.scale", 1, &(int16_t){0});
    ist_params_release(params);
    options = (ist_document_load_options){IST_TYPE(wrong_matter_view)};
    CHECK_FAILS(ist_document_load_params(fixture, "matter", &options, resource, stream, &params),
                IST_BAD_DATA, "wrong_matter.mixtures[0].of");
}

static void a_plain_array_is_transposed_and_widened(void) {
    ist_document *document = NULL;
    ist_array *array = NULL;
    CHECK_OK(ist_document_open(FIXTURES "/savez_compressed.npz", &document));
    CHECK_EQUAL(ist_document_version(document), 0);
    CHECK_OK(ist_document_load_array(document, "fortran", &(ist_document_load_options){IST_TYPE(double)},
                                     stream, &array));
    check_items(array, 6, IST_TYPE(double), (double[]){0, 1, 2, 3, 4, 5});
    ist_array_release(array);
    CHECK_FAILS(ist_document_load_array(document, "words", NULL, stream, &array), IST_BAD_DATA, "Unicode");
    ist_document_release(document);
}

/* Misuse */

typedef struct linked {
    struct linked *next;
} linked;
IST_DESCRIBE(linked, (ist_address, next));

static ist_status save_two(ist_document_entry first, ist_document_entry second) {
    return ist_document_save("never.npz", (ist_document_entry[]){first, second}, 2, NULL, stream);
}

static void a_wrong_call_is_refused_and_writes_nothing(void) {
    ist_array *array = new_array(false, "cpu", 4, IST_TYPE(int64_t), numbers);
    ist_array *pointers = new_array(false, "cpu", 0, IST_TYPE(linked), NULL);
    ist_document_entry good = {"a", array};
    char name[IST_DOCUMENT_MAX_NAME_BYTES + 2] = "";
    memset(name, 'n', sizeof name - 1);
    CHECK_FAILS(save_two(good, good), IST_INVALID_ARGUMENT, "entry 'a': an earlier entry has the same name");
    CHECK_FAILS(save_two(good, (ist_document_entry){"\xff", array}), IST_INVALID_ARGUMENT,
                "entry 1 is null, empty or");
    CHECK_FAILS(save_two(good, (ist_document_entry){name, array}), IST_OVER_LIMIT, "passes 255 bytes");
    CHECK_FAILS(save_two(good, (ist_document_entry){"b"}), IST_INVALID_ARGUMENT, "exactly one");
    CHECK_FAILS(save_two(good, (ist_document_entry){"b", array, .reserved = {1}}), IST_INVALID_ARGUMENT,
                "reserved");
    CHECK_FAILS(save_two(good, (ist_document_entry){"b", pointers}), IST_INVALID_ARGUMENT,
                "linked.next is a pointer");
    ist_strided_view view;
    ist_lease *lease = NULL;
    CHECK_OK(ist_part_acquire(ist_array_part(array, NULL), ist_device_cpu(), IST_WRITE, NULL, &view, &lease));
    CHECK_FAILS(save_two(good, (ist_document_entry){"b", array}), IST_INVALID_ARGUMENT, "entry 'a'");
    CHECK_OK(ist_lease_release(lease));
    CHECK(access("never.npz", F_OK) != 0);
    ist_array_release(array);
    ist_array_release(pointers);

    ist_document_entry_info info;
    ist_document *document = NULL;
    CHECK_FAILS(ist_document_find(fixture, "x", &info), IST_INVALID_ARGUMENT,
                "no entry 'x'; it has 'numbers',");
    CHECK_FAILS(ist_document_describe(fixture, ENTRIES, &info), IST_INVALID_ARGUMENT, "7 entries");
    CHECK_FAILS(ist_document_open("never.npz", &document), IST_IO_ERROR, "never.npz: cannot open");
    CHECK_FAILS(ist_document_open(".", &document), IST_IO_ERROR, "directory");
}

static void *load_all(void *unused) {
    for (int k = 0; k < 10; k++)
        CHECK_OK(copy_document(fixture, NULL, UINT64_MAX));
    return unused;
}

static void threads_share_a_document(void) {
    pthread_t other;
    CHECK(pthread_create(&other, NULL, load_all, NULL) == 0);
    load_all(NULL);
    CHECK(pthread_join(other, NULL) == 0);
}

/* Damage */

static uint64_t seed = 5;

static size_t below(size_t limit) {
    return isti_random(&seed) % limit;
}

static void a_damaged_document_is_refused_or_loads_unchanged(void) {
    static file source, f;
    read_whole(VERSION_1, &source);
    for (int k = 0; k < 400; k++) {
        f = source;
        size_t directory_bytes = 1200; /* which no checksum covers, and so gets half of the damage */
        size_t at = f.count - 1 - below(k % 2 ? f.count : directory_bytes);
        CHECK_EQUAL(read_as_document(f.bytes, at, NULL), IST_BAD_DATA);
        f.bytes[at] = (char)(f.bytes[at] ^ 1 << below(8));
        if (read_as_document(f.bytes, f.count, "copy.npz") == IST_OK)
            check_same_and_remove("copy.npz", RESAVED);
    }
}

static ist_document_entry watched_entries[ENTRIES];
static size_t watched_count;

static ist_status load_watched(canceller *c) {
    ist_document_entry_info info;
    CHECK_OK(ist_document_describe(fixture, watched_count, &info));
    ist_document_load_options options = {.progress = cancel_on_cue, .progress_context = c};
    ist_status status = load_entry(fixture, &info, &options, &watched_entries[watched_count]);
    CHECK_EQUAL(c->total, info.values_bytes);
    return status;
}

static ist_status save_watched(canceller *c) {
    write_file("watched.npz", "old", 1);
    ist_status status = ist_document_save("watched.npz", watched_entries, ENTRIES,
                                          &(ist_document_save_options){cancel_on_cue, c}, stream);
    CHECK(status == IST_OK || file_begins_with("watched.npz", "old"));
    return status;
}

static void a_load_and_a_save_can_be_cancelled_at_any_point(void) {
    uint64_t bytes = 0;
    for (; watched_count < ENTRIES; watched_count++) {
        ist_document_entry_info info;
        CHECK_OK(ist_document_describe(fixture, watched_count, &info));
        if (info.values_bytes)
            bytes += cancel_at_each_call(load_watched);
        else
            CHECK_OK(load_watched(&(canceller){0}));
    }
    CHECK_EQUAL(cancel_at_each_call(save_watched), bytes);
    check_same_and_remove("watched.npz", RESAVED);
    release_entries(watched_entries, ENTRIES);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    CHECK_OK(ist_device_get(argv[1], &device));
    CHECK_OK(ist_stream_create(device, &stream));
    CHECK_OK(ist_resource_parse(device == ist_device_cpu() ? "host" : argv[1], &resource));
    enter_scratch_folder();
    CHECK_OK(ist_document_open(VERSION_1, &fixture));
    CHECK_OK(copy_document(fixture, RESAVED, UINT64_MAX));
    RUN(the_same_entries_give_the_same_bytes_whatever_their_padding);
    RUN(a_file_of_version_1_has_all_its_values);
    RUN(a_save_keeps_the_devices_copy_and_a_load_places_at_once);
    RUN(an_absent_preference_is_kept_and_can_be_overridden);
    RUN(fields_match_by_name);
    RUN(members_of_params_match_by_name_and_ids_are_checked);
    RUN(a_plain_array_is_transposed_and_widened);
    RUN(a_wrong_call_is_refused_and_writes_nothing);
    RUN(a_load_and_a_save_can_be_cancelled_at_any_point);
    RUN(threads_share_a_document);
    if (strcmp(argv[1], "emu") == 0) {
        RUN(a_failed_copy_loses_nothing);
        RUN(a_full_device_leaves_what_is_loaded_on_the_host);
    }
    if (device == ist_device_cpu() && !TESTS_UNDER_TSAN) {
        RUN(a_damaged_document_is_refused_or_loads_unchanged);
    }
    CHECK_EQUAL(counters().held_bytes, 0);
    CHECK(unlink(RESAVED) == 0);
    leave_scratch_folder();
    ist_document_release(fixture);
    ist_resource_release(resource);
    ist_stream_release(stream);
    return 0;
}

/* Virtual ranges. The argument names the device. */
#include <isthmus/emu.h>

#include "device/range.h"
#include "scramble.h"

#include <signal.h>
#include <sys/sysinfo.h>

#define FAULT_EXIT_STATUS 42

static ist_space space;
static ist_stream *stream;
static size_t granule;
static isti_range range;

static void reserve(size_t bytes) {
    range = (isti_range){.space = space, .bytes = bytes};
    CHECK_OK(isti_range_reserve(&range));
    CHECK_EQUAL((uintptr_t)range.start % granule, 0);
}

static char *at(size_t granules) {
    return range.start + granules * granule;
}

static void map(size_t first, size_t count) {
    CHECK_OK(isti_range_map(&range, at(first), count * granule, granule));
}

static void unmap(size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++)
        isti_range_unmap(&range, at(i), granule);
}

static void every_address_of_a_range_has_its_space(void) {
    reserve(1024 * granule);
    CHECK(ist_space_of(at(0)).device == space.device);
    CHECK(ist_space_of(at(1024) - 1).device == space.device);
    CHECK_EQUAL(ist_space_of(at(7)).kind, range.space.kind);
    isti_range_release(&range);
}

static void work_crosses_pieces_that_were_mapped_apart(void) {
    reserve(8 * granule);
    CHECK_OK(isti_range_map(&range, at(1), 3 * granule, 2 * granule));
    map(4, 1);
    CHECK_OK(isti_raw_fill(0, 4 * granule, stream, at(1)));
    for (size_t seam = 2; seam <= 4; seam++) {
        uint32_t *words = (uint32_t *)at(seam) - 1;
        scramble(words, 2, 3, stream);
        CHECK_EQUAL(read_word(words, stream), scrambled(0, 3));
        CHECK_EQUAL(read_word(words + 1, stream), scrambled(0, 3));
    }
    isti_range_unmap(&range, at(1), 2 * granule);
    CHECK_EQUAL(read_word((uint32_t *)at(3), stream), scrambled(0, 3));
    map(2, 1);
    write_word((uint32_t *)at(2), 5, stream);
    CHECK_EQUAL(read_word((uint32_t *)at(2), stream), 5);
    unmap(2, 3);
    isti_range_release(&range);
}

static void only_a_devices_own_memory_has_ranges(void) {
    for (ist_memory_kind kind = IST_MEMORY_PINNED; kind <= IST_MEMORY_MANAGED; kind++) {
        range = (isti_range){.space = {space.device, kind}, .bytes = granule};
        CHECK_EQUAL(isti_range_granule(range.space, false), 0);
        CHECK_FAILS(isti_range_reserve(&range), IST_UNAVAILABLE, "no virtual ranges");
    }
}

static void bad_sizes_are_refused(void) {
    range = (isti_range){.space = space, .bytes = granule + 1};
    CHECK_FAILS(isti_range_reserve(&range), IST_INVALID_ARGUMENT, "no positive multiple");
    range.bytes = (size_t)1 << 62;
    CHECK_FAILS(isti_range_reserve(&range), IST_OUT_OF_MEMORY, "cannot reserve");
}

static void more_than_the_device_has_is_refused(void) {
    ist_device_info info;
    struct sysinfo machine;
    CHECK_OK(ist_device_describe(space.device, &info));
    CHECK_EQUAL(sysinfo(&machine), 0);
    size_t count = (info.memory_bytes + (size_t)machine.totalswap * machine.mem_unit) / granule + 1;
    reserve(count * granule);
    CHECK_FAILS(isti_range_map(&range, at(0), count * granule, granule), IST_OUT_OF_MEMORY,
                "cannot allocate");
    isti_range_release(&range);
}

static void use_the_parents_range(void) {
    CHECK(ist_space_of(at(3)).device == space.device);
    CHECK_EQUAL(isti_range_map(&range, at(1), granule, granule),
                space.device == ist_device_cpu() ? IST_OK : IST_UNAVAILABLE);
    unmap(0, 1);
    isti_range_release(&range);
}

static void a_forked_child_grows_only_the_hosts_ranges(void) {
    reserve(4 * granule);
    map(0, 1);
    write_word((uint32_t *)at(0), 9, stream);
    CHECK_EQUAL(status_of_child(use_the_parents_range, _exit), 0);
    CHECK_EQUAL(read_word((uint32_t *)at(0), stream), 9);
    unmap(0, 1);
    isti_range_release(&range);
}

static void huge_pages_widen_the_hosts_granule(void) {
    range = (isti_range){.space = space, .huge_pages = true, .bytes = isti_range_granule(space, true)};
    CHECK_EQUAL(range.bytes, 2 << 20);
    CHECK_OK(isti_range_reserve(&range));
    CHECK_EQUAL((uintptr_t)range.start % range.bytes, 0);
    CHECK_OK(isti_range_map(&range, range.start, range.bytes, range.bytes));
    memset(range.start, 1, range.bytes);
    isti_range_unmap(&range, range.start, range.bytes);
    isti_range_release(&range);
}

static ist_emu_counters count(void) {
    ist_emu_counters counters;
    CHECK_OK(ist_emu_read_counters(space.device, &counters));
    return counters;
}

static void emu_counts_a_mapping_as_one_allocation(void) {
    ist_emu_counters before = count();
    ist_emu_options options = {.capacity_bytes = 3 * granule, .fail_allocation = 2};
    CHECK_OK(ist_emu_configure(space.device, &options));
    reserve(8 * granule);
    map(0, 2);
    CHECK_FAILS(isti_range_map(&range, at(2), granule, granule), IST_OUT_OF_MEMORY, "set to fail");
    CHECK_FAILS(isti_range_map(&range, at(2), 2 * granule, granule), IST_OUT_OF_MEMORY, "are free");
    CHECK_EQUAL(count().allocations, before.allocations + 1);
    CHECK_EQUAL(count().held_bytes, 2 * granule);
    CHECK_EQUAL(read_word((uint32_t *)at(1), stream), 0x7ffda5a5);
    unmap(0, 2);
    CHECK_EQUAL(count().held_bytes, 0);
    isti_range_release(&range);
    options = (ist_emu_options){.has_no_virtual_memory = true};
    CHECK_OK(ist_emu_configure(space.device, &options));
    CHECK_EQUAL(isti_range_granule(space, false), 0);
    CHECK_OK(ist_emu_configure(space.device, NULL));
}

static void exit_on_fault(int signal_number) {
    (void)signal_number;
    _exit(FAULT_EXIT_STATUS);
}

static void set_up(const char *name) {
    space = (ist_space){get_device(name), IST_MEMORY_DEVICE};
    stream = new_stream(space.device);
    granule = isti_range_granule(space, false);
    if (granule == 0)
        skip_because("the device has no virtual memory");
}

static void prepare_to_fault(void) {
    set_up("emu");
    reserve(4 * granule);
    map(0, 3);
    unmap(1, 1);
    read_word((uint32_t *)at(2), stream);
    signal(SIGSEGV, exit_on_fault);
}

static void touch_a_piece_on_the_host(void) {
    prepare_to_fault();
    *(volatile char *)at(2) = 1;
}

static void emus_pieces_fault_for_the_host(void) {
    CHECK_EQUAL(WEXITSTATUS(status_of_child(touch_a_piece_on_the_host, _exit)), FAULT_EXIT_STATUS);
}

static void emu_refuses_work_on_a_gap(void) {
    char word[4] = {0};
    reserve(4 * granule);
    map(0, 3);
    unmap(1, 1);
    CHECK_FAILS(isti_raw_copy(at(1), 4, stream, word), IST_INVALID_ARGUMENT, "source, 4 bytes at 0x");
    CHECK_FAILS(isti_raw_copy(word, 4, stream, at(3) - 3), IST_INVALID_ARGUMENT, "not mapped from byte 3:");
    CHECK_FAILS(isti_raw_copy(at(0), 4, stream, at(1)), IST_INVALID_ARGUMENT,
                "emu:0: the copy's destination");
    CHECK_FAILS(isti_raw_fill(0, 3 * granule, stream, at(0)), IST_INVALID_ARGUMENT, "from byte 2097152:");
    CHECK_EQUAL(read_word((uint32_t *)at(0), stream), 0x7ffda5a5);

    CHECK_OK(isti_raw_fill(0, 4, stream, at(2)));
    unmap(2, 1);
    CHECK_FAILS(ist_stream_wait(stream), IST_DEVICE_ERROR, "given back while the work was queued");
    map(2, 1);
    CHECK_OK(isti_raw_copy(at(0), 4, stream, at(2)));
    unmap(0, 1);
    unmap(2, 1);
    isti_range_release(&range);
    CHECK_FAILS(ist_stream_wait(stream), IST_DEVICE_ERROR, "the copy's source");
    CHECK_OK(ist_stream_wait(stream));
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    bool is_emu = strcmp(argv[1], "emu") == 0;
    if (is_emu)
        RUN(emus_pieces_fault_for_the_host);
    set_up(argv[1]);
    RUN(every_address_of_a_range_has_its_space);
    RUN(work_crosses_pieces_that_were_mapped_apart);
    RUN(bad_sizes_are_refused);
    RUN(more_than_the_device_has_is_refused);
    RUN(a_forked_child_grows_only_the_hosts_ranges);
    if (space.device == ist_device_cpu())
        RUN(huge_pages_widen_the_hosts_granule);
    else
        RUN(only_a_devices_own_memory_has_ranges);
    if (is_emu) {
        RUN(emu_counts_a_mapping_as_one_allocation);
        RUN(emu_refuses_work_on_a_gap);
    }
    ist_stream_release(stream);
    return 0;
}

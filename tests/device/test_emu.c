/* The mistakes that emu exposes, and its controls. */
#include <isthmus/emu.h>

#include "scramble.h"

#include <math.h>
#include <signal.h>
#include <sys/sysinfo.h>

#define WORD sizeof(uint32_t)
#define FAULT_EXIT_STATUS 42

static ist_device *emu;
static ist_stream *stream;
static uint32_t *word; /* in device memory */

static void set_up(void) {
    emu = get_device("emu");
    stream = new_stream(emu);
    word = new_block(emu, IST_MEMORY_DEVICE, WORD);
}

static ist_emu_counters count(void) {
    ist_emu_counters counters;
    CHECK_OK(ist_emu_read_counters(emu, &counters));
    return counters;
}

static void configure(ist_emu_options options) {
    CHECK_OK(ist_emu_configure(emu, &options));
}

static void exit_on_fault(int signal_number, siginfo_t *fault, void *context) {
    (void)signal_number;
    (void)context;
    _exit(fault->si_addr == word ? FAULT_EXIT_STATUS : 1);
}

static void expect_fault(void) {
    struct sigaction action = {.sa_sigaction = exit_on_fault, .sa_flags = SA_SIGINFO};
    CHECK_EQUAL(sigaction(SIGSEGV, &action, NULL), 0);
}

static void write_a_new_block(void) {
    set_up();
    expect_fault();
    *(volatile uint32_t *)word = 1;
}

static void read_a_kernels_result(void) {
    set_up();
    scramble(word, 1, 1, stream);
    CHECK_OK(ist_stream_wait(stream));
    expect_fault();
    (void)*(volatile uint32_t *)word;
}

static void a_host_dereference_faults(void) {
    CHECK_EQUAL(WEXITSTATUS(status_of_child(write_a_new_block, _exit)), FAULT_EXIT_STATUS);
    CHECK_EQUAL(WEXITSTATUS(status_of_child(read_a_kernels_result, _exit)), FAULT_EXIT_STATUS);
}

static void new_memory_is_poisoned_even_when_reused(void) {
    for (ist_memory_kind kind = IST_MEMORY_DEVICE; kind <= IST_MEMORY_MANAGED; kind++)
        for (int round = 0; round < 2; round++) {
            double doubles[1001];
            float floats[3];
            void *block = new_block(emu, kind, sizeof doubles);
            CHECK_OK(isti_raw_copy(block, sizeof doubles, stream, doubles));
            CHECK_OK(isti_raw_copy(block, sizeof floats, stream, floats));
            CHECK(isnan(doubles[0]) && isnan(doubles[1000]) && isnan(floats[1]) && isnan(floats[2]));
            CHECK_OK(isti_raw_fill(0, sizeof doubles, stream, block));
            CHECK_OK(ist_stream_wait(stream));
            free_block(block, sizeof doubles);
        }
}

/* A kernel on one stream, and a download of its result on another. */
static uint32_t result_across_streams(bool waits) {
    ist_stream *reader = new_stream(emu);
    ist_event *computed = new_event(emu, false);
    write_word(word, 1, stream);
    CHECK_OK(ist_stream_wait(stream));
    scramble(word, 1, 1, stream);
    CHECK_OK(ist_event_record(computed, stream));
    if (waits)
        CHECK_OK(ist_stream_wait_event(reader, computed));
    uint32_t result = read_word(word, reader);
    ist_event_release(computed);
    ist_stream_release(reader);
    return result;
}

static void a_removed_wait_between_streams_gives_a_wrong_answer(void) {
    CHECK_EQUAL(result_across_streams(true), scrambled(1, 1));
    CHECK_EQUAL(result_across_streams(false), 1);
}

static void a_removed_wait_on_the_host_gives_a_wrong_answer(void) {
    uint32_t *pinned = new_block(emu, IST_MEMORY_PINNED, WORD);
    ist_event *copied = new_event(emu, false);
    bool finished = true;
    *pinned = 0;
    write_word(word, 9, stream);
    CHECK_OK(isti_raw_copy(word, WORD, stream, pinned));
    CHECK_OK(ist_event_record(copied, stream));
    CHECK_OK(ist_event_query(copied, &finished));
    CHECK(!finished);
    CHECK_EQUAL(*pinned, 0);
    CHECK_OK(isti_raw_fill(0xff, WORD, stream, pinned));
    CHECK_OK(ist_event_wait(copied));
    CHECK_EQUAL(*pinned, 9);
    CHECK_OK(ist_stream_wait(stream));
    CHECK_EQUAL(*pinned, UINT32_MAX);
    ist_event_release(copied);
    free_block(pinned, WORD);
}

/* Two streams write one word, and the reader waits for both. */
static uint32_t winner_of_a_race(uint64_t seed) {
    configure((ist_emu_options){.seed = seed});
    ist_stream *writers[] = {new_stream(emu), new_stream(emu)};
    ist_event *written = new_event(emu, false);
    for (uint32_t i = 0; i < 2; i++) {
        write_word(word, i, writers[i]);
        CHECK_OK(ist_event_record(written, writers[i]));
        CHECK_OK(ist_stream_wait_event(stream, written));
    }
    uint32_t winner = read_word(word, stream);
    ist_event_release(written);
    ist_stream_release(writers[0]);
    ist_stream_release(writers[1]);
    return winner;
}

static void the_seed_decides_a_race(void) {
    uint32_t wins = 0;
    for (uint64_t seed = 0; seed < 32; seed++) {
        uint32_t winner = winner_of_a_race(seed);
        CHECK_EQUAL(winner_of_a_race(seed), winner);
        wins += winner;
    }
    CHECK(wins > 0 && wins < 32);
}

static void a_long_queue_keeps_its_order(void) {
    write_word(word, 3, stream);
    for (int i = 0; i < 3000; i++)
        scramble(word, 1, 1, stream);
    CHECK_EQUAL(read_word(word, stream), scrambled(3, 3000));
}

static void work_on_a_released_stream_runs_before_a_block_is_freed(void) {
    ist_stream *brief = new_stream(emu);
    uint32_t *block = new_block(emu, IST_MEMORY_DEVICE, WORD);
    write_word(block, 77, brief);
    CHECK_OK(isti_raw_copy(block, WORD, brief, word));
    ist_stream_release(brief);
    free_block(block, WORD);
    CHECK_EQUAL(read_word(word, stream), 77);
}

static void a_copy_or_fill_past_its_block_is_refused(void) {
    char bytes[2 * WORD] = {0};
    CHECK_FAILS(isti_raw_copy(bytes, WORD + 1, stream, word), IST_INVALID_ARGUMENT, "room for 4 bytes");
    CHECK_FAILS(isti_raw_copy((char *)word + 1, WORD, stream, bytes), IST_INVALID_ARGUMENT,
                "room for 3 bytes");
    CHECK_FAILS(isti_raw_fill(0, WORD + 1, stream, word), IST_INVALID_ARGUMENT, "room for 4 bytes");
}

static void transfers_and_launches_are_counted(void) {
    char bytes[100] = {0};
    ist_emu_counters before = count();
    char *block = new_block(emu, IST_MEMORY_DEVICE, 100);
    CHECK_OK(isti_raw_copy(bytes, 100, stream, block));
    CHECK_OK(isti_raw_copy(bytes, 20, stream, block));
    CHECK_OK(isti_raw_copy(block, WORD, stream, word));
    scramble(word, 1, 1, stream);
    CHECK_OK(isti_raw_copy(block, 7, stream, bytes));
    ist_emu_counters after = count();
    CHECK_EQUAL(after.allocations - before.allocations, 1);
    CHECK_EQUAL(after.held_bytes - before.held_bytes, 100);
    CHECK_EQUAL(after.uploads - before.uploads, 2);
    CHECK_EQUAL(after.uploaded_bytes - before.uploaded_bytes, 120);
    CHECK_EQUAL(after.downloads - before.downloads, 1);
    CHECK_EQUAL(after.downloaded_bytes - before.downloaded_bytes, 7);
    CHECK_EQUAL(after.launches - before.launches, 1);
    free_block(block, 100);
    CHECK_EQUAL(count().held_bytes, before.held_bytes);
}

static void the_capacity_covers_device_and_managed_memory(void) {
    configure((ist_emu_options){.capacity_bytes = count().held_bytes + 1000});
    void *managed = new_block(emu, IST_MEMORY_MANAGED, 600), *refused = NULL;
    void *pinned = new_block(emu, IST_MEMORY_PINNED, 5000);
    ist_device_info info;
    CHECK_OK(ist_device_describe(emu, &info));
    CHECK_EQUAL(info.free_bytes, 400);
    for (ist_memory_kind kind = IST_MEMORY_DEVICE; kind <= IST_MEMORY_MANAGED; kind += 2)
        CHECK_FAILS(isti_raw_allocate((ist_space){emu, kind}, 401, &refused), IST_OUT_OF_MEMORY, "400 of");
    free_block(managed, 600);
    free_block(pinned, 5000);
    free_block(new_block(emu, IST_MEMORY_DEVICE, 1000), 1000);
    CHECK_OK(ist_emu_configure(emu, NULL));
}

/* Poisoning such a block would use up the machine, so the alarm ends a test that begins to. */
static void a_block_larger_than_the_host_is_refused_whatever_the_capacity(void) {
    struct sysinfo host;
    CHECK_EQUAL(sysinfo(&host), 0);
    size_t bytes = ((size_t)host.totalram + host.totalswap) * host.mem_unit + ((size_t)1 << 30);
    void *refused = NULL;
    configure((ist_emu_options){.capacity_bytes = 2 * bytes});
    alarm(1);
    for (ist_memory_kind kind = IST_MEMORY_DEVICE; kind <= IST_MEMORY_MANAGED; kind++)
        CHECK_FAILS(isti_raw_allocate((ist_space){emu, kind}, bytes, &refused), IST_OUT_OF_MEMORY,
                    "the host has");
    alarm(0);
    CHECK_OK(ist_emu_configure(emu, NULL));
}

static void the_nth_allocation_or_copy_fails_once(void) {
    configure((ist_emu_options){.fail_allocation = 3, .fail_copy = 2});
    for (uint32_t n = 1; n <= 4; n++) {
        void *block = NULL;
        ist_status allocated = isti_raw_allocate((ist_space){emu, IST_MEMORY_DEVICE}, 10, &block);
        CHECK_FAILS(allocated, n == 3 ? IST_OUT_OF_MEMORY : IST_OK, n == 3 ? "set to fail" : "");
        if (allocated == IST_OK)
            free_block(block, 10);
        CHECK_EQUAL(isti_raw_copy(&n, WORD, stream, word), n == 2 ? IST_DEVICE_ERROR : IST_OK);
    }
    CHECK_EQUAL(count().held_bytes, WORD);
}

static void a_failed_probe_leaks_nothing(void) {
    configure((ist_emu_options){.fail_copy = 1});
    CHECK_FAILS(ist_device_probe(emu), IST_DEVICE_ERROR, "set to fail");
    CHECK_EQUAL(count().held_bytes, WORD);
}

static void the_controls_refuse_other_devices_and_unknown_options(void) {
    ist_emu_options newer = {.reserved = {0, 1}};
    ist_emu_counters counters;
    CHECK_FAILS(ist_emu_configure(emu, &newer), IST_INVALID_ARGUMENT, "reserved word 1");
    CHECK_FAILS(ist_emu_configure(ist_device_cpu(), NULL), IST_INVALID_ARGUMENT, "cpu is not an emu device");
    CHECK_FAILS(ist_emu_read_counters(ist_device_cpu(), &counters), IST_INVALID_ARGUMENT,
                "cpu is not an emu device");
}

static void use_the_parents_emu(void) {
    ist_device *again = NULL;
    CHECK_FAILS(ist_stream_wait(stream), IST_UNAVAILABLE, "forked child");
    CHECK_FAILS(ist_device_get("emu", &again), IST_UNAVAILABLE, "forked child");
    CHECK_EQUAL(ist_space_of(word).kind, IST_MEMORY_DEVICE);
    free_block(word, WORD);
    ist_stream_release(stream);
    CHECK_OK(ist_device_probe(ist_device_cpu()));
}

static void a_forked_child_is_refused_as_on_a_gpu(void) {
    CHECK_EQUAL(status_of_child(use_the_parents_emu, _exit), 0);
    CHECK_OK(ist_device_probe(emu));
}

int main(void) {
    RUN(a_host_dereference_faults);
    set_up();
    RUN(new_memory_is_poisoned_even_when_reused);
    RUN(a_removed_wait_between_streams_gives_a_wrong_answer);
    RUN(a_removed_wait_on_the_host_gives_a_wrong_answer);
    RUN(the_seed_decides_a_race);
    RUN(a_long_queue_keeps_its_order);
    RUN(work_on_a_released_stream_runs_before_a_block_is_freed);
    RUN(a_copy_or_fill_past_its_block_is_refused);
    RUN(transfers_and_launches_are_counted);
    RUN(the_capacity_covers_device_and_managed_memory);
    RUN(a_block_larger_than_the_host_is_refused_whatever_the_capacity);
    RUN(the_nth_allocation_or_copy_fails_once);
    RUN(a_failed_probe_leaks_nothing);
    RUN(the_controls_refuse_other_devices_and_unknown_options);
    RUN(a_forked_child_is_refused_as_on_a_gpu);
    return 0;
}

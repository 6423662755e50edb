/* What only C can show of reading traces, and what needs too many files for the command. */
#include <isthmus/isthmus.h>

#include "base/internal.h"
#include "base/text.h"
#include "check.h"
#include "device/features.h"

#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static const char *device_name;
static char recorded_path[64];

static isti_text read_whole(const char *path) {
    isti_text text = {0};
    CHECK(isti_text_read(&text, open(path, O_RDONLY)));
    return text;
}

static ist_status load_start(const isti_text *whole, size_t bytes, size_t zeros, ist_trace_file **out) {
    int file = memfd_create("trace", 0);
    CHECK(write(file, whole->bytes, bytes) == (ssize_t)bytes && ftruncate(file, (off_t)(bytes + zeros)) == 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    ist_status status = ist_trace_file_load(path, out);
    close(file);
    return status;
}

/* Zeros may complete a record's last byte, but must invent nothing that the whole trace lacks. */
static void a_trace_cut_at_any_byte_opens_with_or_without_a_tail_of_zeros(void) {
    isti_text whole = read_whole(SEED);
    size_t header_bytes = 16 + (size_t)whole.bytes[12];
    ist_trace_file *full = NULL, *cut = NULL, *padded = NULL;
    CHECK_OK(load_start(&whole, whole.length, 0, &full));
    const ist_trace_summary *all = ist_trace_file_summary(full);
    CHECK(!all->is_cut_off && all->bounce_count == 1 && all->leak_count > 0);
    for (size_t bytes = 1; bytes < header_bytes; bytes++)
        CHECK_FAILS(load_start(&whole, bytes, 0, &cut), IST_BAD_DATA, "cut off in its header");
    uint64_t events = 0;
    for (size_t bytes = header_bytes; bytes < whole.length; bytes++) {
        CHECK_OK(load_start(&whole, bytes, 0, &cut));
        CHECK_OK(load_start(&whole, bytes, bytes % 2 ? 4096 : 3, &padded));
        const ist_trace_summary *start = ist_trace_file_summary(cut),
                                *zeroed = ist_trace_file_summary(padded);
        CHECK(start->is_cut_off && zeroed->is_cut_off);
        CHECK(start->events - events <= 1 && zeroed->events + 1 - start->events <= 2);
        for (size_t heap = 0; heap < zeroed->heap_count; heap++)
            CHECK(zeroed->heaps[heap].peak_live_bytes <= all->heaps[heap].peak_live_bytes &&
                  zeroed->heaps[heap].failures <= all->heaps[heap].failures);
        events = start->events;
        ist_trace_file_release(cut);
        ist_trace_file_release(padded);
    }
    CHECK_EQUAL(events, all->events);
    ist_trace_file_release(full);
    isti_text_release(&whole);
}

static void a_summary_in_memory_is_the_one_that_a_file_gets(void) {
    ist_trace_file *trace = NULL;
    CHECK_OK(ist_trace_file_load(SEED, &trace));
    for (int is_json = 0; is_json < 2; is_json++) {
        ist_trace_summary_options options = {.is_json = is_json};
        char *text = NULL;
        CHECK_OK(ist_trace_file_write_summary_to_string(trace, &options, &text));
        CHECK_OK(ist_trace_file_write_summary(trace, recorded_path, &options));
        isti_text file = read_whole(recorded_path);
        CHECK(unlink(recorded_path) == 0);
        CHECK(text[0] == (is_json ? '{' : 's') && strcmp(text, isti_text_string(&file)) == 0);
        isti_text_release(&file);
        free(text);
    }
    CHECK_FAILS(ist_trace_file_write_summary_to_string(trace, NULL, NULL), IST_INVALID_ARGUMENT, "'out'");
    ist_trace_file_release(trace);
}

static void bad_arguments_are_refused(void) {
    ist_trace_file *trace = NULL;
    ist_trace_ranking *ranking = NULL;
    CHECK_FAILS(ist_trace_file_load("absent.trace", &trace), IST_IO_ERROR, "absent.trace");
    CHECK_OK(ist_trace_file_load(SEED, &trace));
    CHECK_FAILS(ist_trace_file_write_events(NULL, "/dev/null"), IST_INVALID_ARGUMENT, "'trace' is null");
    CHECK_FAILS(ist_trace_file_write_report(trace, "/dev/null", &(ist_trace_report_options){true, NAN}),
                IST_INVALID_ARGUMENT, "moment");
    CHECK_FAILS(ist_trace_file_write_report(trace, "/dev/null", &(ist_trace_report_options){.reserved = {1}}),
                IST_INVALID_ARGUMENT, "reserved");
    CHECK_FAILS(
        ist_trace_file_write_summary(trace, "/dev/null", &(ist_trace_summary_options){.reserved = {1}}),
        IST_INVALID_ARGUMENT, "reserved");
    CHECK_FAILS(ist_trace_file_replay(trace, NULL, 1, NULL, &ranking), IST_INVALID_ARGUMENT, "specs");
    CHECK_FAILS(ist_trace_file_replay(trace, NULL, 0,
                                      &(ist_trace_replay_options){.runs = IST_TRACE_MAX_RUNS + 1}, &ranking),
                IST_OVER_LIMIT, "runs");
    ist_trace_file_release(trace);
    ist_trace_file_release(NULL);
    ist_trace_ranking_release(NULL);
}

/* A pool whose blocks cross streams, with 3 MiB live at most, and an arena that is released with a block. */
static void make_calls(void) {
    ist_device *device = NULL;
    ist_resource *pool = NULL, *arena = NULL;
    ist_stream *streams[2];
    void *blocks[3];
    CHECK_OK(ist_device_get(device_name, &device));
    CHECK_OK(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &pool));
    for (int i = 0; i < 2; i++)
        CHECK_OK(ist_stream_create(device, &streams[i]));
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 3; i++)
            CHECK_OK(ist_allocate(pool, MIB, 0, streams[round], &blocks[i]));
        CHECK_OK(ist_stream_wait(streams[round]));
        for (int i = 0; i < 3; i++)
            ist_deallocate(pool, blocks[i], MIB, streams[i % 2]);
    }
    for (int i = 0; i < 2; i++)
        ist_stream_release(streams[i]);
    ist_resource_release(pool);
    CHECK_OK(ist_resource_parse("arena(host)", &arena));
    CHECK_OK(ist_allocate(arena, 100, 0, NULL, &blocks[0]));
    ist_resource_release(arena);
}

/* The child starts the driver before this process does. Both have the same ISTHMUS_TRACE. */
static void record_in_a_child(void) {
    snprintf(recorded_path, sizeof recorded_path, "trace_files-%s.trace", device_name);
    CHECK(setenv("ISTHMUS_TRACE", recorded_path, 1) == 0);
    pid_t child = fork();
    if (child == 0) {
        make_calls();
        exit(0);
    }
    int result = 0;
    CHECK(waitpid(child, &result, 0) == child && result == 0);
}

static void count_misuse(void *count, const char *message) {
    *(int *)count += strstr(message, "cannot write the trace") == NULL;
}

static const ist_trace_trial *trial_of(const ist_trace_ranking *ranking, const char *spec) {
    size_t i = 0;
    while (strcmp(ranking->trials[i].spec, spec) != 0)
        CHECK(++i < ranking->trial_count);
    return &ranking->trials[i];
}

static void a_replay_spares_the_trace_and_counts_only_its_own_memory(void) {
    isti_text before = read_whole(recorded_path);
    ist_trace_file *trace = NULL;
    CHECK_OK(ist_trace_file_load(recorded_path, &trace));
    const ist_trace_summary *summary = ist_trace_file_summary(trace);
    CHECK(!summary->is_cut_off && summary->heap_count == 2 && summary->leak_count == 0);
    int misuses = 0;
    ist_misuse_set_handler(count_misuse, &misuses);

    ist_trace_ranking *usual = NULL, *chosen = NULL;
    CHECK_OK(ist_trace_file_replay(trace, NULL, 0, &(ist_trace_replay_options){.runs = 1}, &usual));
    ist_device *device = NULL;
    CHECK_OK(ist_device_get(device_name, &device));
    CHECK(usual->calls == 12 && usual->streams == 2 &&
          usual->trial_count == (has_driver_pools(device) ? 6 : 5));
    for (const ist_trace_trial *trial = usual->trials; trial < usual->trials + usual->trial_count; trial++) {
        printf("%s: %" PRIu64 " bytes %s\n", trial->spec, trial->peak_reserved_bytes, trial->error);
        CHECK(trial->status == IST_OK && trial->seconds > 0 && trial->peak_reserved_bytes >= 3 * MIB);
        CHECK(trial->is_emulated == (strcmp(device_name, "emu") == 0));
    }

    ist_resource *upstream = NULL;
    void *other = NULL;
    CHECK_OK(ist_resource_parse(device_name, &upstream));
    CHECK_OK(ist_allocate(upstream, 5 * MIB, 0, NULL, &other));
    const char *specs[] = {"device", "debug(pool(device))", "route(device, device, above=1KiB)",
                           "bins(contiguous(device, size=20MiB), largest=256)"};
    CHECK_OK(ist_trace_file_replay(trace, specs, ISTI_LENGTH(specs), &(ist_trace_replay_options){.runs = 1},
                                   &chosen));
    CHECK_EQUAL(trial_of(chosen, specs[0])->peak_reserved_bytes, 3 * MIB);
    CHECK_EQUAL(trial_of(chosen, specs[1])->status, IST_OK);
    CHECK_EQUAL(trial_of(chosen, specs[2])->peak_reserved_bytes, 3 * MIB);
    CHECK_EQUAL(trial_of(chosen, specs[3])->peak_reserved_bytes, 20 * MIB);
    ist_deallocate(upstream, other, 5 * MIB, NULL);
    ist_resource_release(upstream);
    CHECK_EQUAL(misuses, 0);
    ist_misuse_set_handler(NULL, NULL);

    CHECK_FAILS(ist_trace_flush_process(), IST_IO_ERROR, "cannot write the trace");
    isti_text after = read_whole(recorded_path);
    CHECK(after.length == before.length && memcmp(after.bytes, before.bytes, after.length) == 0);
    CHECK(unlink(recorded_path) == 0);
    isti_text_release(&before);
    isti_text_release(&after);
    ist_trace_ranking_release(usual);
    ist_trace_ranking_release(chosen);
    ist_trace_file_release(trace);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    device_name = argv[1];
    record_in_a_child();
    RUN(a_replay_spares_the_trace_and_counts_only_its_own_memory);
    RUN(a_trace_cut_at_any_byte_opens_with_or_without_a_tail_of_zeros);
    RUN(a_summary_in_memory_is_the_one_that_a_file_gets);
    RUN(bad_arguments_are_refused);
    return 0;
}

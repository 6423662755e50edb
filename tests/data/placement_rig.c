#include "data/placement_rig.h"

#include "base/random.h"

#include <stdarg.h>

#define SAMPLES 96
#define SAMPLES_IN_A_STEP 16
#define SAMPLE_WORDS ((size_t)MAX_COUNT * MAX_WORDS)
#define SAMPLES_BYTES (SAMPLES * SAMPLE_WORDS * sizeof(uint32_t))

enum {
    DEFAULT_STREAM,
    BORROWED_STREAM = 3,
    STREAMS_ON_A_CARD
};
enum {
    POOLED,
    UNPOOLED,
    NEARLY_FULL,
    DEVICE_RESOURCES
};

ist_stream *streams[STREAMS + 1];
static ist_stream *lenders[CARDS];
static bool is_promised[CARDS];
static ist_stream *heirs[CARDS]; /* follow the streams that were released */
static ist_resource *host_resources[CARDS + 1], *device_resources[DEVICE_RESOURCES];
static uint64_t state;

static uint32_t *sample_memory[IST_MEMORY_PINNED + 1];
static ist_memory_kind sample_kinds[SAMPLES];
static word expectations[SAMPLES][SAMPLE_WORDS];
static size_t sample_count;

uint64_t below(uint64_t limit) {
    return isti_random(&state) % limit;
}

bool one_in(uint64_t odds) {
    return below(odds) == 0;
}

void note(const char *format, ...) {
    if (!getenv("PLACEMENT_TRACE"))
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

static void open_stream(int s) {
    int c = s / STREAMS_ON_A_CARD, role = s % STREAMS_ON_A_CARD;
    if (role == DEFAULT_STREAM || is_host(cards[c])) {
        streams[s] = ist_stream_default(cards[c]);
    } else if (role == BORROWED_STREAM) {
        lenders[c] = new_stream(cards[c]);
        is_promised[c] = one_in(3);
        streams[s] = borrow_stream(cards[c], ist_stream_handle(lenders[c]), is_promised[c]);
    } else {
        streams[s] = new_stream(cards[c]);
    }
}

static void close_stream(int s) {
    int c = s / STREAMS_ON_A_CARD;
    ist_event *end = new_event(cards[c], false);
    CHECK_OK(ist_event_record(end, streams[s]));
    CHECK_OK(ist_stream_wait_event(heirs[c], end));
    ist_event_release(end);
    ist_stream_release(streams[s]);
    if (s % STREAMS_ON_A_CARD == BORROWED_STREAM)
        ist_stream_release(lenders[c]);
}

void renew_stream(ist_stream *stream) {
    for (int s = 0; s < STREAMS; s++)
        if (streams[s] == stream) {
            close_stream(s);
            open_stream(s);
            return;
        }
}

bool may_die(const ist_stream *stream) {
    for (int c = 0; c < CARDS; c++)
        if (stream == streams[c * STREAMS_ON_A_CARD + BORROWED_STREAM])
            return !is_promised[c];
    return false;
}

ist_stream *any_stream(void) {
    uint64_t s = one_in(4) ? below(STREAMS + 1) : below(STREAMS_ON_A_CARD);
    note("  stream %d", (int)s);
    return streams[s];
}

ist_stream *stream_on(ist_device *device, ist_stream *stream) {
    return stream && ist_stream_device(stream) == device ? stream : ist_stream_default(device);
}

void start_rig(const char *device_name) {
    cards[0] = get_device(device_name);
    cards[1] = get_device("emu:1");
    for (int c = 0; c < CARDS; c++) {
        heirs[c] = new_stream(cards[c]);
        host_resources[c] = new_pool(cards[c], IST_MEMORY_PINNED);
    }
    host_resources[CARDS] = new_pool(cards[0], IST_MEMORY_HOST);
    static const char *const forms[] = {"pool(%s)", "stats(%s)", "limit(pool(%s), max=2500)"};
    for (int r = 0; r < DEVICE_RESOURCES; r++) {
        char spec[64];
        snprintf(spec, sizeof spec, forms[r], ist_device_name(cards[is_host(cards[0])]));
        CHECK_OK(ist_resource_parse(spec, &device_resources[r]));
    }
    for (int s = 0; s < STREAMS; s++)
        open_stream(s);
    for (int k = 0; k <= IST_MEMORY_PINNED; k++)
        sample_memory[k] =
            new_block(k == IST_MEMORY_HOST ? ist_device_cpu() : cards[0], (ist_memory_kind)k, SAMPLES_BYTES);
}

void end_rig(void) {
    for (int s = 0; s < STREAMS; s++)
        close_stream(s);
    for (int r = 0; r <= CARDS; r++)
        release_pool(host_resources[r]);
    for (int r = 0; r < DEVICE_RESOURCES; r++)
        release_pool(device_resources[r]);
    for (int k = 0; k <= IST_MEMORY_PINNED; k++)
        free_block(sample_memory[k], SAMPLES_BYTES);
    for (int c = 0; c < CARDS; c++) {
        ist_stream_release(heirs[c]);
        ist_emu_counters counters;
        CHECK(ist_emu_read_counters(cards[c], &counters) != IST_OK || counters.dead_stream_uses == 0);
    }
}

void seed_rig(uint64_t seed) {
    state = seed;
    for (int s = 0; s < STREAMS; s++)
        renew_stream(streams[s]);
    end_trouble();
}

bool choose_resources(ist_array_options *options) {
    uint64_t host = one_in(2) ? 0 : below(CARDS + 2),
             device = one_in(2) ? POOLED : below(DEVICE_RESOURCES + 1);
    note("  host resource %d, device resource %d", (int)host, (int)device);
    options->host_resource = host <= CARDS ? host_resources[host] : NULL;
    options->device_resource = device < DEVICE_RESOURCES ? device_resources[device] : NULL;
    return device == NEARLY_FULL;
}

static uint64_t live_bytes_of(ist_resource *resource) {
    ist_resource_stats stats = {0};
    CHECK_OK(ist_resource_measure(resource, &stats));
    return stats.live_bytes;
}

uint64_t live_bytes(ist_device *side) {
    if (is_host(side))
        return 0;
    ist_resource *standard = NULL;
    CHECK_OK(ist_resource_default((ist_space){side, IST_MEMORY_DEVICE}, &standard));
    uint64_t bytes = live_bytes_of(standard);
    ist_resource_release(standard);
    for (int r = 0; r < DEVICE_RESOURCES && side == cards[is_host(cards[0])]; r++)
        bytes += live_bytes_of(device_resources[r]);
    return bytes;
}

bool invite_trouble(void) {
    ist_device *victim = cards[one_in(4)];
    ist_emu_counters counters;
    if (!one_in(6) || ist_emu_read_counters(cards[0], &counters) != IST_OK)
        return false;
    CHECK_OK(ist_emu_read_counters(victim, &counters));
    ist_emu_options options = {.seed = isti_random(&state)};
    if (one_in(2))
        options.fail_copy = one_in(2) ? 1 : 1 + below(6);
    else if (one_in(2))
        options.fail_allocation = 1 + below(2);
    else
        options.capacity_bytes = counters.held_bytes + 1 + below(1000);
    note("  %s fails copy %d, allocation %d", ist_device_name(victim), (int)options.fail_copy,
         (int)options.fail_allocation);
    CHECK_OK(ist_emu_configure(victim, &options));
    return true;
}

void end_trouble(void) {
    for (int c = 0; c < CARDS; c++)
        (void)ist_emu_configure(cards[c], &(ist_emu_options){.seed = isti_random(&state)});
}

sample new_sample(ist_memory_kind kind) {
    CHECK(sample_count < SAMPLES);
    size_t s = sample_count++;
    sample_kinds[s] = kind;
    for (size_t w = 0; w < SAMPLE_WORDS; w++)
        expectations[s][w] = UNSPECIFIED;
    note("  sample %zu, of kind %d", s, (int)kind);
    return (sample){sample_memory[kind] + s * SAMPLE_WORDS, expectations[s]};
}

void check_sample(const uint32_t *words, const word *expected) {
    for (size_t w = 0; w < SAMPLE_WORDS; w++)
        if (expected[w] != UNSPECIFIED)
            CHECK_EQUAL(words[w], expected[w]);
}

void settle_samples(bool is_due) {
    if (!is_due && sample_count + SAMPLES_IN_A_STEP <= SAMPLES)
        return;
    /* The stream that is waited for first overtakes all that it does not follow. */
    uint64_t first = below(STREAMS);
    for (uint64_t s = 0; s < STREAMS; s++)
        CHECK_OK(ist_stream_wait(streams[(first + s) % STREAMS]));
    for (int c = 0; c < CARDS; c++)
        CHECK_OK(ist_stream_wait(heirs[c]));
    for (size_t s = 0; s < sample_count; s++) {
        uint32_t words[SAMPLE_WORDS];
        CHECK_OK(ist_copy(sample_memory[sample_kinds[s]] + s * SAMPLE_WORDS, sizeof words, NULL, words));
        note("checking sample %zu", s);
        check_sample(words, expectations[s]);
    }
    sample_count = 0;
}

/* What surrounds the placement model: streams, resources, failures, and checks that wait for nothing. */
#ifndef TESTS_DATA_PLACEMENT_RIG_H
#define TESTS_DATA_PLACEMENT_RIG_H

#include "data/placement_model.h"

#define STREAMS 8

/* Null, and for each card its default stream, two of ours, and one that is borrowed. */
extern ist_stream *streams[STREAMS + 1];

void start_rig(const char *device_name);
void end_rig(void);

/* Starts a sequence that depends on the seed alone. */
void seed_rig(uint64_t seed);

uint64_t below(uint64_t limit);
bool one_in(uint64_t odds);

/* Prints a step if the variable PLACEMENT_TRACE is set. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

ist_stream *any_stream(void);

/* Whether it is borrowed without a promise. */
bool may_die(const ist_stream *stream);

/* The stream on which `device` works when it is given `stream`. */
ist_stream *stream_on(ist_device *device, ist_stream *stream);

/* Releases a stream, whose work may be queued, and puts a new one in its place. */
void renew_stream(ist_stream *stream);

/* Picks resources. Tells whether the device's is nearly full. */
bool choose_resources(ist_array_options *options);

uint64_t live_bytes(ist_device *side);

/* At times makes an emu fail an allocation or a copy, or leaves it little room. Tells whether it did. */
bool invite_trouble(void);
void end_trouble(void);

/* Memory for the words of one array, and what they must be once all queued work has run. */
typedef struct sample {
    uint32_t *words;
    word *expected; /* unspecified at first */
} sample;

/* It lasts until the next settle_samples. Memory that is not pageable is the first card's. */
sample new_sample(ist_memory_kind kind);

void check_sample(const uint32_t *words, const word *expected);

/* Waits for every stream and checks every sample, if `is_due` or if few samples are left. */
void settle_samples(bool is_due);

#endif

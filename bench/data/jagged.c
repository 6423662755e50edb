/* Uploading a jagged vector, beside one flat copy of as many bytes as its items and offsets have. */
#include "base/clock.h"
#include "base/random.h"
#include "races.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>

#define ROWS 100000
#define MOST_ITEMS 32
#define ROUNDS 101

enum {
    FLAT,
    JAGGED,
    RUNNERS
};

typedef struct uploads {
    ist_jagged *source, *destination;
    void *flat_source, *flat_destination;
    size_t bytes;
} uploads;

/* The wall time, so that the host's share counts. */
static double lap(void *context, int runner) {
    const uploads *u = context;
    double start = isti_seconds();
    require(runner == FLAT ? ist_copy(u->flat_source, u->bytes, stream, u->flat_destination)
                           : ist_jagged_copy(u->source, stream, u->destination));
    require(ist_stream_wait(stream));
    return isti_seconds() - start;
}

static bool race_from(const char *what, ist_memory_kind kind, ist_rows rows) {
    ist_resource *host = NULL;
    uploads u = {0};
    require(ist_resource_default((ist_space){device, kind}, &host));
    require(ist_jagged_create(IST_TYPE(float), rows, host, NULL, stream, &u.source));
    require(ist_jagged_create(IST_TYPE(float), ist_rows_even(0, 0), memory, NULL, stream, &u.destination));
    u.bytes = ist_jagged_capacity(u.source) * sizeof(float) + (ROWS + 1) * sizeof(int64_t);
    require(ist_allocate(host, u.bytes, 0, stream, &u.flat_source));
    require(ist_allocate(memory, u.bytes, 0, stream, &u.flat_destination));
    require(ist_fill(0, u.bytes, stream, u.flat_source));
    double seconds[RUNNERS];
    race(lap, &u, RUNNERS, ROUNDS, seconds);
    printf("\nUploading 100,000 rows, %.1f MB, from %s memory, in ms: jagged %.3f, flat %.3f\n",
           (double)u.bytes / 1e6, what, 1e3 * seconds[JAGGED], 1e3 * seconds[FLAT]);
    ist_deallocate(memory, u.flat_destination, u.bytes, stream);
    ist_deallocate(host, u.flat_source, u.bytes, stream);
    ist_jagged_release(u.destination);
    ist_jagged_release(u.source);
    ist_resource_release(host);
    return report_target("jagged over flat", seconds[JAGGED] / seconds[FLAT], true, 1.2);
}

bool race_uploads(void) {
    uint64_t seed = 1, *sizes = touched_memory(ROWS * sizeof *sizes);
    for (int row = 0; row < ROWS; row++)
        sizes[row] = isti_random(&seed) % (MOST_ITEMS + 1);
    ist_rows rows = ist_rows_of_sizes(IST_TYPED(uint64_t, sizes), ROWS);
    bool met = race_from("pinned", IST_MEMORY_PINNED, rows);
    met &= race_from("pageable", IST_MEMORY_HOST, rows);
    free(sizes);
    return met;
}

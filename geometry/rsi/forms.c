#include "rsi/forms.h"

#include "base/checked.h"
#include "triples.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    SIFTED_SEGMENTS = 32 /* with more, memory idles while they are computed */
};

ist_status isti_rsi_query_mode(ist_rsi_mode mode, ist_intersect_mode *out) {
    static const ist_intersect_mode modes[] = {[IST_RSI_BOOLEAN] = IST_INTERSECT_ANY,
                                               [IST_RSI_BARYCENTRIC] = IST_INTERSECT_FIRST,
                                               [IST_RSI_INTERCEPT_COUNT] = IST_INTERSECT_COUNT};
    if ((unsigned)mode >= ISTI_LENGTH(modes))
        return ist_fail(IST_INVALID_ARGUMENT, "%d is not an ist_rsi_mode", (int)mode);
    *out = modes[mode];
    return IST_OK;
}

/* A count is at most the number of triangles, so it fits. */
uint64_t isti_rsi_write_counts(const ist_intersect_outputs *answers, uint64_t begin, uint64_t end,
                               int32_t *results) {
    const uint8_t *hits = answers->hit.data;
    const int64_t *counts = answers->count.data;
    uint64_t with_contact = 0;
    for (uint64_t i = begin; i < end; i++) {
        int32_t count = counts ? (int32_t)counts[i] : hits[i];
        results[i] = count;
        with_contact += count != 0;
    }
    return with_contact;
}

uint64_t isti_rsi_count_contacts(const isti_rsi_contacts *batch, uint64_t begin, uint64_t end) {
    uint64_t count = 0;
    for (uint64_t i = begin; i < end; i++)
        count += batch->triangles[i] >= 0;
    return count;
}

/* The contacts of a few segments, which pass through short loops that each know their types. */
typedef struct sifted {
    size_t count;
    uint64_t indices[SIFTED_SEGMENTS]; /* within the batch */
    double points[3 * SIFTED_SEGMENTS], ends[3 * SIFTED_SEGMENTS], distances[SIFTED_SEGMENTS];
} sifted;

/* Hits and misses may come in any order, so it has no branch. */
static void sift(const int32_t *triangles, uint64_t begin, uint64_t end, sifted *kept) {
    size_t count = 0;
    for (uint64_t i = begin; i < end; i++) {
        kept->indices[count] = i;
        count += triangles[i] >= 0;
    }
    kept->count = count;
}

static void gather(ist_triples points, const uint64_t *indices, size_t count, double *out) {
    for (size_t k = 0; k < count; k++)
        isti_triples_read(points, indices[k], &out[3 * k]);
}

static void store(const double *values, size_t count, void *numbers, ist_scalar type, uint64_t place) {
    if (type == IST_FLOAT64)
        memcpy((double *)numbers + place, values, count * sizeof *values);
    else
        for (size_t i = 0; i < count; i++)
            ((float *)numbers)[place + i] = (float)values[i];
}

/* For a way whose square, or whose very segment, overflows or underflows. */
static double find_extreme_way(const double *start, const double *end, bool is_ray, double t, double *way) {
    for (size_t axis = 0; axis < 3; axis++)
        if (!is_ray && isinf(end[axis] - start[axis]))
            way[axis] = t * end[axis] - t * start[axis];
    return hypot(hypot(way[0], way[1]), way[2]);
}

/* Moves a point from its segment's start to the contact, and gives how far that is. */
static double advance(double *point, const double *end, bool is_ray, double t) {
    double way[3];
    for (size_t axis = 0; axis < 3; axis++)
        way[axis] = t * (is_ray ? end[axis] : end[axis] - point[axis]);
    double square = way[0] * way[0] + way[1] * way[1] + way[2] * way[2];
    bool is_usual = square >= DBL_MIN && square <= DBL_MAX;
    double distance = is_usual ? sqrt(square) : find_extreme_way(point, end, is_ray, t, way);
    for (size_t axis = 0; axis < 3; axis++)
        point[axis] += way[axis];
    return distance;
}

void isti_rsi_write_contacts(const isti_rsi_contacts *batch, uint64_t begin, uint64_t end, uint64_t place,
                             const ist_rsi_outputs *outputs) {
    for (sifted kept = {0}; begin < end; begin += SIFTED_SEGMENTS, place += kept.count) {
        sift(batch->triangles, begin, isti_min(begin + SIFTED_SEGMENTS, end), &kept);
        gather(batch->starts, kept.indices, kept.count, kept.points);
        gather(batch->ends, kept.indices, kept.count, kept.ends);
        for (size_t k = 0; k < kept.count; k++) {
            uint64_t index = kept.indices[k];
            kept.distances[k] =
                advance(&kept.points[3 * k], &kept.ends[3 * k], batch->are_rays, batch->fractions[index]);
            outputs->segments[place + k] = (int64_t)(batch->first + index);
            outputs->triangles[place + k] = batch->triangles[index];
        }
        store(kept.distances, kept.count, outputs->distances, outputs->distance_type, place);
        store(kept.points, 3 * kept.count, outputs->points, outputs->point_type, 3 * place);
    }
}

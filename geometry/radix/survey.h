/* Finds what the header and the codes need to know of the whole mesh. */
#ifndef ISTI_RADIX_SURVEY_H
#define ISTI_RADIX_SURVEY_H

#include "codes.h"

/* The frame */

enum {
    FRAME_SAMPLES = 127 /* each is compared with all, while the rest of a GPU waits */
};

ISTI_ASSERT(sizeof(isti_survey) <= ISTI_RADIX_THREADS, "a thread clears each byte");

typedef struct frame_samples {
    double values[4][FRAME_SAMPLES]; /* three coordinates, and then the distance from the origin */
    double medians[4];
    uint32_t zero_distances;
} frame_samples;

/* Exactly one sample has each rank. */
IST_FN void offer_median(IST_SHARED frame_samples *samples, uint32_t row, uint32_t count, uint32_t own,
                         uint32_t wanted_rank) {
    double value = samples->values[row][own];
    uint32_t rank = 0;
    for (uint32_t k = 0; k < count; k++) {
        double other = samples->values[row][k];
        rank += (uint32_t)(other < value) | ((uint32_t)(other == value) & (uint32_t)(k < own));
    }
    if (rank == wanted_rank)
        samples->medians[row] = value;
}

IST_FN void begin_survey(IST_SHARED const frame_samples *samples, IST_GLOBAL isti_survey *survey) {
    for (int32_t axis = 0; axis < 3; axis++)
        survey->frame.origin[axis] = samples->medians[axis];
    survey->frame.scale = isti_scale_for(samples->medians[3]);
    for (int32_t k = 0; k < ISTI_EXTREMES; k++)
        survey->extremes[k] = -ist_infinityf();
}

/* One block takes the medians that planes.h describes, with a thread for each sample. */
IST_BLOCK_KERNEL(choose_frame, isti_radix_job, job, block, frame_samples, samples) {
    const uint32_t count = isti_count_samples(job.triangle_count, FRAME_SAMPLES);
    IST_PHASE (block, thread) {
        for (uint32_t axis = 0; axis < 3 && thread.rank < count; axis++)
            samples->values[axis][thread.rank] = isti_coordinate(
                &job, isti_sampled_triangle(job.triangle_count, thread.rank, count), thread.rank % 3, axis);
        if (thread.rank < sizeof(isti_survey)) /* the host reads its padding too */
            ((IST_GLOBAL uint8_t *)job.survey)[thread.rank] = 0;
        if (thread.rank < 4)
            samples->medians[thread.rank] = 0;
        if (thread.rank == 0)
            samples->zero_distances = 0;
    }
    IST_PHASE (block, thread) {
        for (uint32_t axis = 0; axis < 3 && thread.rank < count; axis++)
            offer_median(samples, axis, count, thread.rank, count / 2);
    }
    IST_PHASE (block, thread) {
        if (thread.rank >= count)
            continue;
        double distance = 0;
        for (uint32_t axis = 0; axis < 3; axis++)
            distance =
                ist_max(distance, ist_abs(samples->values[axis][thread.rank] - samples->medians[axis]));
        samples->values[3][thread.rank] = distance;
        if (distance == 0)
            ist_shared_atomic_add_u32(&samples->zero_distances, 1);
    }
    IST_PHASE (block, thread) {
        if (thread.rank < count)
            offer_median(samples, 3, count, thread.rank, (samples->zero_distances + count) / 2);
    }
    IST_PHASE (block, thread) {
        if (thread.rank == 0)
            begin_survey(samples, job.survey);
    }
}

/* The triangles. Any number of blocks share them. */

IST_FN void raise_to(float *extreme, float value) {
    *extreme = ist_maxf(*extreme, value);
}

IST_FN bool float_holds(double coordinate) {
    return ist_abs(coordinate) <= 0x1.fffffep127 && (float)coordinate == coordinate;
}

IST_FN void survey_triangle(const isti_radix_job *job, const isti_frame *frame, uint64_t triangle,
                            float *extremes) {
    isti_corners corners = isti_corners_of(job, triangle);
    isti_child leaf = isti_leaf_of(frame, corners.at[0], corners.at[1], corners.at[2], 0);
    bool is_in_core = isti_shell_of(&leaf) == 0, needs_doubles = false;
    double largest = 0;
    for (int32_t axis = 0; axis < 3; axis++) {
        raise_to(&extremes[ISTI_WHOLE_LOW + axis], -leaf.low[axis]);
        raise_to(&extremes[ISTI_WHOLE_HIGH + axis], leaf.high[axis]);
        if (is_in_core) {
            raise_to(&extremes[ISTI_CORE_LOW + axis], -isti_centre_of(&leaf, axis));
            raise_to(&extremes[ISTI_CORE_HIGH + axis], isti_centre_of(&leaf, axis));
        }
        for (int32_t corner = 0; corner < 3; corner++) {
            largest = ist_max(largest, ist_abs(corners.at[corner][axis]));
            needs_doubles |= job->has_double_vertices && !float_holds(corners.at[corner][axis]);
        }
    }
    raise_to(&extremes[ISTI_TOP_EXPONENT], (float)isti_normal_exponent(largest));
    raise_to(&extremes[ISTI_NEEDS_DOUBLES], needs_doubles ? 1.0f : 0.0f);
}

typedef struct thread_extremes {
    float of[ISTI_EXTREMES][ISTI_RADIX_THREADS + 1]; /* the spare column parts the banks */
} thread_extremes;

IST_BLOCK_KERNEL(find_extremes, isti_radix_job, job, block, thread_extremes, found) {
    const isti_frame frame = job.survey->frame;
    const uint64_t stride = (uint64_t)block.grid_size.x * ISTI_RADIX_THREADS;
    IST_PHASE (block, thread) {
        float extremes[ISTI_EXTREMES];
        for (int32_t k = 0; k < ISTI_EXTREMES; k++)
            extremes[k] = -ist_infinityf();
        for (uint64_t i = block.rank * ISTI_RADIX_THREADS + thread.rank; i < job.triangle_count; i += stride)
            survey_triangle(&job, &frame, i, extremes);
        for (int32_t k = 0; k < ISTI_EXTREMES; k++)
            found->of[k][thread.rank] = extremes[k];
    }
    IST_PHASE (block, thread) {
        if (thread.rank >= ISTI_EXTREMES)
            continue;
        float extreme = -ist_infinityf();
        for (int32_t k = 0; k < ISTI_RADIX_THREADS; k++)
            raise_to(&extreme, found->of[thread.rank][k]);
        ist_atomic_max_f32(&job.survey->extremes[thread.rank], extreme);
    }
}

/* Counts the blurred leaves, and gives each its key if the job has keys. */
IST_BLOCK_KERNEL(measure_leaves, isti_radix_job, job, block, uint32_t, blurred) {
    const isti_frame frame = job.survey->frame;
    const float zoom = isti_grid_zoom(isti_surveyed_box(job.survey, ISTI_WHOLE_LOW, ISTI_WHOLE_HIGH));
    const isti_cube core = isti_cube_around(isti_surveyed_box(job.survey, ISTI_CORE_LOW, ISTI_CORE_HIGH));
    const uint64_t stride = (uint64_t)block.grid_size.x * ISTI_RADIX_THREADS;
    IST_PHASE (block, thread) {
        if (thread.rank == 0)
            *blurred = 0;
    }
    IST_PHASE (block, thread) {
        uint32_t count = 0;
        for (uint64_t i = block.rank * ISTI_RADIX_THREADS + thread.rank; i < job.triangle_count;
             i += stride) {
            isti_child leaf = isti_boxed_triangle(&job, &frame, i);
            count += isti_grid_blurs(&leaf, zoom);
            if (job.keys)
                job.keys[i] = isti_key_of(&leaf, core);
        }
        if (count)
            ist_shared_atomic_add_u32(blurred, count);
    }
    IST_PHASE (block, thread) {
        if (thread.rank == 0 && *blurred)
            ist_atomic_add_u32(&job.survey->blurred, *blurred);
    }
}

#endif

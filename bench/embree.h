/* Embree 4 as a peer: robust mode, the faster of its two best trees, and a call for each segment, as it
 * advises for incoherent rays. It runs on the library's own worker threads and writes the same outputs. */
#ifndef BENCH_EMBREE_H
#define BENCH_EMBREE_H

#include "workload.h"

typedef struct embree_scene embree_scene;

const char *embree_version(void);
embree_scene *embree_build(const workload *load);
void embree_release(embree_scene *scene);

/* The wall time in seconds, for `any` or `first`. */
double embree_time_query(embree_scene *scene, bool is_high_quality, const workload *load,
                         ist_intersect_options options, answers into);

/* Builds use Embree's own threads. Their limit is the process's, so no scene or other builder may be alive.
 */
typedef struct RTCDeviceTy embree_builder;

embree_builder *embree_builder_create(uint32_t threads);
void embree_builder_release(embree_builder *builder);

/* The wall time in seconds for a new scene of medium quality. */
double embree_time_build(embree_builder *builder, const workload *load);

#endif

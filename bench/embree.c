#include "embree.h"

#include "base/clock.h"
#include "base/threads.h"

#include <embree4/rtcore.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SEGMENTS_PER_TASK = 8192
};

/* The higher quality is not always the faster: in robust mode it has narrower nodes. */
struct embree_scene {
    RTCDevice device;
    RTCScene by_quality[2];
};

typedef struct job {
    RTCScene scene;
    const float *starts;
    const float *ends;
    answers into;
} job;

const char *embree_version(void) {
    return RTC_VERSION_STRING;
}

static RTCScene build_scene(RTCDevice device, const workload *load, enum RTCBuildQuality quality) {
    RTCScene scene = rtcNewScene(device);
    rtcSetSceneFlags(scene, RTC_SCENE_FLAG_ROBUST);
    rtcSetSceneBuildQuality(scene, quality);
    RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, load->vertices.data, 0, 12,
                               load->vertices.count);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, load->triangles.data, 0, 12,
                               load->triangles.count);
    rtcCommitGeometry(mesh);
    rtcAttachGeometry(scene, mesh);
    rtcReleaseGeometry(mesh);
    rtcCommitScene(scene);
    enum RTCError error = rtcGetDeviceError(device);
    if (error != RTC_ERROR_NONE)
        require(ist_fail(IST_DEVICE_ERROR, "Embree failed with error %d", (int)error));
    return scene;
}

embree_scene *embree_build(const workload *load) {
    embree_scene *scene = touched_memory(sizeof *scene);
    scene->device = rtcNewDevice(NULL);
    scene->by_quality[0] = build_scene(scene->device, load, RTC_BUILD_QUALITY_MEDIUM);
    scene->by_quality[1] = build_scene(scene->device, load, RTC_BUILD_QUALITY_HIGH);
    return scene;
}

void embree_release(embree_scene *scene) {
    rtcReleaseScene(scene->by_quality[0]);
    rtcReleaseScene(scene->by_quality[1]);
    rtcReleaseDevice(scene->device);
    free(scene);
}

embree_builder *embree_builder_create(uint32_t threads) {
    char settings[32];
    snprintf(settings, sizeof settings, "threads=%u", threads);
    return rtcNewDevice(settings);
}

void embree_builder_release(embree_builder *builder) {
    rtcReleaseDevice(builder);
}

double embree_time_build(embree_builder *builder, const workload *load) {
    double start = isti_seconds();
    RTCScene scene = build_scene(builder, load, RTC_BUILD_QUALITY_MEDIUM);
    double seconds = isti_seconds() - start;
    rtcReleaseScene(scene);
    return seconds;
}

static void aim(const job *work, uint64_t i, struct RTCRay *ray) {
    const float *p = work->starts + 3 * i;
    const float *q = work->ends + 3 * i;
    *ray = (struct RTCRay){p[0], p[1], p[2], 0, q[0] - p[0], q[1] - p[1], q[2] - p[2], 0, 1, ~0u};
}

static void find_any(void *context, uint64_t begin, uint64_t end) {
    const job *work = context;
    for (uint64_t i = begin; i < end; i++) {
        struct RTCRay ray;
        aim(work, i, &ray);
        rtcOccluded1(work->scene, &ray, NULL);
        work->into.hit[i] = ray.tfar < 0;
    }
}

static void find_first(void *context, uint64_t begin, uint64_t end) {
    const job *work = context;
    for (uint64_t i = begin; i < end; i++) {
        struct RTCRayHit query;
        aim(work, i, &query.ray);
        query.hit = (struct RTCHit){.primID = RTC_INVALID_GEOMETRY_ID, .geomID = RTC_INVALID_GEOMETRY_ID};
        rtcIntersect1(work->scene, &query, NULL);
        work->into.triangle[i] = (int32_t)query.hit.primID;
        work->into.t[i] = query.ray.tfar;
        work->into.u[i] = query.hit.u;
        work->into.v[i] = query.hit.v;
    }
}

double embree_time_query(embree_scene *scene, bool is_high_quality, const workload *load,
                         ist_intersect_options options, answers into) {
    job work = {scene->by_quality[is_high_quality], load->starts.data, load->ends.data, into};
    double start = isti_seconds();
    isti_parallel_for(load->starts.count, SEGMENTS_PER_TASK, options.threads,
                      options.mode == IST_INTERSECT_ANY ? find_any : find_first, &work);
    return isti_seconds() - start;
}

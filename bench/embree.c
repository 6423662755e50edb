#include "embree.h"

#include "base/clock.h"
#include "base/threads.h"

#include <embree4/rtcore.h>

enum {
    SEGMENTS_PER_TASK = 8192
};

typedef struct job {
    RTCScene scene;
    const float (*starts)[3];
    const float (*ends)[3];
    answers into;
} job;

const char *embree_version(void) {
    return RTC_VERSION_STRING;
}

embree_scene *embree_build(const workload *load) {
    RTCDevice device = rtcNewDevice(NULL);
    RTCScene scene = rtcNewScene(device);
    rtcSetSceneFlags(scene, RTC_SCENE_FLAG_ROBUST);
    rtcSetSceneBuildQuality(scene, RTC_BUILD_QUALITY_HIGH);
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

/* The device must outlive its scene. One reference dates from the build, and asking for it adds another. */
void embree_release(embree_scene *scene) {
    RTCDevice device = rtcGetSceneDevice(scene);
    rtcReleaseScene(scene);
    rtcReleaseDevice(device);
    rtcReleaseDevice(device);
}

static void aim(const job *work, uint64_t i, struct RTCRay *ray) {
    const float *p = work->starts[i];
    const float *q = work->ends[i];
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

double embree_time_query(embree_scene *scene, const workload *load, ist_intersect_options options,
                         answers into) {
    job work = {scene, (const float(*)[3])load->starts.data, (const float(*)[3])load->ends.data, into};
    double start = isti_seconds();
    isti_parallel_for(load->starts.count, SEGMENTS_PER_TASK, options.threads,
                      options.mode == IST_INTERSECT_ANY ? find_any : find_first, &work);
    return isti_seconds() - start;
}

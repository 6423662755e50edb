/* Copies between two GPUs of one driver. It always can make one, and does so across a direct link once each
 * GPU has access to the other's memory. So a refusal of access is no failure. */
#include "device/backends/gpu.h"

#include <stdatomic.h>

#define PEER_BITS 64

static bool can_reach(isti_gpu_scope scope, const isti_gpu_device *peer) {
    int can = 0;
    return scope.calls->cuDeviceCanAccessPeer(&can, scope.device->handle, peer->handle) ==
               ISTI_CUDA_SUCCESS &&
           can;
}

/* That covers the peer's plain blocks, now and later. */
static void enable_once(isti_gpu_scope scope, const isti_gpu_device *peer) {
    uint64_t bit = peer->handle < PEER_BITS ? (uint64_t)1 << peer->handle : 0;
    if (!(atomic_fetch_or(&scope.device->asked_peers, bit) & bit))
        scope.calls->cuCtxEnablePeerAccess(peer->context, 0);
}

/* A pool's range needs a grant for each of its pieces. Asking about a plain block fails. */
static void grant_pieces(isti_gpu_scope scope, cu_address start, size_t bytes, const isti_gpu_device *to) {
    const isti_cuda_functions *calls = scope.calls;
    cu_access access = {{ISTI_CU_MEM_LOCATION_TYPE_DEVICE, to->handle},
                        ISTI_CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    for (cu_address at = start, piece = 0; calls->cuMemGetAccess && at < start + bytes;) {
        unsigned long long flags = 0;
        size_t piece_bytes = 0;
        if (calls->cuMemGetAccess(&flags, (const void *)&access.location, at) != ISTI_CUDA_SUCCESS ||
            calls->cuMemGetAddressRange_v2(&piece, &piece_bytes, at) != ISTI_CUDA_SUCCESS ||
            piece + piece_bytes <= at)
            return;
        if (flags != access.flags)
            calls->cuMemSetAccess(piece, piece_bytes, (const void *)&access, 1);
        at = piece + piece_bytes;
    }
}

static void link_to(ist_device *own, const void *own_memory, size_t bytes, const isti_gpu_device *peer) {
    isti_gpu_scope scope;
    if (!isti_gpu_enter_quietly(own, &scope))
        return;
    if (can_reach(scope, peer)) {
        enable_once(scope, peer);
        grant_pieces(scope, isti_gpu_address(own_memory), bytes, peer);
    }
    isti_gpu_leave_quietly(scope, ISTI_CUDA_SUCCESS);
}

ist_status isti_gpu_copy_from_peer(const isti_copy *copy, ist_device *source, ist_stream *stream) {
    const isti_gpu_device *from = isti_gpu_device_of(source), *to = isti_gpu_device_of(stream->device);
    link_to(source, copy->source, copy->bytes, to);
    link_to(stream->device, copy->destination, copy->bytes, from);
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(stream->device, &scope));
    cu_result result = scope.calls->cuMemcpyPeerAsync(isti_gpu_address(copy->destination), to->context,
                                                      isti_gpu_address(copy->source), from->context,
                                                      copy->bytes, stream->handle);
    return isti_gpu_leave(scope, result, "copy %zu bytes from %s", copy->bytes, source->name);
}

/* Chooses the checker for a space, and the moment at which a change takes effect.
 *
 * emu's work runs on the host long after it was queued, and is checked then. So there a block is forbidden by
 * a call in the stream, behind the work that may use it. A new block of device memory is allowed in the
 * stream too, since its last owner's call may still be ahead of it. Other kinds are idle when they are handed
 * out. */
#include "memory/checker.h"

#include "device/backends/emu_call.h"
#include "device/backends/nvtx_memory.h"
#include "memory/checker_heaps.h"
#include "memory/checker_shadow.h"

#include <stdlib.h>
#include <string.h>

struct isti_checker {
    ist_space space;
    bool uses_heaps; /* and otherwise the shadow */
    isti_heaps heaps;
};

static bool is_turned_off(void) {
    const char *setting = getenv("ISTHMUS_CHECKERS");
    return setting && strcmp(setting, "0") == 0;
}

isti_checker *isti_checker_create(ist_space space) {
    if (is_turned_off())
        return NULL;
    bool uses_heaps = space.kind == IST_MEMORY_DEVICE && !isti_is_emu(space.device);
    if (uses_heaps ? !isti_nvtx_watches(space) : !isti_shadow_is_present())
        return NULL;
    isti_checker *checker = malloc(sizeof *checker);
    if (checker)
        *checker = (isti_checker){space, uses_heaps, {space.device}};
    return checker;
}

void isti_checker_release(isti_checker *checker) {
    free(checker);
}

bool isti_checker_needs_chunks(const isti_checker *checker) {
    return checker && checker->uses_heaps;
}

static void in_stream_order(isti_range_function *change, void *start, size_t bytes, ist_stream *stream) {
    if (isti_is_emu(ist_stream_device(stream))) {
        if (isti_emu_call(change, start, bytes, stream) == IST_OK)
            return;
        ist_stream_wait(stream);
    }
    change(start, bytes);
}

void isti_checker_add_memory(isti_checker *checker, void *start, size_t bytes, ist_stream *stream) {
    if (!checker)
        return;
    if (checker->uses_heaps)
        isti_heaps_add_memory(&checker->heaps, start, bytes);
    else if (checker->space.kind == IST_MEMORY_DEVICE)
        in_stream_order(isti_shadow_forbid, start, bytes, stream);
    else
        isti_shadow_forbid(start, bytes);
}

void isti_checker_remove_memory(isti_checker *checker, void *start, size_t bytes) {
    if (!checker)
        return;
    if (checker->uses_heaps)
        isti_heaps_remove_memory(&checker->heaps, start, bytes);
    else
        isti_shadow_allow(start, bytes);
}

/* Only host memory counts as unwritten: Memcheck sees no GPU's writes, and on emu the last owner may have yet
 * to read its own data. */
void isti_checker_add_block(isti_checker *checker, void *block, size_t bytes, ist_stream *stream) {
    if (!checker)
        return;
    if (checker->uses_heaps) {
        isti_heaps_add_block(&checker->heaps, block, bytes);
    } else if (checker->space.kind == IST_MEMORY_HOST) {
        isti_shadow_allow_unwritten(block, bytes);
    } else {
        isti_shadow_allow(block, bytes);
        if (checker->space.kind == IST_MEMORY_DEVICE)
            in_stream_order(isti_shadow_allow, block, bytes, stream);
    }
}

void isti_checker_remove_block(isti_checker *checker, void *block, size_t bytes, ist_stream *stream) {
    if (!checker)
        return;
    if (checker->uses_heaps) {
        ist_stream_wait(stream); /* NVTX's regions know nothing of streams */
        isti_heaps_remove_block(&checker->heaps, block);
    } else {
        in_stream_order(isti_shadow_forbid, block, bytes, stream);
    }
}

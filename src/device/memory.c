/* Raw memory: who owns an address, and the checks on blocks, copies and fills that all back ends share. */
#include <isthmus/pinned.h>
#include <isthmus/profiler.h>

#include "base/failure.h"
#include "device/backend.h"
#include "device/ledger.h"
#include "device/raw.h"

#include <string.h>
#include <sys/sysinfo.h>

/* Smaller requests are not worth a system call to learn the size of the machine. */
#define LARGE_REQUEST_BYTES ((size_t)1 << 30)

/* Of a block that is not in the ledger only the space is known, and the start is null. */
static isti_block block_around(const void *pointer) {
    isti_block found = isti_ledger_find(pointer);
    if (!found.start && !(pointer && isti_backends_locate(pointer, &found.space)))
        found.space = (ist_space){ist_device_cpu(), IST_MEMORY_HOST};
    return found;
}

ist_space ist_space_of(const void *pointer) {
    return block_around(pointer).space;
}

const char *isti_memory_kind_name(ist_memory_kind kind) {
    static const char *const names[] = {"host", "device", "pinned", "managed"};
    return names[kind];
}

ist_status isti_space_normalize(ist_space *space) {
    if (!space->device)
        return ist_fail(IST_INVALID_ARGUMENT, "the space's device is null");
    if ((unsigned)space->kind > IST_MEMORY_MANAGED)
        return ist_fail(IST_INVALID_ARGUMENT, "%d is not a kind of memory", (int)space->kind);
    if (space->device == ist_device_cpu() || space->kind == IST_MEMORY_HOST)
        *space = (ist_space){ist_device_cpu(), IST_MEMORY_HOST};
    return IST_OK;
}

static bool is_in_host_memory(ist_space space) {
    return !space.device->backend->is_gpu || space.kind == IST_MEMORY_PINNED;
}

ist_status isti_raw_check_fits_host(ist_space space, size_t bytes) {
    struct sysinfo machine;
    if (bytes < LARGE_REQUEST_BYTES || !is_in_host_memory(space) || sysinfo(&machine) != 0)
        return IST_OK;
    size_t total = ((size_t)machine.totalram + machine.totalswap) * machine.mem_unit;
    if (bytes > total)
        return ist_fail(IST_OUT_OF_MEMORY, "%s: cannot allocate %zu bytes of %s memory: the host has %zu",
                        space.device->name, bytes, isti_memory_kind_name(space.kind), total);
    return IST_OK;
}

ist_status isti_raw_allocate(ist_space space, size_t bytes, void **out) {
    return isti_raw_allocate_as(space, (isti_pinning){0}, bytes, out);
}

ist_status isti_raw_allocate_as(ist_space space, isti_pinning pinning, size_t bytes, void **out) {
    IST_TRY(isti_space_normalize(&space));
    IST_TRY(isti_device_check(space.device));
    IST_TRY(isti_raw_check_fits_host(space, bytes));
    if (space.kind == IST_MEMORY_HOST)
        return space.device->backend->allocate(space, pinning, bytes, out);
    ist_profiler_push("take %zu bytes of %s memory from %s", bytes, isti_memory_kind_name(space.kind),
                      space.device->name);
    ist_status status = space.device->backend->allocate(space, pinning, bytes, out);
    ist_profiler_pop();
    IST_TRY(status);
    status = isti_ledger_add((isti_block){*out, bytes, space});
    if (status != IST_OK)
        space.device->backend->free(space, *out, bytes);
    return status;
}

void isti_raw_free(ist_space space, void *block, size_t bytes) {
    if (space.kind == IST_MEMORY_HOST || space.device == ist_device_cpu())
        isti_cpu_backend.free(space, block, bytes);
    else if (!isti_device_is_gone(space.device) && isti_ledger_remove(block))
        space.device->backend->free(space, block, bytes);
}

ist_status isti_raw_check_range(const void *pointer, size_t bytes, const char *role, ist_space *out) {
    isti_block block = block_around(pointer);
    *out = block.space;
    size_t room = block.start ? block.bytes - (size_t)((const char *)pointer - block.start) : SIZE_MAX;
    if (bytes > room)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the %s has room for %zu bytes in its block, not %zu",
                        out->device->name, role, room, bytes);
    return isti_device_check(out->device);
}

/* Finds what kind of memory a range is to `device`, and refuses one that it cannot reach. */
static ist_status classify(const ist_device *device, const void *pointer, size_t bytes, const char *role,
                           ist_memory_kind *kind) {
    ist_space space = {0};
    IST_TRY(isti_raw_check_range(pointer, bytes, role, &space));
    if (space.kind == IST_MEMORY_DEVICE && space.device != device)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the %s is device memory of %s", device->name, role,
                        space.device->name);
    bool is_shared = space.device->backend == device->backend && !device->backend->has_separate_contexts;
    *kind = space.device == device || is_shared ? space.kind : IST_MEMORY_HOST;
    return IST_OK;
}

static ist_status translate(ist_device *device, ist_memory_kind kind, void **pointer) {
    const isti_pinning_table *pinning = device->backend->pinning;
    return kind == IST_MEMORY_PINNED && pinning && pinning->translate ? pinning->translate(device, pointer)
                                                                      : IST_OK;
}

ist_status ist_device_address(ist_device *device, const void *pointer, void **out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(pointer);
    ISTI_REQUIRE(out);
    ist_memory_kind kind = IST_MEMORY_HOST;
    IST_TRY(classify(device, pointer, 1, "address", &kind));
    if (kind == IST_MEMORY_HOST && device != ist_device_cpu())
        return ist_fail(IST_INVALID_ARGUMENT, "%s cannot reach the pageable memory at %p; register it first",
                        device->name, pointer);
    *out = (void *)pointer;
    return translate(device, kind, out);
}

ist_status isti_raw_copy(const void *source, size_t bytes, ist_stream *stream, void *destination) {
    if (bytes == 0)
        return IST_OK;
    ISTI_REQUIRE(source);
    ISTI_REQUIRE(stream);
    ISTI_REQUIRE(destination);
    ist_device *device = stream->device;
    isti_copy copy = {.source = source, .destination = destination, .bytes = bytes};
    IST_TRY(isti_device_check(device));
    IST_TRY(classify(device, source, bytes, "copy's source", &copy.source_kind));
    IST_TRY(classify(device, destination, bytes, "copy's destination", &copy.destination_kind));
    IST_TRY(isti_stream_resolve(device, stream, &stream));
    if (copy.source_kind == IST_MEMORY_HOST || copy.destination_kind == IST_MEMORY_HOST)
        IST_TRY(isti_stream_check_not_capturing(stream, "copy to or from pageable memory"));
    IST_TRY(device->backend->copy(&copy, stream));
    isti_device_note_copy(&copy, stream);
    return IST_OK;
}

bool isti_are_peers(const ist_device *a, const ist_device *b) {
    return a->backend == b->backend && a->backend->copy_from_peer;
}

ist_status isti_raw_copy_between_peers(const void *source, ist_device *from, size_t bytes, ist_device *to,
                                       void *destination) {
    isti_copy copy = {source, destination, bytes, IST_MEMORY_DEVICE, IST_MEMORY_DEVICE};
    IST_TRY(ist_stream_wait(&from->default_stream));
    IST_TRY(isti_stream_check_not_capturing(&to->default_stream, "copy from another device"));
    IST_TRY(to->backend->copy_from_peer(&copy, from, &to->default_stream));
    to->from_peers.copies++;
    to->from_peers.bytes += bytes;
    return ist_stream_wait(&to->default_stream);
}

ist_status isti_raw_fill(uint8_t value, size_t bytes, ist_stream *stream, void *destination) {
    if (bytes == 0)
        return IST_OK;
    ISTI_REQUIRE(stream);
    ISTI_REQUIRE(destination);
    ist_device *device = stream->device;
    ist_memory_kind kind = IST_MEMORY_HOST;
    IST_TRY(isti_device_check(device));
    IST_TRY(classify(device, destination, bytes, "fill's destination", &kind));
    if (kind == IST_MEMORY_HOST && device != ist_device_cpu())
        return ist_fail(IST_INVALID_ARGUMENT, "%s cannot fill pageable memory", device->name);
    IST_TRY(isti_stream_resolve(device, stream, &stream));
    ist_status status = translate(device, kind, &destination);
    if (status != IST_UNAVAILABLE)
        return status == IST_OK ? device->backend->fill(value, bytes, stream, destination) : status;
    /* The device reaches its pinned memory only by copies. */
    IST_TRY(ist_stream_wait(stream));
    memset(destination, value, bytes);
    return IST_OK;
}

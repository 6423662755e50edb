/* Placing a pageable array on the device and bringing it back, beside the driver's copies of the same memory.
 * Our upload includes allocating the device's copy, and the driver's does not. */
#include "races.h"
#include "report.h"

#include <stdio.h>

#ifdef HAS_TOOLKIT
#include "base/clock.h"
#include "cuda_calls.h"

#include <string.h>

#define COUNT ((size_t)1 << 27)
#define BYTES (COUNT * sizeof(uint64_t))
#define ROUNDS 9

enum {
    DRIVER_UP,
    PLACED_UP,
    DRIVER_DOWN,
    PLACED_DOWN,
    RUNNERS
};

static const char *const names[RUNNERS] = {"cuMemcpyHtoD", "ist_array_prefer the device", "cuMemcpyDtoH",
                                           "ist_array_prefer the host"};

typedef struct placements {
    ist_array *array;
    uint64_t *items; /* its host copy, which never moves */
    void *block;
} placements;

/* Makes one side the only one that is current, and gives its address. */
static void *claim(ist_array *array, ist_device *side) {
    ist_strided_view view;
    ist_lease *lease = NULL;
    require(ist_part_acquire(ist_array_part(array, NULL), side, IST_WRITE, stream, &view, &lease));
    require(ist_lease_release(lease));
    return view.data;
}

static double lap(void *context, int runner) {
    const placements *p = context;
    require(ist_array_prefer(p->array, "cpu", stream));
    claim(p->array, runner == PLACED_DOWN ? device : ist_device_cpu());
    require(ist_stream_wait(stream));
    double start = isti_seconds();
    if (runner == DRIVER_UP)
        CALL(cuMemcpyHtoD((CUdeviceptr)p->block, p->items, BYTES));
    else if (runner == DRIVER_DOWN)
        CALL(cuMemcpyDtoH(p->items, (CUdeviceptr)p->block, BYTES));
    else
        require(ist_array_prefer(p->array, runner == PLACED_UP ? ist_device_name(device) : "cpu", stream));
    CALL(cuStreamSynchronize(runner == DRIVER_UP ? NULL : ist_stream_handle(stream)));
    return isti_seconds() - start;
}

static bool survives_a_round_trip(const placements *p) {
    claim(p->array, device);
    memset(p->items, 0, BYTES);
    claim(p->array, ist_device_cpu());
    size_t i = 0;
    while (i < COUNT && p->items[i] == i)
        i++;
    return i == COUNT;
}

bool race_placement(void) {
    placements p = {0};
    CUdevice gpu = 0;
    CUcontext context = NULL;
    cuda_start(0, &gpu, &context);
    require(ist_array_create(IST_TYPE(uint64_t), COUNT, NULL, stream, &p.array));
    require(ist_allocate(memory, BYTES, 0, stream, &p.block));
    p.items = claim(p.array, ist_device_cpu());
    for (size_t i = 0; i < COUNT; i++)
        p.items[i] = i;
    double seconds[RUNNERS];
    race(lap, &p, RUNNERS, ROUNDS, seconds);
    if (!survives_a_round_trip(&p))
        require(ist_fail(IST_BAD_DATA, "the array changed on its way"));
    printf("\n1 GiB of pageable memory\n");
    for (int runner = 0; runner < RUNNERS; runner++)
        printf("  %-32s %7.2f ms %6.1f GB/s\n", names[runner], 1e3 * seconds[runner],
               BYTES / seconds[runner] / 1e9);
    ist_deallocate(memory, p.block, BYTES, stream);
    ist_array_release(p.array);
    return report_target("times as fast as cuMemcpyHtoD", seconds[DRIVER_UP] / seconds[PLACED_UP], false, 2);
}

#else

bool race_placement(void) {
    printf("\nMISSED placement: the peer needs the CUDA toolkit's headers\n");
    return false;
}

#endif

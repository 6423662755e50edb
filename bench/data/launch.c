/* The host's time for one launch, beside cuLaunchKernel's. Both kernels are empty, and take the same bytes.
 */
#include "kernels.h"
#include "races.h"
#include "report.h"

#include <stdio.h>

#ifdef HAS_TOOLKIT
#include "base/clock.h"
#include "cuda_calls.h"

/* So few that the driver's queue never fills. */
#define BURST 200
#define ROUNDS 201

enum {
    DRIVER,
    CONTAINERS,
    OWN_MEMORY,
    PLACED,
    NO_CONTEXT, /* as on a thread that never used the CUDA runtime, where each launch enters and leaves it */
    RUNNERS
};

static const char *const names[RUNNERS] = {"cuLaunchKernel", "ist_launch on vectors",
                                           "ist_launch on pointers", "ist_launch on placed arrays",
                                           "on vectors, with no context current"};

static const char peer_source[] = ".version 6.0\n.target sm_60\n.address_size 64\n"
                                  ".entry nothing(.param .align 8 .b8 arguments[40]) { ret; }\n";

typedef struct launches {
    CUcontext context;
    CUfunction peer;
    ist_kernel *kernel;
    ist_vector *x, *y;
    ist_array *placed[2];
} launches;

static void launch_once(const launches *l, int runner) {
    if (runner == DRIVER) {
        IST_RECEIVED(saxpy_arguments) bytes = {0};
        CALL(cuLaunchKernel(l->peer, 1, 1, 1, 128, 1, 1, 0, ist_stream_handle(stream), (void *[]){&bytes},
                            NULL));
        return;
    }
    saxpy_arguments arguments = {3, ist_vector_ref(l->x), ist_vector_ref(l->y)};
    if (runner == OWN_MEMORY) {
        arguments.x = ist_span_ref(IST_TYPE(float), ist_vector_data(l->x), 1);
        arguments.y = ist_span_ref(IST_TYPE(float), ist_vector_data(l->y), 1);
    } else if (runner == PLACED) {
        arguments.x = ist_array_ref(l->placed[0]);
        arguments.y = ist_array_ref(l->placed[1]);
    }
    require(ist_launch(l->kernel, 1, IST_TYPED(saxpy_arguments, &arguments), NULL, stream));
}

static double lap(void *context, int runner) {
    const launches *l = context;
    require(ist_stream_wait(stream));
    CALL(cuCtxSetCurrent(runner == NO_CONTEXT ? NULL : l->context));
    double start = isti_seconds();
    for (int i = 0; i < BURST; i++)
        launch_once(l, runner);
    return (isti_seconds() - start) / BURST;
}

bool race_launches(void) {
    launches l = {.kernel = find_kernel("nothing")};
    CUdevice gpu = 0;
    CUmodule module = NULL;
    cuda_start(0, &gpu, &l.context);
    CALL(cuModuleLoadData(&module, peer_source));
    CALL(cuModuleGetFunction(&l.peer, module, "nothing"));
    require(ist_vector_upload(device, IST_TYPED(float, &(float){1}), 1, stream, &l.x));
    require(ist_vector_upload(device, IST_TYPED(float, &(float){1}), 1, stream, &l.y));
    for (int k = 0; k < 2; k++)
        require(ist_array_create(IST_TYPE(float), 1, &(ist_array_options){ist_device_name(device)}, stream,
                                 &l.placed[k]));
    double seconds[RUNNERS];
    race(lap, &l, RUNNERS, ROUNDS, seconds);
    printf("\nA launch with a number and two spans, in microseconds\n");
    for (int runner = 0; runner < RUNNERS; runner++)
        printf("  %-40s %6.2f\n", names[runner], 1e6 * seconds[runner]);
    bool met = true;
    for (int runner = DRIVER + 1; runner < RUNNERS; runner++)
        met &= report_target("microseconds more than cuLaunchKernel",
                             1e6 * (seconds[runner] - seconds[DRIVER]), true, 1);
    ist_vector_release(l.x);
    ist_vector_release(l.y);
    ist_array_release(l.placed[0]);
    ist_array_release(l.placed[1]);
    return met;
}

#else

bool race_launches(void) {
    printf("\nMISSED launches: the peer needs the CUDA toolkit's headers\n");
    return false;
}

#endif

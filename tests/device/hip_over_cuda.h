/* What the stand-in for HIP has beyond what the library calls. */
#ifndef TESTS_DEVICE_HIP_OVER_CUDA_H
#define TESTS_DEVICE_HIP_OVER_CUDA_H

#include "device/backends/hip_api.h"

/* The compute capability follows. */
#define HIP_OVER_CUDA_ARCHITECTURE "gfx-sm_"

cu_result hipStreamBeginCapture(cu_stream stream, cu_enum mode);
cu_result hipStreamEndCapture(cu_stream stream, cu_graph *graph);
cu_result hipGraphDestroy(cu_graph graph);

extern _Atomic int hiprtc_compilations;

#endif

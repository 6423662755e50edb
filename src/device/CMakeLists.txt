target_sources(isthmus PRIVATE
    block_list.c capture.c counters.c device.c device_list.c driver_pool.c event.c graph.c ledger.c managed.c
    memory.c multiprocessor.c pinned.c profiler.c properties.c range.c stream.c timeline.c)

set(backends
    cpu.c cpu_grid.c pages.c
    emu.c emu_call.c emu_graph.c emu_memory.c emu_pool.c emu_queue.c emu_region.c emu_stream.c
    gpu_context.c gpu_kernel.c gpu_memory.c gpu_peer.c gpu_properties.c gpu_stream.c
    cuda.c cuda_driver.c cuda_graph.c cuda_pool.c cuda_properties.c cuda_range.c nvrtc.c nvtx.c nvtx_memory.c
    hip.c hip_runtime.c hiprtc.c
    opencl.c opencl_device.c opencl_kernel.c opencl_loader.c opencl_memory.c opencl_properties.c opencl_stream.c)
list(TRANSFORM backends PREPEND backends/)
target_sources(isthmus PRIVATE ${backends})

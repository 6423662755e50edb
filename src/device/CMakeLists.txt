target_sources(isthmus PRIVATE
    block_list.c capture.c device.c event.c graph.c ledger.c memory.c range.c stream.c timeline.c
    backends/cpu.c backends/pages.c
    backends/emu.c backends/emu_graph.c backends/emu_memory.c backends/emu_queue.c backends/emu_region.c
    backends/emu_stream.c
    backends/cuda.c backends/cuda_context.c backends/cuda_driver.c backends/cuda_graph.c backends/cuda_range.c)

target_sources(isthmus PRIVATE
    block_list.c device.c memory.c stream.c
    backends/cpu.c
    backends/emu.c backends/emu_queue.c backends/emu_region.c)

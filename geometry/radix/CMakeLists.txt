target_sources(isthmus_geometry PRIVATE radix.c)
ist_add_kernels(isthmus_geometry isti_radix_program kernels.c)

target_sources(isthmus PRIVATE launch.c module.c probe.c)
ist_add_kernels(isthmus isti_probe_program probe_kernel.c)

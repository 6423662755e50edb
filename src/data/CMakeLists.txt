target_sources(isthmus PRIVATE column.c fill.c storage.c vector.c)
target_sources(isthmus PRIVATE fixed_vector.c stack.c)
ist_add_kernels(isthmus isti_fill_program fill_kernel.c)
target_sources(isthmus PRIVATE hash_index.c names.c params.c params_builder.c params_check.c params_members.c)

ist_add_races(voxels beams.c)
target_link_libraries(bench_voxels PRIVATE isthmus_geometry)
ist_add_kernels(bench_voxels siddon_program siddon.c)

ist_add_races(data views.c launch.c append.c jagged.c)
ist_add_kernels(bench_data data_bench_program kernels.c)

# The peer of a launch needs the toolkit's headers.
if(IST_CUDA_INCLUDE)
    target_sources(bench_data PRIVATE ../cuda_calls.c)
    target_include_directories(bench_data SYSTEM PRIVATE ${IST_CUDA_INCLUDE})
    target_compile_definitions(bench_data PRIVATE HAS_TOOLKIT)
endif()

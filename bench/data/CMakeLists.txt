add_executable(bench_data main.c race.c views.c launch.c append.c jagged.c ../report.c)
ist_own_target(bench_data)
set_target_properties(bench_data PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)
target_include_directories(bench_data PRIVATE ..)
target_link_libraries(bench_data PRIVATE isthmus ${CMAKE_DL_LIBS})
ist_add_kernels(bench_data data_bench_program kernels.c)

# The peer of a launch needs the toolkit's headers.
if(IST_CUDA_INCLUDE)
    target_sources(bench_data PRIVATE ../cuda_calls.c)
    target_include_directories(bench_data SYSTEM PRIVATE ${IST_CUDA_INCLUDE})
    target_compile_definitions(bench_data PRIVATE HAS_TOOLKIT)
endif()

# Timing and reports. Peers that call the driver need the toolkit's headers.
add_library(bench_harness STATIC race.c report.c)
ist_own_target(bench_harness)
target_include_directories(bench_harness PUBLIC .)
target_link_libraries(bench_harness PUBLIC isthmus ${CMAKE_DL_LIBS})
if(IST_CUDA_INCLUDE)
    target_sources(bench_harness PRIVATE cuda_calls.c)
    target_include_directories(bench_harness SYSTEM PUBLIC ${IST_CUDA_INCLUDE})
    target_compile_definitions(bench_harness PUBLIC HAS_TOOLKIT)
endif()

function(ist_add_bench name)
    add_executable(bench_${name} ${name}.c workload.c ${ARGN})
    ist_own_target(bench_${name})
    target_link_libraries(bench_${name} PRIVATE bench_harness isthmus_geometry)
endfunction()

ist_add_bench(segments_gpu)
ist_add_bench(trees_gpu)
ist_add_bench(crossings)
ist_add_kernels(bench_crossings crossings_program crossings_kernel.c)

# Embree is a peer for this benchmark alone. `make bench-cpu` installs it in the build folder.
find_package(embree 4 QUIET CONFIG HINTS ${CMAKE_BINARY_DIR}/embree)
if(embree_FOUND)
    ist_add_bench(segments_cpu embree.c)
    target_link_libraries(bench_segments_cpu PRIVATE embree)
endif()

# Builds bench_NAME from the current folder's main.c and the other sources.
function(ist_add_races name)
    add_executable(bench_${name} main.c ${ARGN})
    ist_own_target(bench_${name})
    set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)
    target_link_libraries(bench_${name} PRIVATE bench_harness)
endfunction()

add_subdirectory(allocators)
add_subdirectory(data)
add_subdirectory(files)
add_subdirectory(placed)
add_subdirectory(scale)
add_subdirectory(voxels)

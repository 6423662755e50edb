_ist_add_library(isthmus_geometry geometry)
target_link_libraries(isthmus_geometry PUBLIC isthmus)
target_link_libraries(isthmus_geometry_shared PUBLIC isthmus_shared PRIVATE pthread)
target_include_directories(isthmus_geometry PRIVATE .)

target_sources(isthmus_geometry PRIVATE
    builder_choice.c delivery.c describe.c faces.c inside.c intersect.c intersect_parts.c mesh.c mesh_trees.c
    part_job.c passes.c placement.c placement_trees.c programs.c query.c tree/branches.c tree/collapse.c
    tree/frame.c tree/pack.c tree/part.c tree/refit.c tree/split.c tree/tree.c tree/twigs.c tree/wide.c)

foreach(stage float bare_double double exact)
    ist_add_kernels(isthmus_geometry isti_${stage}_pass search/${stage}_pass.c)
endforeach()

# Only these files may use AVX2, and they run only where the processor has it.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
    target_sources(isthmus_geometry PRIVATE voxels/wide.c wide/walk.c)
    set_source_files_properties(voxels/wide.c wide/walk.c PROPERTIES
        COMPILE_OPTIONS "-mavx2;-mfma;-fno-math-errno")
    target_compile_definitions(isthmus_geometry PRIVATE ISTI_HAS_AVX2)
endif()

add_subdirectory(files)
add_subdirectory(formats)
add_subdirectory(holes)
add_subdirectory(intake)
add_subdirectory(radix)
add_subdirectory(readback)
add_subdirectory(rsi)
add_subdirectory(sharing)
add_subdirectory(topology)
add_subdirectory(voxels)

add_library(isthmus_subcommands OBJECT arguments.c demo.c demo_scene.c device_option.c device_report.c
    devices.c dispatch.c faults.c help.c holes.c info.c info_data.c info_mesh.c inside.c intersect.c job.c json.c
    occupancy.c occupancy_report.c process.c progress.c rank.c report.c rsi.c table_job.c trace.c tree.c)
target_include_directories(isthmus_subcommands PUBLIC .)
target_link_libraries(isthmus_subcommands PUBLIC isthmus_geometry)
ist_own_target(isthmus_subcommands)

function(ist_add_command target name source)
    add_executable(${target} ${source})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${isthmus_BINARY_DIR})
    target_link_libraries(${target} PRIVATE isthmus_subcommands ${ARGN})
    ist_own_target(${target})
    add_dependencies(isthmus-product ${target})
endfunction()

ist_add_command(isthmus_command isthmus main.c)
if(MPI_C_FOUND)
    ist_add_command(isthmus_mpi_command isthmus-mpi mpi/main.c MPI::MPI_C)
endif()

if(NOT IST_SANITIZE)
    add_subdirectory(manual)
endif()

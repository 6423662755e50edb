add_executable(saxpy saxpy.c)
target_link_libraries(saxpy PRIVATE isthmus::isthmus)
ist_add_kernels(saxpy saxpy_program saxpy_kernel.c)

add_executable(lengths lengths.c)
target_link_libraries(lengths PRIVATE isthmus::isthmus)
ist_add_kernels(lengths lengths_program lengths_kernel.c)

add_executable(reduction reduction.c)
target_link_libraries(reduction PRIVATE isthmus::isthmus)
ist_add_kernels(reduction reduction_program reduction_kernel.c)

add_executable(own_resource own_resource.c)
target_link_libraries(own_resource PRIVATE isthmus::isthmus)

add_executable(line_of_sight line_of_sight.c)
target_link_libraries(line_of_sight PRIVATE isthmus::geometry)

if(CMAKE_CXX_COMPILER_LOADED)
    set(cpp_examples managed_vector)
    add_executable(managed_vector managed_vector.cpp)
    target_link_libraries(managed_vector PRIVATE isthmus::isthmus)
    ist_add_kernels(managed_vector vector_program saxpy_kernel.c)
endif()

foreach(example ${cpp_examples} saxpy lengths reduction own_resource line_of_sight)
    ist_own_target(${example})
    foreach(device cpu emu cuda)
        add_test(NAME example_${example}.${device} COMMAND ${example} ${device})
    endforeach()
    set_tests_properties(example_${example}.cuda PROPERTIES LABELS gpu)
endforeach()

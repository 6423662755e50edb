add_executable(saxpy saxpy.c)
target_link_libraries(saxpy PRIVATE isthmus::isthmus)
ist_add_kernels(saxpy saxpy_program saxpy_kernel.c)

ist_own_target(saxpy)
foreach(device cpu emu cuda)
    add_test(NAME example_saxpy.${device} COMMAND saxpy ${device})
endforeach()
set_tests_properties(example_saxpy.cuda PROPERTIES LABELS gpu)

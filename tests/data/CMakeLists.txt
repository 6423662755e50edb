ist_add_test_objects(data_rig rig.c)
set(rig $<TARGET_OBJECTS:data_rig>)

ist_add_test(vector test_vector.c ${rig} DEVICES cpu emu ${gpus})

ist_add_test(append test_append.c ${rig} DEVICES cpu emu ${gpus} THREADED)
ist_add_kernels(test_append append_test_program append_kernels.c)
target_compile_definitions(test_append PRIVATE IST_CHECK_BOUNDS=1)

ist_add_test(jagged test_jagged.c ${rig} DEVICES cpu emu ${gpus} THREADED)
ist_add_kernels(test_jagged jagged_test_program jagged_kernels.c)
target_compile_definitions(test_jagged PRIVATE IST_CHECK_BOUNDS=1)

ist_add_test(params test_params.c ${rig} DEVICES cpu emu ${gpus})
ist_add_kernels(test_params params_test_program params_kernels.c)
ist_add_test(params_builder test_params_builder.c)
if(CMAKE_CXX_COMPILER_LOADED)
    ist_add_test(params_builder_cpp test_params_builder.cpp)
endif()

ist_add_test(state test_state.c ${rig} DEVICES cpu emu ${gpus})
ist_add_kernels(test_state state_test_program state_kernels.c)
ist_add_test(auxiliary test_auxiliary.c DEVICES cpu emu ${gpus} THREADED)

ist_add_test(transpose test_transpose.c ${rig} DEVICES cpu emu ${gpus})
ist_add_test(table test_table.c ${rig} table_jagged.c DEVICES cpu emu ${gpus})
ist_add_kernels(test_table table_test_program table_kernels.c)
target_compile_definitions(test_table PRIVATE IST_CHECK_BOUNDS=1)

ist_add_test(ordering test_ordering.c DEVICES cpu emu ${gpus})

ist_add_test(array test_array.c ${rig} DEVICES cpu emu ${gpus})
ist_add_kernels(test_array array_test_program array_kernels.c)
add_subdirectory(operations)


ist_add_test(placement_model test_placement_model.c placement_leases.c placement_model.c placement_rig.c
    DEVICES cpu emu ${gpus})
ist_add_kernels(test_placement_model placement_test_program placement_kernels.c)
add_test(NAME placement_model_at_length.emu COMMAND test_placement_model emu 1000 10000)
set_tests_properties(placement_model_at_length.emu PROPERTIES LABELS slow)
ist_add_test(placement_stress test_placement_stress.c DEVICES cpu emu ${gpus} THREADED)
ist_add_kernels(test_placement_stress placement_stress_program placement_kernels.c)

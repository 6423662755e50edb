# Tests of src/inspect.
add_subdirectory(trace)
ist_add_test(inspect test_inspect.c compare.c containers.c layout.c print.c $<TARGET_OBJECTS:data_rig>
    DEVICES cpu emu ${gpus})
ist_add_kernels(test_inspect layout_test_program layout_kernels.c)
target_compile_definitions(test_inspect PRIVATE KERNEL_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

# For test_inspect.py.
add_executable(inspect_tool inspect_tool.c)
ist_own_target(inspect_tool)
target_include_directories(inspect_tool PRIVATE ${isthmus_SOURCE_DIR}/tests)
target_link_libraries(inspect_tool PRIVATE isthmus)

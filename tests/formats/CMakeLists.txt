ist_add_test(describe test_describe.c)
ist_add_test(load test_load.c)
target_link_libraries(test_load PRIVATE fuzz_support)

# For the Python tests here.
add_executable(print_meshes print_meshes.c)
ist_own_target(print_meshes)
target_link_libraries(print_meshes PRIVATE isthmus_geometry)

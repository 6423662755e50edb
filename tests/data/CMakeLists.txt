ist_add_test(vector test_vector.c DEVICES cpu emu cuda)

ist_add_test(append test_append.c DEVICES cpu emu cuda THREADED)
ist_add_kernels(test_append append_test_program append_kernels.c)
target_compile_definitions(test_append PRIVATE IST_CHECK_BOUNDS=1)

ist_add_test(opencl_api test_opencl_api.c)

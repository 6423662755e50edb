# The opencl back end's own tests.
ist_add_test(opencl_api test_opencl_api.c)
ist_add_test(opencl test_opencl.c DEVICES opencl)
target_link_libraries(test_opencl PRIVATE device_test_kernels)

find_library(IST_OPENCL_LOADER libOpenCL.so.1 DOC "OpenCL's loader, for a test")
if(IST_OPENCL_LOADER)
    add_library(lacking_opencl SHARED lacking_opencl.c)
    ist_own_target(lacking_opencl)
    set_target_properties(lacking_opencl PROPERTIES C_VISIBILITY_PRESET default)
    target_link_libraries(lacking_opencl PRIVATE -Wl,--no-as-needed ${IST_OPENCL_LOADER} ${CMAKE_DL_LIBS})
    add_dependencies(test_opencl lacking_opencl)
    target_compile_definitions(test_opencl PRIVATE LACKING_LOADER="$<TARGET_FILE:lacking_opencl>")
endif()

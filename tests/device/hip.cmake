# The tests of the hip back end that need no AMD GPU.
find_path(IST_HIP_INCLUDE hip/hip_runtime_api.h PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include
    DOC "HIP's headers, for a test")
ist_add_test(hip_api test_hip_api.c)
if(IST_HIP_INCLUDE)
    target_include_directories(test_hip_api SYSTEM PRIVATE ${IST_HIP_INCLUDE})
    target_compile_definitions(test_hip_api PRIVATE HAS_HEADERS)
endif()

if(NOT IST_EMBED_SOURCE)
    return()
endif()

# AMD's compiler is slow, and has nothing of ours for a sanitizer to see.
if(NOT IST_SANITIZE)
    get_target_property(programs isthmus IST_PROGRAMS)
    get_target_property(geometry_programs isthmus_geometry IST_PROGRAMS)
    string(JOIN ") X(" programs ${programs} ${geometry_programs})
    file(CONFIGURE OUTPUT built_in_programs.h CONTENT "#define BUILT_IN_PROGRAMS(X) X(${programs})\n")
    ist_add_test(hip_runtime test_hip_runtime.c DEVICES gfx90a gfx1030)
    target_include_directories(test_hip_runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_compile_definitions(test_hip_runtime PRIVATE KERNEL_FOLDER="${isthmus_SOURCE_DIR}/tests/kernel")
    set_tests_properties(hip_runtime.gfx1030 PROPERTIES LABELS slow) # 32 lanes, where gfx90a has 64
endif()

# ISTHMUS_HIP names this stand-in, which runs over NVIDIA's driver or the fake one.
add_library(hip_over_cuda SHARED hip_over_cuda.c hiprtc_over_nvrtc.c)
ist_own_target(hip_over_cuda)
target_link_libraries(hip_over_cuda PRIVATE isthmus ${CMAKE_DL_LIBS})
target_link_options(hip_over_cuda PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(hip_over_cuda PROPERTIES C_VISIBILITY_PRESET default)
set(stand_in ISTHMUS_HIP=$<TARGET_FILE:hip_over_cuda>)

ist_add_test(hip test_hip.c DEVICES cuda)
target_link_libraries(test_hip PRIVATE device_test_kernels ${CMAKE_DL_LIBS})
target_compile_definitions(test_hip PRIVATE FAKE_DRIVER="$<TARGET_FILE:fake_cuda>")
set_tests_properties(hip.cuda PROPERTIES ENVIRONMENT ${stand_in})
foreach(test hip conformance borrow upstream pinned gpu_process peers)
    add_dependencies(test_${test} fake_cuda hip_over_cuda)
    add_dependencies(threaded-tests test_${test})
    add_test(NAME ${test}.fake_hip COMMAND test_${test} hip)
    set_tests_properties(${test}.fake_hip PROPERTIES TIMEOUT ${test_seconds} LABELS threaded
        ENVIRONMENT "${stand_in};ISTHMUS_CACHE=off;LD_LIBRARY_PATH=$<TARGET_FILE_DIR:fake_cuda>")
endforeach()

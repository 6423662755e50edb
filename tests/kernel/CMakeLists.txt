ist_add_test(launch test_launch.c DEVICES cpu emu cuda THREADED)
ist_add_kernels(test_launch launch_test_program launch_kernels.c)
ist_add_kernels(test_launch second_test_program second_kernels.c)

ist_add_test(block test_block.c DEVICES cpu emu cuda THREADED)
ist_add_kernels(test_block block_test_program block_kernels.c)
ist_add_kernels(test_block block_mistakes_program block_mistakes.c)
target_compile_definitions(test_block PRIVATE IST_CHECK_BOUNDS=1)

ist_add_test(prelude test_prelude.c DEVICES cpu emu cuda)
ist_add_kernels(test_prelude prelude_test_program prelude_kernels.c)

ist_add_test(atomic test_atomic.c DEVICES cpu emu cuda THREADED)
ist_add_kernels(test_atomic atomic_test_program atomic_kernels.c)

ist_add_test(math test_math.c DEVICES cpu emu cuda)
ist_add_kernels(test_math math_test_program math_kernels.c)
add_test(NAME math.every_float COMMAND test_math every-float)
set_tests_properties(math.every_float PROPERTIES LABELS slow)

ist_add_test(random test_random.c DEVICES cpu emu cuda)
ist_add_kernels(test_random random_test_program random_kernels.c)

if(CMAKE_CXX_COMPILER_LOADED AND EXISTS ${IST_CUDA_INCLUDE}/curand_kernel.h)
    ist_add_test(curand test_curand.cpp)
    target_include_directories(test_curand SYSTEM PRIVATE ${IST_CUDA_INCLUDE} ${IST_CUDA_INCLUDE}/cccl)
else()
    _ist_skip_test(curand "it needs a C++ compiler and cuRAND's headers")
endif()

ist_add_test(arguments test_arguments.c DEVICES cpu emu cuda)
ist_add_kernels(test_arguments arguments_test_program arguments_kernels.c)
target_compile_definitions(test_arguments PRIVATE IST_CHECK_BOUNDS=1)

ist_add_test(compile test_compile.c DEVICES cpu emu cuda THREADED)
ist_add_kernels(test_compile compile_test_program compile_kernels.c)
ist_add_test(compile_cache test_compile_cache.c)
ist_add_test(compilers test_compilers.c)
ist_add_test(nvrtc test_nvrtc.c)
foreach(test compile nvrtc)
    target_compile_definitions(test_${test} PRIVATE KERNEL_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
endforeach()

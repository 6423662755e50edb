target_sources(isthmus PRIVATE elementwise.c job.c launch.c reductions.c)
foreach(program map fold)
    ist_add_kernels(isthmus isti_${program}_program ${program}_kernels.c)
    # Kernels run with traps masked. Unless gcc is told so, it vectorizes no loop that chooses between floats.
    set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/kernels/isti_${program}_program.c TARGET_DIRECTORY isthmus
        APPEND PROPERTY COMPILE_OPTIONS -fno-trapping-math)
endforeach()

ist_add_test(launch test_launch.c DEVICES cpu emu cuda THREADED)
ist_add_kernels(test_launch launch_test_program launch_kernels.c)
ist_add_kernels(test_launch second_test_program second_kernels.c)

ist_add_test(prelude test_prelude.c DEVICES cpu emu cuda)
ist_add_kernels(test_prelude prelude_test_program prelude_kernels.c)

ist_add_test(atomic test_atomic.c DEVICES cpu emu cuda THREADED)
ist_add_kernels(test_atomic atomic_test_program atomic_kernels.c)

ist_add_test(spec test_spec.c)
ist_add_test(default_resource test_default_resource.c THREADED)
ist_add_test(reuse test_reuse.c DEVICES emu cuda)
ist_add_kernels(test_reuse late_program late_kernel.c)

add_subdirectory(pool)

ist_add_test(resource test_resource.c
    conformance/blocks.c conformance/books.c conformance/failures.c conformance/order.c conformance/subjects.c
    DEVICES cpu emu cuda THREADED)
ist_add_kernels(test_resource conformance_program late_kernel.c)
foreach(device cpu emu)
    add_test(NAME resource_many_seeds.${device} COMMAND test_resource ${device} 100 2000)
    set_tests_properties(resource_many_seeds.${device} PROPERTIES LABELS slow)
endforeach()

add_subdirectory(caches)
add_subdirectory(adaptors)
add_subdirectory(instruments)

ist_add_test(spec test_spec.c)
ist_add_test(default_resource test_default_resource.c THREADED)
ist_add_test(reuse test_reuse.c DEVICES emu ${gpus})
ist_add_kernels(test_reuse late_program late_kernel.c)
ist_add_test(graph_memory test_graph_memory.c DEVICES emu cuda)
ist_add_test(holds test_holds.c THREADED)

# The reuse tests once more, with the library's waits for events taken out. Each must then fail.
ist_add_test(reuse_without_waits test_reuse.c no_waits.c DEVICES emu)
ist_add_kernels(test_reuse_without_waits late_program_2 late_kernel.c)
target_compile_definitions(test_reuse_without_waits PRIVATE WITHOUT_WAITS late_program=late_program_2)
target_link_options(test_reuse_without_waits PRIVATE
    LINKER:--wrap=isti_timeline_follow,--wrap=isti_timeline_wait)

add_subdirectory(pool)

ist_add_test(resource test_resource.c
    conformance/blocks.c conformance/books.c conformance/failures.c conformance/order.c conformance/subjects.c
    DEVICES cpu emu ${gpus} THREADED)
ist_add_kernels(test_resource conformance_program late_kernel.c)
foreach(device cpu emu)
    add_test(NAME resource_many_seeds.${device} COMMAND test_resource ${device} 100 2000)
    set_tests_properties(resource_many_seeds.${device} PROPERTIES LABELS slow)
endforeach()

add_subdirectory(caches)
add_subdirectory(adaptors)
add_subdirectory(instruments)

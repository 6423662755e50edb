ist_add_test(copy test_copy.c DEVICES cpu emu ${gpus})

add_library(digest_workload STATIC workload.c)
ist_own_target(digest_workload)
target_include_directories(digest_workload PRIVATE ${isthmus_SOURCE_DIR}/tests)
target_link_libraries(digest_workload PUBLIC isthmus)
ist_add_kernels(digest_workload digest_program digest_kernel.c)

ist_add_test(pipeline test_pipeline.c DEVICES cpu emu ${gpus} THREADED)
ist_add_test(pipeline_staging test_pipeline_staging.c THREADED)
target_link_libraries(test_pipeline PRIVATE digest_workload)
target_link_libraries(test_pipeline_staging PRIVATE digest_workload)
ist_add_test(pipeline_limits test_pipeline_limits.c DEVICES cpu emu ${gpus})

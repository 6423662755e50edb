ist_add_test(pool_growth test_growth.c)
ist_add_test(pool_model test_model.c DEVICES cpu emu ${gpus})
ist_add_test(pool_crowd test_crowd.c DEVICES cpu emu ${gpus} THREADED)
ist_add_test(pool_process test_process.c DEVICES emu ${gpus})
ist_add_test(pool_hooks test_hooks.c)
ist_add_test(buffer test_buffer.c DEVICES cpu emu ${gpus})

add_test(NAME pool_crowd_at_length.emu COMMAND test_pool_crowd emu 500)
set_tests_properties(pool_crowd_at_length.emu PROPERTIES LABELS slow)

# The linker redirects the library's own calls.
ist_add_test(pool_events test_events.c)
target_link_options(test_pool_events PRIVATE
    LINKER:--wrap=ist_event_record,--wrap=ist_stream_wait_event,--wrap=isti_timeline_poll)
ist_add_test(pool_host_failures test_host_failures.c)
target_link_options(test_pool_host_failures PRIVATE LINKER:--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc)

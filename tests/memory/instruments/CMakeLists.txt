ist_add_test(fail_and_stats test_fail_and_stats.c DEVICES cpu emu ${gpus} THREADED)
ist_add_test(log test_log.c THREADED)
ist_add_test(trace test_trace.c THREADED)
ist_add_test(debug test_debug.c DEVICES cpu emu ${gpus} THREADED)

# For test_trace_format.py.
add_executable(write_trace write_trace.c)
ist_own_target(write_trace)
target_include_directories(write_trace PRIVATE ${isthmus_SOURCE_DIR}/tests)
target_link_libraries(write_trace PRIVATE isthmus)

add_subdirectory(checkers)

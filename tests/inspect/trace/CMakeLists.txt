ist_add_test(trace_files test_trace_files.c DEVICES emu ${gpus})
target_compile_definitions(test_trace_files PRIVATE SEED="${isthmus_SOURCE_DIR}/tests/fuzz/seeds/trace/whole.trace")

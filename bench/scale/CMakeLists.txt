ist_add_races(scale)
target_link_libraries(bench_scale PRIVATE isthmus_geometry)
ist_add_kernels(bench_scale survey_program survey.c)
add_test(NAME bench_scale.emu COMMAND bench_scale emu 100000)

ist_add_races(files command.c inputs.c)
add_dependencies(bench_files isthmus_command)
target_compile_definitions(bench_files PRIVATE COMMAND="$<TARGET_FILE:isthmus_command>")

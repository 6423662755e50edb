# ist_add_fuzzer(NAME SOURCE... SEEDS folder [ROUNDS count] [DEFINE macro...])
#
# The sources define fuzz_one, which fuzz.h describes. The folder holds a few small files that the parser accepts.
# This adds the test mutations_NAME, which tries ROUNDS seeded mutations of them (2000 unless given), and in the
# build of `make fuzz` the libFuzzer program fuzz_NAME and the target run-fuzz-NAME.
set(IST_FUZZ_SECONDS 300 CACHE STRING "How long each libFuzzer program runs")
mark_as_advanced(IST_FUZZ_SECONDS)
add_custom_target(run-fuzz)

add_library(fuzz_support STATIC fuzz.c)
add_library(fuzz_mutations STATIC mutations.c)
foreach(library fuzz_support fuzz_mutations)
    ist_own_target(${library})
    target_include_directories(${library} PUBLIC ${isthmus_SOURCE_DIR}/tests)
endforeach()
target_include_directories(fuzz_support PUBLIC ${isthmus_SOURCE_DIR}/geometry)
target_link_libraries(fuzz_support PUBLIC isthmus_geometry)
target_link_libraries(fuzz_mutations PUBLIC fuzz_support)

function(ist_add_fuzzer name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "SEEDS;ROUNDS" "DEFINE")
    cmake_path(ABSOLUTE_PATH arg_SEEDS)
    add_executable(mutations_${name} ${arg_UNPARSED_ARGUMENTS})
    ist_own_target(mutations_${name})
    target_compile_definitions(mutations_${name} PRIVATE ${arg_DEFINE})
    target_link_libraries(mutations_${name} PRIVATE fuzz_mutations)
    add_test(NAME mutations_${name} COMMAND mutations_${name} ${arg_SEEDS} ${arg_ROUNDS})
    set_tests_properties(mutations_${name} PROPERTIES TIMEOUT ${test_seconds})
    if(NOT IST_SANITIZE MATCHES fuzzer-no-link)
        return()
    endif()

    add_executable(fuzz_${name} ${arg_UNPARSED_ARGUMENTS} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/libfuzzer.c)
    ist_own_target(fuzz_${name})
    target_compile_definitions(fuzz_${name} PRIVATE TESTS_UNDER_LIBFUZZER ${arg_DEFINE})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_support -fsanitize=fuzzer)
    set(corpus ${isthmus_BINARY_DIR}/corpus/${name})
    add_custom_target(run-fuzz-${name} USES_TERMINAL
        COMMAND ${CMAKE_COMMAND} -E make_directory ${corpus}
        COMMAND fuzz_${name} -max_total_time=${IST_FUZZ_SECONDS} -timeout=10 -print_final_stats=1
            -artifact_prefix=${isthmus_BINARY_DIR}/${name}- ${corpus} ${arg_SEEDS})
    add_dependencies(run-fuzz run-fuzz-${name})
endfunction()

foreach(format obj stl ply off tsurf dxf)
    string(REPLACE tsurf ts extension ${format})
    ist_add_fuzzer(${format} mesh.c SEEDS seeds/${format} DEFINE EXTENSION=".${extension}")
endforeach()
ist_add_fuzzer(rsi rsi.c SEEDS seeds/rsi ROUNDS 1000)
ist_add_fuzzer(holes holes.c SEEDS seeds/holes ROUNDS 1000)

foreach(format csv npy)
    ist_add_fuzzer(${format} table.c ${isthmus_SOURCE_DIR}/geometry/files/segment_columns.c
        SEEDS seeds/${format} ROUNDS 1000 DEFINE EXTENSION=".${format}")
endforeach()
ist_add_fuzzer(mixed_csv mixed_csv.c SEEDS seeds/mixed_csv ROUNDS 1000)
foreach(format vti vtk)
    ist_add_fuzzer(${format} image.c SEEDS seeds/${format} ROUNDS 4000)
endforeach()
ist_add_fuzzer(trace trace.c SEEDS seeds/trace ROUNDS 500)

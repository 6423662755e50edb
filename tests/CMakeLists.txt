# ist_add_test(NAME SOURCE... [DEVICES device...] [THREADED])
#
# Builds test_NAME. With DEVICES it runs once for each, with the device's name as its argument. A run on cuda has
# the label `gpu`, and one on hip or opencl has that name as its label; each fails without the device. THREADED
# gives the other runs the label `threaded`: those also run under TSan, for which the target `threaded-tests` builds
# them alone.
set(gpus cuda hip opencl)
# Many tests go through every kind of memory. On a device that lacks one, they end there as skipped.
set(lacks_a_kind "has only coarse-grained SVM")
# qemu-user is slow, runs no second program of its processor, and fails if a forked child starts more threads.
if(CMAKE_CROSSCOMPILING_EMULATOR)
    set(is_under_qemu 1)
    set(test_seconds 3000)
else()
    set(is_under_qemu 0)
    set(test_seconds 300)
endif()
add_custom_target(threaded-tests)
function(ist_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "THREADED" "" "DEVICES")
    add_executable(test_${name} ${arg_UNPARSED_ARGUMENTS})
    ist_own_target(test_${name})
    if(IST_QUICK_BUILD AND NOT IST_SANITIZE) # their kernels are added later, and keep the usual level
        set_property(SOURCE ${arg_UNPARSED_ARGUMENTS} APPEND PROPERTY COMPILE_OPTIONS -O1)
    endif()
    target_include_directories(test_${name} PRIVATE ${isthmus_SOURCE_DIR}/tests)
    string(COMPARE EQUAL "${IST_SANITIZE}" thread is_under_tsan)
    target_compile_definitions(test_${name} PRIVATE TESTS_UNDER_TSAN=${is_under_tsan} TESTS_UNDER_QEMU=${is_under_qemu})
    target_link_libraries(test_${name} PRIVATE isthmus_geometry)
    if(arg_THREADED)
        add_dependencies(threaded-tests test_${name})
    endif()
    if(NOT arg_DEVICES)
        add_test(NAME ${name} COMMAND test_${name})
        set(runs ${name})
    endif()
    foreach(device ${arg_DEVICES})
        add_test(NAME ${name}.${device} COMMAND test_${name} ${device})
        list(APPEND runs ${name}.${device})
    endforeach()
    foreach(run ${runs})
        set_tests_properties(${run} PROPERTIES TIMEOUT ${test_seconds} SKIP_RETURN_CODE 77)
        if(run MATCHES "\\.cuda$")
            set_tests_properties(${run} PROPERTIES LABELS gpu)
        elseif(run MATCHES "\\.(hip|opencl)$")
            set_tests_properties(${run} PROPERTIES LABELS ${CMAKE_MATCH_1} TIMEOUT 1500
                SKIP_REGULAR_EXPRESSION "${lacks_a_kind}")
        elseif(arg_THREADED)
            set_tests_properties(${run} PROPERTIES LABELS threaded)
        endif()
    endforeach()
endfunction()

# Compiles a source that several tests share, once. They list $<TARGET_OBJECTS:NAME> among their sources.
function(ist_add_test_objects name source)
    add_library(${name} OBJECT ${source})
    ist_own_target(${name})
    target_include_directories(${name} PRIVATE ${isthmus_SOURCE_DIR}/tests)
    target_link_libraries(${name} PRIVATE isthmus_geometry)
endfunction()

function(_ist_skip_test name reason)
    add_test(NAME ${name} COMMAND sh -c [[echo "skipped: $0"; exit 77]] "${reason}")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${ARGN}")
endfunction()

foreach(part fuzz base device memory transfer record kernel data io inspect formats geometry cli cpp stress)
    add_subdirectory(${part})
endforeach()

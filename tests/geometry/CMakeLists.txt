ist_add_test(intersect test_intersect.c scene.c DEVICES cpu emu cuda THREADED)
ist_add_test(intersect_limits test_intersect_limits.c scene.c)
ist_add_test(tree test_tree.c THREADED)
target_include_directories(test_tree PRIVATE ${isthmus_SOURCE_DIR}/geometry)
ist_add_test(many_segments test_many_segments.c)
set_tests_properties(many_segments PROPERTIES LABELS slow)

# The Python tests load both libraries through ctypes, so that one process, and one CUDA context, serves all.
add_library(isthmus_for_ctypes MODULE $<TARGET_OBJECTS:isthmus_geometry> $<TARGET_OBJECTS:isthmus>)
target_link_libraries(isthmus_for_ctypes PRIVATE m Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(isthmus_for_ctypes PROPERTIES LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
add_dependencies(isthmus_for_ctypes isthmus_geometry)

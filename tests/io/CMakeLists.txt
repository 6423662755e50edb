# It has its own copy of functions that a shared library does not export.
ist_add_test(replace test_replace.c ${isthmus_SOURCE_DIR}/src/io/replace.c ${isthmus_SOURCE_DIR}/src/io/descriptor.c)

# For the Python tests here.
add_executable(copy_table copy_table.c)
ist_own_target(copy_table)
target_link_libraries(copy_table PRIVATE isthmus)

add_executable(type_tool type_tool.c)
ist_own_target(type_tool)
target_link_libraries(type_tool PRIVATE isthmus)

ist_add_test(stored_types test_stored_types.c)

# For the Python tests here.
add_executable(copy_table copy_table.c)
ist_own_target(copy_table)
target_link_libraries(copy_table PRIVATE isthmus)

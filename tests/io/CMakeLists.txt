ist_add_test(replace test_replace.c)

# For the Python tests here.
add_executable(copy_table copy_table.c)
ist_own_target(copy_table)
target_link_libraries(copy_table PRIVATE isthmus)

add_executable(type_tool type_tool.c)
ist_own_target(type_tool)
target_link_libraries(type_tool PRIVATE isthmus)

ist_add_test(stored_types test_stored_types.c)

ist_add_test(document test_document.c document_fuzz.c DEVICES cpu emu ${gpus} THREADED)
target_link_libraries(test_document PRIVATE fuzz_support)
target_compile_definitions(test_document PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

add_executable(copy_document copy_document.c)
ist_own_target(copy_document)
target_include_directories(copy_document PRIVATE ${isthmus_SOURCE_DIR}/tests)
target_link_libraries(copy_document PRIVATE isthmus)

ist_add_fuzzer(document document_fuzz.c SEEDS fixtures ROUNDS 1500)

ist_add_test(csv_files test_csv_files.c DEVICES cpu emu ${gpus})
ist_add_test(csv_threads test_csv_threads.c THREADED)
add_executable(csv_tool csv_tool.c)
ist_own_target(csv_tool)
target_link_libraries(csv_tool PRIVATE isthmus)

ist_add_test(image_files test_image_files.c DEVICES cpu emu ${gpus})
add_executable(images images.c)
ist_own_target(images)
target_include_directories(images PRIVATE ${isthmus_SOURCE_DIR}/tests)
target_link_libraries(images PRIVATE isthmus)

ist_add_test(dlpack test_dlpack.c DEVICES cpu emu ${gpus})

ist_add_test(json test_json.c ${isthmus_SOURCE_DIR}/cli/json.c)
target_include_directories(test_json PRIVATE ${isthmus_SOURCE_DIR}/cli)

ist_add_test(device_choice test_device_choice.c DEVICES cpu cuda)
target_include_directories(test_device_choice PRIVATE ${isthmus_SOURCE_DIR}/geometry)

ist_add_test(intersect_files test_intersect_files.c THREADED)
ist_add_test(rsi_run test_rsi_run.c)
ist_add_test(team test_team.c THREADED)

ist_add_test(busiest test_busiest.c)
target_include_directories(test_busiest PRIVATE ${isthmus_SOURCE_DIR}/geometry)
target_link_options(test_busiest PRIVATE LINKER:--wrap=isti_deal_portions)

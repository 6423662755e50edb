# A cross-compiled program runs only under an emulator. Without one, the page refers to --help for the options.
set(page ${isthmus_BINARY_DIR}/isthmus.1)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    configure_file(isthmus.1.in ${page} @ONLY)
    return()
endif()

add_executable(isthmus_manual_writer main.c)
target_link_libraries(isthmus_manual_writer PRIVATE isthmus_subcommands)
ist_own_target(isthmus_manual_writer)

set(prose ${CMAKE_CURRENT_BINARY_DIR}/prose.1)
configure_file(isthmus.1.in ${prose} @ONLY)
add_custom_command(OUTPUT ${page} COMMAND isthmus_manual_writer < ${prose} > ${page}
    DEPENDS isthmus_manual_writer ${prose} COMMENT "Writing the man page" VERBATIM)
add_custom_target(isthmus-manual ALL DEPENDS ${page})
add_dependencies(isthmus-product isthmus-manual)

target_sources(isthmus PRIVATE
    compile.c cubin.c cuda.c disk_cache.c driver.c flatten.c host.c includes.c log.c request.c substitution.c
    workspace.c)

# The headers that a source may include at run time go into the library.
file(GLOB_RECURSE public CONFIGURE_DEPENDS ${isthmus_SOURCE_DIR}/include/isthmus/*.h)
file(GLOB for_nvrtc CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/nvrtc/*.h)
set(array ${CMAKE_CURRENT_BINARY_DIR}/headers_image.c)
set(script ${isthmus_SOURCE_DIR}/cmake/embed_headers.cmake)
add_custom_command(OUTPUT ${array}
    COMMAND ${CMAKE_COMMAND} "-DINPUTS=${public};${for_nvrtc}" -DOUTPUT=${array} -P ${script}
    DEPENDS ${public} ${for_nvrtc} ${script}
    COMMENT "Embedding headers"
    VERBATIM)
add_custom_target(isthmus-headers-image DEPENDS ${array})
add_dependencies(isthmus isthmus-headers-image)
set_source_files_properties(${array} TARGET_DIRECTORY isthmus PROPERTIES
    GENERATED ON COMPILE_OPTIONS -Wno-overlength-strings)
target_sources(isthmus PRIVATE ${array})

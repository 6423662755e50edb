# _ist_add_library(TARGET NAME)
#
# Adds a library in both forms. TARGET is the static one, and takes the sources and their settings; TARGET_shared is
# linked from the same objects, and exports what TARGET.map.in allows. Users link isthmus::NAME_static or
# isthmus::NAME_shared, or isthmus::NAME, which follows BUILD_SHARED_LIBS.
function(_ist_add_library target name)
    add_library(${target} STATIC)
    ist_own_target(${target})

    set(exports ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${target}.map.in ${exports} @ONLY)
    add_library(${target}_shared SHARED $<TARGET_OBJECTS:${target}>)
    add_dependencies(${target}_shared ${target})
    # The library's calls to its own functions are direct, as they are in the static form.
    target_link_options(${target}_shared PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions)
    set_target_properties(${target}_shared PROPERTIES OUTPUT_NAME ${target} LINKER_LANGUAGE C LINK_DEPENDS ${exports}
        VERSION ${isthmus_VERSION} SOVERSION 0)
    # A sanitizer's run-time library may come only with the program.
    if(PROJECT_IS_TOP_LEVEL AND NOT "${IST_SANITIZE} ${CMAKE_C_FLAGS}" MATCHES "^[^ ]|-fsanitize")
        target_link_options(${target}_shared PRIVATE LINKER:--no-undefined)
    endif()

    _ist_offer_library(${target} ${name} static)
    _ist_offer_library(${target}_shared ${name} shared)
    if(BUILD_SHARED_LIBS)
        add_library(isthmus::${name} ALIAS ${target}_shared)
    else()
        add_library(isthmus::${name} ALIAS ${target})
    endif()
endfunction()

function(_ist_offer_library target name form)
    add_library(isthmus::${name}_${form} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name}_${form})

    set(headers $<BUILD_INTERFACE:${isthmus_SOURCE_DIR}/include>)
    target_include_directories(${target} PUBLIC ${headers})
    if(NOT PROJECT_IS_TOP_LEVEL) # keeps another project's warnings, such as -Wold-style-cast, out of the headers
        target_include_directories(${target} SYSTEM INTERFACE ${headers})
    endif()

    # Both forms in one program would be two lists of devices and two last errors, so CMake is made to refuse that.
    set_target_properties(${target} PROPERTIES
        COMPATIBLE_INTERFACE_STRING ISTHMUS_LINKAGE INTERFACE_ISTHMUS_LINKAGE ${form})

    if(IST_INSTALL OR (IST_BUILD_TESTS AND NOT IST_SANITIZE))
        add_dependencies(isthmus-product ${target})
    else() # it is built if something links it
        set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
endfunction()

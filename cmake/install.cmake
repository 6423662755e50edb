# What `cmake --install` puts in place. Each file finds the others by a relative path, so the whole may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(generated ${isthmus_BINARY_DIR}/package)

# A program's own search path does not apply to what its libraries need.
set_property(TARGET isthmus_geometry_shared APPEND PROPERTY INSTALL_RPATH $ORIGIN)
install(TARGETS isthmus isthmus_shared isthmus_geometry isthmus_geometry_shared EXPORT isthmus-targets
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/isthmus TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/isthmus)

# The commands hold their own copy of the libraries.
if(IST_BUILD_COMMAND)
    install(TARGETS isthmus_command)
    install(FILES ${isthmus_BINARY_DIR}/isthmus.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    if(TARGET isthmus_mpi_command)
        set_target_properties(isthmus_mpi_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
        install(TARGETS isthmus_mpi_command)
        file(CONFIGURE OUTPUT ${generated}/isthmus-mpi.1 CONTENT ".so man1/isthmus.1\n")
        install(FILES ${generated}/isthmus-mpi.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    endif()
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/isthmus)
configure_package_config_file(cmake/isthmus-config.cmake.in ${generated}/isthmus-config.cmake
    INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${generated}/isthmus-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT isthmus-targets NAMESPACE isthmus:: DESTINATION ${package_folder})
install(FILES ${generated}/isthmus-config.cmake ${generated}/isthmus-config-version.cmake
    cmake/IsthmusKernelCompilers.cmake cmake/IsthmusKernels.cmake cmake/embed.cmake cmake/embed_sources.cmake
    cmake/program.c.in cmake/quote.cmake
    DESTINATION ${package_folder})

# `static_libs` is what only the static form needs.
function(_ist_install_pkg_config name description requires libs static_libs)
    file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
    string(REGEX REPLACE "/$" "" to_prefix ${to_prefix})
    file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
    file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(cmake/isthmus.pc.in ${generated}/${name}.pc @ONLY)
    install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Given -listhmus, a linker takes the shared form even after `pkg-config --static`. So the static one has its own files.
set(static_libs "-lpthread -ldl ${keep_mapped}")
set(about "Data that lives on the CPU and on GPUs")
_ist_install_pkg_config(isthmus "${about}" "" "-L\${libdir} -listhmus -lm" "${static_libs}")
_ist_install_pkg_config(isthmus-static "${about}" "" "\${libdir}/libisthmus.a -lm ${static_libs}" "")
set(about "Exact queries of segments against meshes")
_ist_install_pkg_config(isthmus-geometry "${about}" "isthmus = ${isthmus_VERSION}"
    "-L\${libdir} -listhmus_geometry" "")
_ist_install_pkg_config(isthmus-geometry-static "${about}" "isthmus-static = ${isthmus_VERSION}"
    "\${libdir}/libisthmus_geometry.a" "")

# The package is laid out in the build folder as python/isthmus, with links to its source, so the tests use it in place.
add_library(isthmus_python MODULE)
target_sources(isthmus_python PRIVATE
    core/arrow_export.c core/arrow_import.c core/documents.c core/files.c
    core/arrays.c core/calls.c core/convert.c core/devices.c core/dlpack.c core/exporter.c core/handle.c core/holes.c
    core/images.c
    core/jagged.c core/meshes.c core/module.c core/queries.c core/resources.c core/streams.c core/types.c)
# PyTorch's exceptions pass through its allocator's hooks.
target_sources(isthmus_python PRIVATE core/c10.c core/torch.c)
set_source_files_properties(core/c10.c core/torch.c PROPERTIES COMPILE_OPTIONS -fexceptions)
target_sources(isthmus_python PRIVATE core/appenders.c core/inspection.c core/kernels.c core/launches.c core/operations.c)
ist_own_target(isthmus_python)
target_compile_definitions(isthmus_python PRIVATE Py_LIMITED_API=0x030b0000)
target_include_directories(isthmus_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(isthmus_python PRIVATE isthmus_geometry ${CMAKE_DL_LIBS})
# Its copy of the libraries must not mix with one that another module has.
target_link_options(isthmus_python PRIVATE LINKER:--exclude-libs,ALL)
set(package ${CMAKE_CURRENT_BINARY_DIR}/isthmus)
set_target_properties(isthmus_python PROPERTIES OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
    install(TARGETS isthmus_python LIBRARY DESTINATION isthmus COMPONENT python)
    install(TARGETS isthmus_command RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
    install(FILES ${isthmus_BINARY_DIR}/isthmus.1 DESTINATION ${SKBUILD_DATA_DIR}/share/man/man1 COMPONENT python)
    return()
endif()

file(GLOB links ${package}/*.py*)
file(REMOVE ${package}/py.typed ${links})
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS isthmus/*.py isthmus/*.pyi isthmus/py.typed)
foreach(source ${sources})
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

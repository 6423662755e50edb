cmake_minimum_required(VERSION 3.21)
project(isthmus VERSION 0.1.0 LANGUAGES C)

option(IST_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(IST_WERROR "Treat warnings as errors" OFF)
set(IST_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(IST_SANITIZE)
    # Line tables are all that a report needs, and the rest of -g takes a quarter of the build.
    add_compile_options(-fsanitize=${IST_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
    # Clang's check also reports a null pointer plus 0, which is the end of any empty array. GCC's stays on.
    add_compile_options($<$<COMPILE_LANG_AND_ID:C,Clang>:-fno-sanitize=pointer-overflow>)
    add_link_options(-fsanitize=${IST_SANITIZE})
endif()

# The settings of this project's own code. The last two options keep arithmetic as written, whatever flags a
# packager adds: the error bounds depend on it.
function(ist_own_target target)
    set_target_properties(${target} PROPERTIES
        C_STANDARD 11 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
        CXX_STANDARD 17 CXX_EXTENSIONS OFF)
    target_include_directories(${target} PRIVATE ${isthmus_SOURCE_DIR}/src)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wvla
        "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
        -Wno-missing-field-initializers $<$<BOOL:${IST_WERROR}>:-Werror> -fno-fast-math -ffp-contract=off)
endfunction()

include(cmake/IsthmusKernels.cmake)
find_package(Threads REQUIRED)

add_library(isthmus)
add_library(isthmus::isthmus ALIAS isthmus)
target_include_directories(isthmus PUBLIC include)
if(NOT PROJECT_IS_TOP_LEVEL) # keeps another project's warnings, such as -Wold-style-cast, out of the headers
    target_include_directories(isthmus SYSTEM INTERFACE include)
endif()
target_link_libraries(isthmus PUBLIC m Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
ist_own_target(isthmus)
foreach(layer base device memory transfer record kernel data io inspect)
    add_subdirectory(src/${layer})
endforeach()

# Only isthmus-mpi and an example link MPI. -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON leaves them out.
if(NOT SKBUILD AND NOT IST_SANITIZE)
    find_package(MPI 3.0 COMPONENTS C)
endif()

add_subdirectory(geometry)
add_subdirectory(cli)

# A sanitized module would need an interpreter with the sanitizer's library loaded first.
if(IST_BUILD_TESTS AND NOT IST_SANITIZE)
    set(wants_python ON)
endif()
option(IST_BUILD_PYTHON "Build the Python package, if Python 3.11 or later has its headers" ${wants_python})
if(IST_BUILD_PYTHON)
    find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
    if(Python_FOUND)
        add_subdirectory(python)
    elseif(SKBUILD)
        message(FATAL_ERROR "Python's headers are missing; on Debian they are in python3-dev")
    endif()
endif()

if(IST_BUILD_TESTS)
    # Only some tests, an example and a benchmark's peer are C++.
    include(CheckLanguage)
    check_language(CXX)
    if(CMAKE_CXX_COMPILER)
        enable_language(CXX)
    endif()
    enable_testing()
    add_subdirectory(tests)
    if(NOT (IST_SANITIZE AND IST_QUICK_BUILD))
        add_subdirectory(examples)
    endif()
    if(NOT IST_SANITIZE)
        add_subdirectory(bench)
    endif()
endif()

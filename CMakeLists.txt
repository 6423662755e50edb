cmake_minimum_required(VERSION 3.21)

file(STRINGS include/isthmus/status.h version REGEX "^#define IST_VERSION \"")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(isthmus VERSION ${version} LANGUAGES C)

option(IST_BUILD_COMMAND "Build the isthmus command and its man page" ${PROJECT_IS_TOP_LEVEL})
option(IST_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(IST_INSTALL "Build both forms of the libraries, and give `cmake --install` its rules" ${PROJECT_IS_TOP_LEVEL})
option(IST_WERROR "Treat warnings as errors" OFF)
set(IST_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
if(IST_SANITIZE)
    set(IST_INSTALL OFF) # such libraries would not link into a user's program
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
        CXX_STANDARD 17 CXX_EXTENSIONS OFF UNITY_BUILD OFF)
    target_include_directories(${target} PRIVATE ${isthmus_SOURCE_DIR}/src)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wvla
        "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
        -Wno-missing-field-initializers $<$<BOOL:${IST_WERROR}>:-Werror> -fno-fast-math -ffp-contract=off)
endfunction()

set_property(GLOBAL PROPERTY IST_INCLUDE_DIR ${isthmus_SOURCE_DIR}/include)
include(cmake/IsthmusKernels.cmake)
include(cmake/libraries.cmake)

# What `make` builds: all that is installed, and no tests.
add_custom_target(isthmus-product)

# Worker threads never end, so dlclose must not unmap the file that holds their code.
set(keep_mapped -Wl,-z,nodelete)

_ist_add_library(isthmus isthmus)
target_link_libraries(isthmus PUBLIC m pthread PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(isthmus_shared PUBLIC m PRIVATE pthread ${CMAKE_DL_LIBS})
target_link_options(isthmus INTERFACE ${keep_mapped})
target_link_options(isthmus_shared PRIVATE ${keep_mapped})
foreach(layer base device memory transfer record kernel data io inspect)
    add_subdirectory(src/${layer})
endforeach()
add_subdirectory(geometry)

if(IST_BUILD_COMMAND OR IST_BUILD_TESTS)
    # Only isthmus-mpi and an example link MPI. -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON leaves them out.
    if(NOT SKBUILD AND NOT IST_SANITIZE)
        find_package(MPI 3.0 COMPONENTS C)
    endif()
    add_subdirectory(cli)
endif()

if(IST_INSTALL)
    include(cmake/install.cmake)
endif()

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

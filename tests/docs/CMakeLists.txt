# A user's project, with a folder for each program that test_code.py makes of a page. It is no part of the build.
cmake_minimum_required(VERSION 3.21)
project(manual LANGUAGES C)

find_package(isthmus REQUIRED)

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Werror -Wno-unused -Wno-missing-braces)
include_directories(. ..)

function(add_page name source)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE isthmus::geometry)
    target_compile_definitions(${name} PRIVATE PAGE_PROGRAM=${name}_program)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/kernels.c)
        ist_add_kernels(${name} ${name}_program kernels.c)
    endif()
endfunction()

file(GLOB folders ${PAGES}/*)
foreach(folder ${folders})
    add_subdirectory(${folder} ${folder}/build)
endforeach()

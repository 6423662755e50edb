# Finds the compilers for GPU kernels, and chooses where programs get their CUDA code. The results are cache
# entries, so that ist_add_kernels() also sees them in every other folder:
#
#   IST_CUDA_SOURCE     prebuilt, clang, nvcc or none
#   IST_CLANG_CUDA      a command that compiles a kernel source to PTX, or empty
#   IST_NVCC_CUDA       a command that compiles a kernel source once it is told the output's form, or empty
#   IST_NVCC_PTX        nvcc's options for PTX
#   IST_NVCC_FATBIN     nvcc's options for a fat binary
#   IST_NVCC_CHECK      nvcc's options for isthmus-check-kernels and the tests in CUDA C++

set(IST_KERNEL_COMPILER auto CACHE STRING "What compiles GPU kernels: auto, clang, nvcc or none")
set_property(CACHE IST_KERNEL_COMPILER PROPERTY STRINGS auto clang nvcc none)
set(IST_PREBUILT_PTX "" CACHE PATH "A folder with NAME.ptx for each program, used instead of a compiler")
set(IST_CUDA_ARCHITECTURES native CACHE STRING
    "The GPUs for which nvcc adds machine code to its PTX: a list such as 80;90, or native")
option(IST_QUICK_BUILD "Optimise less in isthmus-check-kernels and in the tests' own source" OFF)
mark_as_advanced(IST_QUICK_BUILD)

function(_ist_find_clang)
    set(IST_CLANG_CUDA "" CACHE INTERNAL "")
    set(names clang)
    foreach(version RANGE 30 14 -1)
        list(APPEND names clang-${version})
    endforeach()
    find_program(IST_CLANG NAMES ${names} DOC "The clang that compiles GPU kernels")
    if(NOT IST_CLANG)
        return()
    endif()
    # A toolkit that clang found would raise the PTX version, and with it the driver that users need.
    # Appends need `activemask`, and 6.3 is the first version with it that clang 14 knows.
    set(command ${IST_CLANG} -x cuda -std=c++17 --cuda-device-only -nocudainc -nocudalib
        --cuda-path=/nonexistent --cuda-gpu-arch=sm_60 -Xclang -target-feature -Xclang +ptx63
        -Wno-unknown-cuda-version -ffreestanding -O3 -ffp-contract=off -fno-math-errno -S)
    get_property(own_headers GLOBAL PROPERTY IST_INCLUDE_DIR)
    execute_process(
        COMMAND ${command} -I${own_headers} -include isthmus/prelude.h /dev/null -o -
        RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE complaint)
    if(failed)
        message(STATUS "isthmus: ${IST_CLANG} cannot compile for NVIDIA GPUs: ${complaint}")
    else()
        set(IST_CLANG_CUDA "${command}" CACHE INTERNAL "")
    endif()
endfunction()

# The compute capabilities of this machine's GPUs, as in 90.
function(_ist_native_architectures out)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
        RESULT_VARIABLE failed OUTPUT_VARIABLE listing ERROR_QUIET TIMEOUT 20)
    set(found "")
    if(NOT failed)
        string(REPLACE "." "" listing "${listing}")
        string(REGEX MATCHALL "[0-9]+" found "${listing}")
        list(REMOVE_DUPLICATES found)
    endif()
    set(${out} "${found}" PARENT_SCOPE)
endfunction()

# A driver that is older than nvcc refuses its PTX but runs its machine code, so a fat binary holds both.
function(_ist_choose_nvcc_targets supported)
    list(GET supported 0 oldest)
    set(wanted ${IST_CUDA_ARCHITECTURES})
    if(wanted STREQUAL "native")
        _ist_native_architectures(wanted)
        list(JOIN supported "|" choices)
        list(FILTER wanted INCLUDE REGEX "^(${choices})$")
    endif()
    set(options -fatbin -gencode=arch=compute_${oldest},code=compute_${oldest})
    foreach(architecture ${wanted})
        list(APPEND options -gencode=arch=compute_${architecture},code=sm_${architecture})
    endforeach()
    set(IST_NVCC_PTX -ptx -arch=compute_${oldest} CACHE INTERNAL "")
    set(IST_NVCC_FATBIN "${options}" CACHE INTERNAL "")
endfunction()

function(_ist_find_nvcc)
    set(IST_NVCC_CUDA "" CACHE INTERNAL "")
    find_program(IST_NVCC nvcc PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin
        DOC "The nvcc that compiles GPU kernels")
    if(NOT IST_NVCC)
        return()
    endif()
    execute_process(COMMAND ${IST_NVCC} --list-gpu-arch OUTPUT_VARIABLE listing ERROR_QUIET)
    string(REGEX MATCHALL "[0-9]+" supported "${listing}")
    list(FILTER supported EXCLUDE REGEX "^[1-5].$")
    list(SORT supported COMPARE NATURAL)
    if(NOT supported)
        message(STATUS "isthmus: ${IST_NVCC} does not list the GPUs that it supports")
        return()
    endif()
    _ist_choose_nvcc_targets("${supported}")
    set(IST_NVCC_CUDA ${IST_NVCC} -x cu -std=c++17 -Wno-deprecated-gpu-targets
        --fmad=false --ftz=false --prec-div=true --prec-sqrt=true CACHE INTERNAL "")
    set(IST_NVCC_CHECK "" CACHE INTERNAL "")
    if(IST_QUICK_BUILD)
        execute_process(COMMAND ${IST_NVCC} --help OUTPUT_VARIABLE help ERROR_QUIET)
        if(help MATCHES --Ofast-compile)
            set(IST_NVCC_CHECK --Ofast-compile=max CACHE INTERNAL "")
        endif()
    endif()
endfunction()

function(_ist_choose_cuda_source)
    if(NOT IST_KERNEL_COMPILER MATCHES "^(auto|clang|nvcc|none)$")
        message(FATAL_ERROR "IST_KERNEL_COMPILER is '${IST_KERNEL_COMPILER}', not auto, clang, nvcc or none")
    elseif(IST_PREBUILT_PTX)
        set(source prebuilt)
        message(STATUS "isthmus: GPU kernels come from ${IST_PREBUILT_PTX}")
    elseif(IST_CLANG_CUDA AND IST_KERNEL_COMPILER MATCHES "auto|clang")
        set(source clang)
        message(STATUS "isthmus: GPU kernels are compiled by ${IST_CLANG}")
    elseif(IST_NVCC_CUDA AND IST_KERNEL_COMPILER MATCHES "auto|nvcc")
        set(source nvcc)
        message(STATUS "isthmus: GPU kernels are compiled by ${IST_NVCC}")
    elseif(IST_KERNEL_COMPILER MATCHES "auto|none")
        set(source none)
        message(NOTICE "isthmus: this build has no GPU kernels, so kernels run on cpu and emu only. For NVIDIA "
            "GPUs, install clang 14 or later, or nvcc, and configure with IST_KERNEL_COMPILER=auto.")
    else()
        message(FATAL_ERROR "IST_KERNEL_COMPILER is ${IST_KERNEL_COMPILER}, but none that works was found. "
            "Install it, or give its path in IST_CLANG or IST_NVCC.")
    endif()
    set(IST_CUDA_SOURCE ${source} CACHE INTERNAL "")
endfunction()

_ist_find_clang()
_ist_find_nvcc()
_ist_choose_cuda_source()

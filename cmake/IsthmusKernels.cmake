# ist_add_kernels(TARGET NAME SOURCE)
#
# Compiles the kernels in SOURCE for the host and for GPUs, and adds them to TARGET as
# `const ist_program *NAME(void)`. SOURCE sees TARGET's include folders and definitions. NAME is unique in the
# build. Two targets cover all programs:
#
#   isthmus-ptx             writes ptx/NAME.ptx in the build folder, for IST_PREBUILT_PTX
#   isthmus-check-kernels   compiles each source as C and with every GPU compiler found, with warnings as errors
#
# This file is installed with the scripts that it runs. Whoever includes it sets the global property
# IST_INCLUDE_DIR to the folder that holds isthmus/prelude.h.
include_guard(GLOBAL)
cmake_policy(VERSION 3.21)

# It runs for the first program, so that a project which has none looks for no compiler.
function(_ist_prepare_kernels)
    include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/IsthmusKernelCompilers.cmake)
    option(IST_EMBED_SOURCE "Keep each program's source in the binary, which hip and opencl need" ON)

    if(IST_CLANG_CUDA OR IST_NVCC_CUDA)
        add_custom_target(isthmus-ptx)
    else()
        add_custom_target(isthmus-ptx COMMAND ${CMAKE_COMMAND} -E echo "PTX needs clang or nvcc; neither was found"
            COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
    endif()

    set(unchecked "")
    if(NOT IST_CLANG_CUDA)
        list(APPEND unchecked COMMAND ${CMAKE_COMMAND} -E echo "Skipped: sm_60 and OpenCL C, which need clang")
    endif()
    if(NOT IST_NVCC_CUDA)
        list(APPEND unchecked COMMAND ${CMAKE_COMMAND} -E echo "Skipped: nvcc, which was not found")
    endif()
    add_custom_target(isthmus-check-kernels ${unchecked} VERBATIM)
endfunction()

# Adds the rule that makes `output` from `source` with the compiler command in the remaining arguments.
function(_ist_compile_kernels target source output)
    get_property(own_headers GLOBAL PROPERTY IST_INCLUDE_DIR)
    set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
    set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
    cmake_path(GET output PARENT_PATH folder)
    cmake_path(GET output FILENAME file)
    # nvcc does not escape spaces in the name of the rule that it writes, so the name must have none.
    file(RELATIVE_PATH rule ${CMAKE_CURRENT_BINARY_DIR} ${output})
    add_custom_command(OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
        COMMAND ${ARGN} -I${own_headers}
            "$<$<BOOL:${folders}>:-I$<JOIN:${folders},;-I>>"
            "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
            $<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:-DNDEBUG>
            -MD -MT ${rule} -MF ${CMAKE_CURRENT_BINARY_DIR}/kernels/${file}.d ${source} -o ${output}
        DEPENDS ${source}
        DEPFILE ${CMAKE_CURRENT_BINARY_DIR}/kernels/${file}.d
        COMMENT "Compiling kernels ${file}"
        COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

function(_ist_add_to_ptx target name source)
    set(output ${CMAKE_BINARY_DIR}/ptx/${name}.ptx)
    if(IST_CUDA_SOURCE STREQUAL "clang")
        set(image ${CMAKE_CURRENT_BINARY_DIR}/kernels/${name}.clang.ptx)
        add_custom_command(OUTPUT ${output} COMMAND ${CMAKE_COMMAND} -E copy ${image} ${output}
            DEPENDS ${image} ${name}-image COMMENT "Copying kernels ${name}.ptx" VERBATIM)
    elseif(IST_CLANG_CUDA AND NOT IST_CUDA_SOURCE STREQUAL "nvcc")
        _ist_compile_kernels(${target} ${source} ${output} ${IST_CLANG_CUDA})
    elseif(IST_NVCC_CUDA)
        _ist_compile_kernels(${target} ${source} ${output} ${IST_NVCC_CUDA} ${IST_NVCC_PTX})
    else()
        return()
    endif()
    add_custom_target(${name}-ptx DEPENDS ${output})
    add_dependencies(isthmus-ptx ${name}-ptx)
endfunction()

function(_ist_add_to_checks target name source)
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/kernels/${name})
    set(strict -Wall -Wextra -Werror)
    set(outputs ${stem}.c11.o)
    _ist_compile_kernels(${target} ${source} ${stem}.c11.o ${CMAKE_C_COMPILER} -std=c11 -Wpedantic ${strict} -c)
    if(IST_CLANG_CUDA)
        if(NOT (IST_WERROR AND IST_CUDA_SOURCE STREQUAL "clang")) # else the embedded image has had this check
            list(APPEND outputs ${stem}.sm_60.ptx)
            _ist_compile_kernels(${target} ${source} ${stem}.sm_60.ptx ${IST_CLANG_CUDA} ${strict})
        endif()
        list(APPEND outputs ${stem}.opencl.bc)
        _ist_compile_kernels(${target} ${source} ${stem}.opencl.bc
            ${IST_CLANG} -x cl -cl-std=CL1.2 --target=spir64 -O0 ${strict} -emit-llvm -c)
    endif()
    if(IST_NVCC_CUDA)
        list(APPEND outputs ${stem}.nvcc.cubin)
        _ist_compile_kernels(${target} ${source} ${stem}.nvcc.cubin
            ${IST_NVCC_CUDA} ${IST_NVCC_CHECK} --Werror=all-warnings -cubin)
    endif()
    add_custom_target(${name}-check DEPENDS ${outputs})
    add_dependencies(isthmus-check-kernels ${name}-check)
endfunction()

# Compiles a generated file into `target`. A rule reaches only the targets of its own folder, and `target` may belong
# to another, so the file is made by a `maker` here.
function(_ist_add_generated target maker file)
    add_custom_target(${maker} DEPENDS ${file})
    add_dependencies(${target} ${maker})
    set_source_files_properties(${file} TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
    target_sources(${target} PRIVATE ${file})
endfunction()

# Adds the program's source to `target` as the array `symbol`.
function(_ist_embed_sources target name source symbol)
    set(array ${CMAKE_CURRENT_BINARY_DIR}/kernels/${name}_source_image.c)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_sources.cmake)
    get_property(own_headers GLOBAL PROPERTY IST_INCLUDE_DIR)
    set(release "$<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:NDEBUG>")
    add_custom_command(OUTPUT ${array}
        COMMAND ${CMAKE_COMMAND} -DSOURCE=${source} "-DFOLDERS=$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>"
            "-DDEFINITIONS=$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>$<SEMICOLON>${release}"
            -DOWN_HEADERS=${own_headers} -DSYMBOL=${symbol} -DOUTPUT=${array} -DDEPFILE=${array}.d -P ${script}
        DEPENDS ${source} ${script}
        DEPFILE ${array}.d
        COMMENT "Embedding the source of kernels ${name}"
        VERBATIM)
    _ist_add_generated(${target} ${name}-source ${array})
endfunction()

# Adds the program's CUDA code to `target` as the array `symbol`.
function(_ist_embed_cuda_image target name source symbol)
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/kernels/${name})
    set(prerequisite "")
    if(IST_CUDA_SOURCE STREQUAL "prebuilt")
        # The copy is checked at every build, since a file from another machine may carry any date.
        set(image ${stem}.prebuilt.ptx)
        add_custom_target(${name}-prebuilt BYPRODUCTS ${image} VERBATIM
            COMMAND ${CMAKE_COMMAND} -E copy_if_different ${IST_PREBUILT_PTX}/${name}.ptx ${image})
        set(prerequisite ${name}-prebuilt)
    elseif(IST_CUDA_SOURCE STREQUAL "clang")
        set(image ${stem}.clang.ptx)
        set(strict "")
        if(IST_WERROR)
            set(strict -Wall -Wextra -Werror)
        endif()
        _ist_compile_kernels(${target} ${source} ${image} ${IST_CLANG_CUDA} ${strict})
    else()
        set(image ${stem}.fatbin)
        _ist_compile_kernels(${target} ${source} ${image} ${IST_NVCC_CUDA} ${IST_NVCC_FATBIN})
    endif()
    # The name holds the source of the image, so that a change of compiler never leaves the old one in use.
    set(array ${stem}_${IST_CUDA_SOURCE}_image.c)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
    add_custom_command(OUTPUT ${array}
        COMMAND ${CMAKE_COMMAND} -DINPUT=${image} -DSYMBOL=${symbol} -DOUTPUT=${array} -P ${script}
        DEPENDS ${image} ${script} ${prerequisite}
        COMMENT "Embedding kernels ${name}"
        VERBATIM)
    _ist_add_generated(${target} ${name}-image ${array})
endfunction()

function(ist_add_kernels target name source)
    if(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
        message(FATAL_ERROR "ist_add_kernels: the name '${name}' is not a C identifier")
    elseif(TARGET ${name}-check)
        message(FATAL_ERROR "ist_add_kernels: this build already has a program named ${name}")
    elseif(NOT CMAKE_C_COMPILER_LOADED)
        message(FATAL_ERROR "ist_add_kernels: kernels are C on the host; add C to the project's languages")
    endif()
    if(NOT TARGET isthmus-ptx)
        _ist_prepare_kernels()
    endif()
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    set(image NULL)
    set(declarations "")
    if(NOT IST_CUDA_SOURCE STREQUAL "none")
        set(image ist_cuda_image_${name})
        set(declarations "extern const unsigned char ${image}[];")
        _ist_embed_cuda_image(${target} ${name} ${source} ${image})
    endif()
    set(sources NULL)
    if(IST_EMBED_SOURCE)
        set(sources ist_sources_${name})
        string(APPEND declarations "\nextern const ist_header ${sources}[];")
        _ist_embed_sources(${target} ${name} ${source} ${sources})
    endif()
    set(host_source ${CMAKE_CURRENT_BINARY_DIR}/kernels/${name}.c)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/program.c.in ${host_source} @ONLY)
    set_source_files_properties(${host_source} TARGET_DIRECTORY ${target} PROPERTIES
        COMPILE_OPTIONS "-fno-fast-math;-ffp-contract=off;-fno-math-errno")
    target_sources(${target} PRIVATE ${host_source})
    set_property(TARGET ${target} APPEND PROPERTY IST_PROGRAMS ${name})
    _ist_add_to_ptx(${target} ${name} ${source})
    _ist_add_to_checks(${target} ${name} ${source})
endfunction()

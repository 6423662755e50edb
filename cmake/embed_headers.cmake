# cmake "-DINPUTS=FILE;FILE..." -DOUTPUT=FILE.c -P embed_headers.cmake
#
# Defines what src/kernel/compile/headers.h declares. A file is named from its last `include/` or `nvrtc/` on.
include(${CMAKE_CURRENT_LIST_DIR}/quote.cmake)
set(entries "")
foreach(input ${INPUTS})
    string(REGEX REPLACE "^.*/((include|nvrtc)/)" "\\1" name "${input}")
    file(READ "${input}" text)
    ist_quote("${text}" literal)
    string(APPEND entries "{\"${name}\",\n${literal}},\n")
endforeach()
string(SHA256 digest "${entries}")
file(WRITE "${OUTPUT}" "#include \"kernel/compile/headers.h\"
const char isti_headers_digest[] = \"${digest}\";
const ist_header isti_headers[] = {\n${entries}{NULL, NULL}};\n")

# cmake "-DINPUTS=FILE;FILE..." -DOUTPUT=FILE.c -P embed_headers.cmake
#
# Defines what src/kernel/compile/headers.h declares. A file is named from its last `include/` or `nvrtc/` on.
set(entries "")
foreach(input ${INPUTS})
    string(REGEX REPLACE "^.*/((include|nvrtc)/)" "\\1" name "${input}")
    file(READ "${input}" text)
    # A question mark could begin a trigraph.
    string(REGEX REPLACE "[\\\\\"?]" "\\\\\\0" text "${text}")
    string(REPLACE "\n" "\\n\"\n\"" text "${text}")
    string(APPEND entries "{\"${name}\",\n\"${text}\"},\n")
endforeach()
string(SHA256 digest "${entries}")
file(WRITE "${OUTPUT}" "#include \"kernel/compile/headers.h\"
const char isti_headers_digest[] = \"${digest}\";
const ist_header isti_headers[] = {\n${entries}{NULL, NULL}};\n")

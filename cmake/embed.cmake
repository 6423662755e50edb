# cmake -DINPUT=FILE -DSYMBOL=NAME -DOUTPUT=FILE.c -P embed.cmake
#
# Writes a file's bytes as a C array. The driver needs a zero after PTX, and a fat binary aligned.
file(READ "${INPUT}" digits HEX)
string(REPEAT "." 64 line)
string(REGEX REPLACE "${line}" "\\0\n" digits "${digits}")
string(REGEX REPLACE "[0-9a-f][0-9a-f]" "0x\\0," bytes "${digits}")
file(WRITE "${OUTPUT}" "_Alignas(16) const unsigned char ${SYMBOL}[] = {\n${bytes}0};\n")

#include <isthmus/scalar.h>

#include "base/internal.h"

static const struct {
    const char *name;
    size_t size;
} scalars[] = {
    [0] = {"unknown", 0},           [IST_INT8] = {"int8", 1},       [IST_UINT8] = {"uint8", 1},
    [IST_INT16] = {"int16", 2},     [IST_UINT16] = {"uint16", 2},   [IST_INT32] = {"int32", 4},
    [IST_UINT32] = {"uint32", 4},   [IST_INT64] = {"int64", 8},     [IST_UINT64] = {"uint64", 8},
    [IST_FLOAT32] = {"float32", 4}, [IST_FLOAT64] = {"float64", 8},
};

static size_t row_of(ist_scalar type) {
    return (size_t)type < ISTI_LENGTH(scalars) ? (size_t)type : 0;
}

size_t ist_scalar_bytes(ist_scalar type) {
    return scalars[row_of(type)].size;
}

const char *ist_scalar_name(ist_scalar type) {
    return scalars[row_of(type)].name;
}

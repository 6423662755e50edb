/* DLPack's numbers for devices and types. */
#include "base/failure.h"
#include "io/dlpack/abi.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    int32_t type;
    const char *backend;
} backends[] = {{ISTI_DL_CUDA, "cuda"}, {ISTI_DL_ROCM, "hip"}, {ISTI_DL_EXTENSION, "emu"}};

ist_status ist_dlpack_device(ist_space space, int32_t *type, int32_t *id) {
    ISTI_REQUIRE(type);
    ISTI_REQUIRE(id);
    *type = ISTI_DL_CPU;
    *id = 0;
    if (space.kind == IST_MEMORY_HOST || space.kind == IST_MEMORY_PINNED || space.device == ist_device_cpu())
        return IST_OK;
    ISTI_REQUIRE(space.device);
    const char *name = ist_device_name(space.device);
    for (size_t k = 0; k < ISTI_LENGTH(backends); k++) {
        size_t length = strlen(backends[k].backend);
        if (strncmp(name, backends[k].backend, length) == 0 && name[length] == ':') {
            *type = backends[k].type;
            *id = (int32_t)strtol(name + length + 1, NULL, 10);
            return IST_OK;
        }
    }
    return ist_fail(IST_UNAVAILABLE, "DLPack cannot carry a pointer of %s: it has no place for the context",
                    name);
}

ist_status ist_dlpack_find_device(int32_t type, int32_t id, ist_device **out) {
    ISTI_REQUIRE(out);
    if (type == ISTI_DL_CPU || type == ISTI_DL_CUDA_HOST || type == ISTI_DL_ROCM_HOST)
        return ist_device_get("cpu", out);
    for (size_t k = 0; k < ISTI_LENGTH(backends); k++)
        if (backends[k].type == (type == ISTI_DL_CUDA_MANAGED ? ISTI_DL_CUDA : type)) {
            char name[32];
            snprintf(name, sizeof name, "%s:%d", backends[k].backend, id);
            return ist_device_get(name, out);
        }
    return ist_fail(IST_UNAVAILABLE, "DLPack's device type %d is not supported", type);
}

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define NATIVE ">"
#else
#define NATIVE "<"
#endif

static const struct {
    const char *type_string;
    uint8_t code, bits;
} types[] = {
    {"|b1", ISTI_DL_BOOL, 8},           {"|i1", ISTI_DL_INT, 8},
    {NATIVE "i2", ISTI_DL_INT, 16},     {NATIVE "i4", ISTI_DL_INT, 32},
    {NATIVE "i8", ISTI_DL_INT, 64},     {"|u1", ISTI_DL_UINT, 8},
    {NATIVE "u2", ISTI_DL_UINT, 16},    {NATIVE "u4", ISTI_DL_UINT, 32},
    {NATIVE "u8", ISTI_DL_UINT, 64},    {NATIVE "f2", ISTI_DL_FLOAT, 16},
    {NATIVE "f4", ISTI_DL_FLOAT, 32},   {NATIVE "f8", ISTI_DL_FLOAT, 64},
    {NATIVE "c8", ISTI_DL_COMPLEX, 64}, {NATIVE "c16", ISTI_DL_COMPLEX, 128},
    {"bfloat16", ISTI_DL_BFLOAT, 16},
};

ist_status isti_dl_type_of(const char *type_string, isti_dl_type *out) {
    *out = (isti_dl_type){ISTI_DL_UINT, 8, 1};
    for (size_t k = 0; k < ISTI_LENGTH(types); k++)
        if (strcmp(type_string, types[k].type_string) == 0) {
            *out = (isti_dl_type){types[k].code, types[k].bits, 1};
            return IST_OK;
        }
    return ist_fail(IST_INVALID_ARGUMENT, "DLPack has only numbers in the machine's byte order, not '%.15s'",
                    type_string);
}

ist_status isti_dl_type_string(isti_dl_type type, char type_string[16]) {
    for (size_t k = 0; k < ISTI_LENGTH(types); k++)
        if (type.code == types[k].code && type.bits == types[k].bits && type.lanes == 1) {
            snprintf(type_string, 16, "%s", types[k].type_string);
            return IST_OK;
        }
    return ist_fail(IST_UNAVAILABLE, "DLPack's type %u, of %u bits and %u lanes, is not supported", type.code,
                    type.bits, type.lanes);
}

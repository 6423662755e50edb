/* DLPack's structs and numbers, from its specification. A test checks them against the real header. */
#ifndef ISTI_IO_DLPACK_ABI_H
#define ISTI_IO_DLPACK_ABI_H

#include <isthmus/dlpack.h>

#define ISTI_DL_MAJOR 1
#define ISTI_DL_MINOR 0

enum {
    ISTI_DL_CPU = 1,
    ISTI_DL_CUDA = 2,
    ISTI_DL_CUDA_HOST = 3,
    ISTI_DL_ROCM = 10,
    ISTI_DL_ROCM_HOST = 11,
    ISTI_DL_EXTENSION = 12,
    ISTI_DL_CUDA_MANAGED = 13
};

enum {
    ISTI_DL_INT = 0,
    ISTI_DL_UINT = 1,
    ISTI_DL_FLOAT = 2,
    ISTI_DL_BFLOAT = 4,
    ISTI_DL_COMPLEX = 5,
    ISTI_DL_BOOL = 6
};

enum {
    ISTI_DL_READ_ONLY = 1,
    ISTI_DL_IS_COPIED = 2
};

typedef struct isti_dl_type {
    uint8_t code, bits;
    uint16_t lanes;
} isti_dl_type;

typedef struct isti_dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    isti_dl_type type;
    int64_t *shape;
    int64_t *strides; /* in items; before version 1.2, null means C's order */
    uint64_t byte_offset;
} isti_dl_tensor;

/* DLManagedTensorVersioned. Under another major version, only the members up to the deleter may be used. */
typedef struct isti_dl_managed {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    isti_dl_tensor tensor;
} isti_dl_managed;

/* DLManagedTensor */
typedef struct isti_dl_legacy {
    isti_dl_tensor tensor;
    void *context;
    void (*deleter)(struct DLManagedTensor *self);
} isti_dl_legacy;

/* import.c */
ist_status isti_dl_check_version(const isti_dl_managed *managed);

/* names.c. Each fails, naming the type, if the other side has no such one. */
ist_status isti_dl_type_of(const char *type_string, isti_dl_type *out);
ist_status isti_dl_type_string(isti_dl_type type, char type_string[16]);

#endif

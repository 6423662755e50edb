/* What a type looks like at run time. IST_RECORD and its like make descriptors, and type.h uses them. A
 * program may also fill one in itself. */
#ifndef ISTHMUS_DESCRIPTOR_H
#define ISTHMUS_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define IST_TYPE_MAX_DEPTH 32           /* how deep types nest, the innermost included */
#define IST_TYPE_MAX_FIELDS 4096        /* of one type; the macros take 64 */
#define IST_TYPE_MAX_NAME_BYTES 255     /* the bytes in the name of a type or a field */
#define IST_TYPE_MAX_BYTES (1024 << 20) /* of one value */
#define IST_FIELD_MAX_RANK 3

/* Zero is no type, so that a field left unset is an error and never a wrong guess. */
typedef enum ist_scalar {
    IST_INT8 = 1,
    IST_UINT8 = 2,
    IST_INT16 = 3,
    IST_UINT16 = 4,
    IST_INT32 = 5,
    IST_UINT32 = 6,
    IST_INT64 = 7,
    IST_UINT64 = 8,
    IST_FLOAT32 = 9,
    IST_FLOAT64 = 10
} ist_scalar;

typedef enum ist_type_kind {
    IST_TYPE_NUMBER = 1,
    IST_TYPE_BOOL = 2,
    IST_TYPE_CHAR = 3,
    IST_TYPE_ID = 4,      /* its `scalar` is int32 or int64 */
    IST_TYPE_RANGE = 5,   /* two of `index` */
    IST_TYPE_RECORD = 6,  /* has `fields` */
    IST_TYPE_ADDRESS = 7, /* a pointer in a described struct */
    IST_TYPE_OPAQUE = 8,  /* only its name, size and alignment are known */
    IST_TYPE_ARGUMENTS = 9,

    /* Views, which a launch makes from an ist_ref. Those below 64 have an `item`, and the rest `fields`. */
    IST_TYPE_POINTER = 32,
    IST_TYPE_SPAN = 33,
    IST_TYPE_APPENDER = 34,
    IST_TYPE_STACK = 35,
    IST_TYPE_JAGGED = 36,
    IST_TYPE_COLUMNS = 48,
    IST_TYPE_TABLE_APPENDER = 49,
    IST_TYPE_PARAMS = 64,
    IST_TYPE_STATE = 65,
    IST_TYPE_TABLE = 66 /* its `item` is the record */
} ist_type_kind;

/* What a field holds of its type. Only the fields of params, state and tables hold more than a value. */
typedef enum ist_field_role {
    IST_FIELD_VALUE = 0,
    IST_FIELD_COLLECTION = 1, /* any number */
    IST_FIELD_COLUMN = 2,     /* one for each slot or row */
    IST_FIELD_ROWS = 3,       /* the same number for each, chosen at run time */
    IST_FIELD_JAGGED = 4      /* a number of its own for each */
} ist_field_role;

typedef struct ist_type ist_type;

typedef struct ist_field {
    const char *name;
    const ist_type *type;
    size_t offset;
    uint32_t shape[IST_FIELD_MAX_RANK]; /* an array's lengths, and then zeros */
    ist_field_role role;
    const ist_type *index; /* the id that selects among its values, if not the usual one */
    size_t sent_offset;    /* in arguments: the offset in the struct that the host fills in */
    uint64_t reserved[3];
} ist_field;

struct ist_type {
    const char *name; /* as declared; a number has NumPy's */
    ist_type_kind kind;
    ist_scalar scalar; /* of a number, a bool, a char or an id */
    size_t bytes, alignment;
    const ist_type *item;
    const ist_type *index; /* the id that selects among values of this type, or among its slots or rows */
    const ist_field *fields;
    uint32_t field_count;
    bool is_read_only;         /* of a view */
    const ist_type **interned; /* null, or a pointer of this descriptor's own for ist_type_intern to set */
    uint64_t reserved[3];
};

/* Stands for a container, or for other memory, in a launch's arguments. It keeps nothing alive, and its
 * members are the library's. See ref.h. */
typedef struct ist_ref {
    const struct isti_ref_table *table;
    void *owner;
    const ist_type *type;
    uint64_t detail[3];
} ist_ref;

#endif

/* Random parts of the user's memory, with a host copy that the tests work on by plain C. */
#ifndef TESTS_DATA_OPERATIONS_SAMPLES_H
#define TESTS_DATA_OPERATIONS_SAMPLES_H

#include "data/rig.h"

__extension__ typedef __int128 int128;

/* A number of any type. `real` is set for integers too. */
typedef struct number {
    int128 integer;
    double real;
    bool is_integer;
} number;

number real(double value);
number integer(int128 value);

/* Any number type, or bool. Floats are the likeliest. */
const ist_type *any_type(void);

bool holds_floats(const ist_type *type);

/* The conversion that docs/operations.md states. */
void store_number(number value, const ist_type *type, void *item);
number load_number(const ist_type *type, const void *item);

/* Often an extreme, a tie, a zero or NaN. */
number any_number(const ist_type *type);

typedef struct sample {
    const ist_type *type;
    uint64_t count, components;
    ptrdiff_t stride;
    size_t start, bytes; /* of the first entry in the block, and of the block */
    ist_resource *pool;
    char *block, *mirror;
    ist_part part;
} sample;

/* Has any_number's values, in a random space. Unless `is_plain`, it has a random offset and stride too. */
sample new_sample(const ist_type *type, uint64_t count, uint64_t components, bool is_plain);

char *mirrored(const sample *s, uint64_t entry, uint64_t component);

/* Copies the mirror to the block. */
void send(const sample *s);

/* Checks that every byte of the block equals the mirror's, and frees both. */
void check_and_release(sample *s);

/* A placed image that prefers the device under test. */
ist_image *new_image(const ist_type *voxel, uint64_t x, uint64_t y, uint64_t z);

void test_elementwise(void);
void test_reductions(void);
void test_placement(void);

#endif

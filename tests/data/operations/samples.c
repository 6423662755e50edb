#include "data/operations/samples.h"

#include <float.h>
#include <math.h>

number real(double value) {
    return (number){0, value, false};
}

number integer(int128 value) {
    return (number){value, (double)value, true};
}

const ist_type *any_type(void) {
    uint64_t choice = below(15);
    if (choice == 0)
        return IST_TYPE(bool);
    return ist_type_of_scalar((ist_scalar)(choice > IST_FLOAT64 ? IST_FLOAT32 + choice % 2 : choice));
}

bool holds_floats(const ist_type *type) {
    return type->scalar >= IST_FLOAT32;
}

static int128 least_of(const ist_type *type) {
    return ist_scalar_name(type->scalar)[0] == 'i' ? -((int128)1 << (8 * type->bytes - 1)) : 0;
}

static int128 most_of(const ist_type *type) {
    return least_of(type) + ((int128)1 << 8 * type->bytes) - 1;
}

void store_number(number value, const ist_type *type, void *item) {
    if (type->kind == IST_TYPE_BOOL) {
        *(bool *)item = value.real != 0;
    } else if (type->scalar == IST_FLOAT32) {
        *(float *)item = isnan(value.real)  ? NAN
                         : value.is_integer ? (float)value.integer
                                            : (float)value.real;
    } else if (type->scalar == IST_FLOAT64) {
        *(double *)item = isnan(value.real) ? NAN : value.real;
    } else {
        int128 whole = value.is_integer    ? value.integer
                       : isnan(value.real) ? 0
                                           : (int128)nearbyint(fmax(-1e30, fmin(value.real, 1e30)));
        whole = whole < least_of(type) ? least_of(type) : whole > most_of(type) ? most_of(type) : whole;
        memcpy(item, &whole, type->bytes); /* the tests' machines are little-endian */
    }
}

number load_number(const ist_type *type, const void *item) {
    if (holds_floats(type))
        return real(type->scalar == IST_FLOAT32 ? *(const float *)item : *(const double *)item);
    int128 whole = 0;
    memcpy(&whole, item, type->bytes);
    return integer(whole > most_of(type) ? whole - ((int128)1 << 8 * type->bytes) : whole);
}

number any_number(const ist_type *type) {
    static const double special[] = {0,       -0.0,     0.5,       1.5,      2.5,    -2.5,  127.5,
                                     255.5,   0x1p31,   0x1p63,    -0x1p63,  0x1p64, 1e-42, 5e-324,
                                     FLT_MAX, -DBL_MAX, -INFINITY, INFINITY, -NAN};
    uint64_t bits = below(UINT64_MAX) >> below(64), choice = below(4);
    int128 small = (int128)below(9) - 4, any = below(2) ? (int128)bits : -(int128)bits;
    if (choice == 0)
        return integer(small);
    if (!holds_floats(type))
        return integer(choice > 1 ? any : (below(2) ? least_of(type) : most_of(type)) + small);
    return real(choice > 1 ? ldexp((double)any, -(int)below(40))
                           : special[below(sizeof special / sizeof *special)]);
}

sample new_sample(const ist_type *type, uint64_t count, uint64_t components, bool is_plain) {
    size_t step = (components + (is_plain ? 0 : below(3))) * type->bytes;
    size_t margin = is_plain ? 16 : (1 + below(4)) * type->bytes;
    bool is_reversed = !is_plain && count && below(4) == 0;
    sample s = {type,
                count,
                components,
                is_reversed ? -(ptrdiff_t)step : (ptrdiff_t)step,
                margin + (is_reversed ? (count - 1) * step : 0),
                2 * margin + count * step,
                pools[below(SPACES)]};
    CHECK_OK(ist_allocate(s.pool, s.bytes, 0, stream, (void **)&s.block));
    s.mirror = malloc(s.bytes);
    CHECK(s.mirror);
    memset(s.mirror, 0x5a, s.bytes);
    for (uint64_t k = 0; k < count * components; k++)
        store_number(any_number(type), type, mirrored(&s, k / components, k % components));
    s.part = ist_strided_part(type, s.block + s.start, count, components, s.stride);
    send(&s);
    return s;
}

char *mirrored(const sample *s, uint64_t entry, uint64_t component) {
    return s->mirror + s->start + (ptrdiff_t)entry * s->stride + component * s->type->bytes;
}

void send(const sample *s) {
    CHECK_OK(ist_copy(s->mirror, s->bytes, stream, s->block));
    CHECK_OK(ist_stream_wait(stream));
}

void check_and_release(sample *s) {
    char *seen = malloc(s->bytes);
    CHECK(seen);
    CHECK_OK(ist_stream_wait(ist_stream_default(device)));
    CHECK_OK(ist_copy(s->block, s->bytes, stream, seen));
    for (size_t at = 0; at < s->bytes; at += s->type->bytes) {
        if (memcmp(seen + at, s->mirror + at, s->type->bytes) == 0)
            continue;
        fprintf(stderr, "byte %zu of a block of %s: got %.17g, expected %.17g\n", at, s->type->name,
                load_number(s->type, seen + at).real, load_number(s->type, s->mirror + at).real);
        check_failed(__FILE__, __LINE__, "the block equals its mirror");
    }
    ist_deallocate(s->pool, s->block, s->bytes, stream);
    free(seen);
    free(s->mirror);
}

ist_image *new_image(const ist_type *voxel, uint64_t x, uint64_t y, uint64_t z) {
    ist_image *image = NULL;
    ist_array_options options = {.preferred_device = ist_device_name(device)};
    CHECK_OK(ist_image_create(voxel, &(ist_voxel_grid){{x, y, z}, {1, 1, 1}}, &options, stream, &image));
    return image;
}

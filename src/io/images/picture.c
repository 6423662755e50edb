/* A slice of an image as shades of grey. */
#include <isthmus/image_files.h>

#include "base/checked.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "io/binary.h"
#include "io/images/png.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct slice {
    const char *first;
    ist_scalar scalar;
    uint64_t size[2];   /* to the right, and upwards */
    ptrdiff_t steps[2]; /* in bytes */
} slice;

static slice slice_of(const ist_strided_view *view, ist_axis axis, uint64_t index) {
    const uint64_t *shape = view->shape;
    ptrdiff_t steps[3] = {view->stride, view->stride * (ptrdiff_t)shape[0],
                          view->stride * (ptrdiff_t)(shape[0] * shape[1])};
    int right = axis == IST_AXIS_X ? 1 : 0, up = axis == IST_AXIS_Z ? 1 : 2;
    return (slice){(const char *)view->data + (ptrdiff_t)index * steps[axis],
                   view->item->scalar,
                   {shape[right], shape[up]},
                   {steps[right], steps[up]}};
}

static double value_at(const slice *s, uint64_t right, uint64_t up) {
    const char *value = s->first + (ptrdiff_t)right * s->steps[0] + (ptrdiff_t)up * s->steps[1];
    return isti_decode_number(value, s->scalar, ISTI_HOST_IS_BIG_ENDIAN);
}

static void find_range(const slice *s, double *least, double *greatest) {
    *least = INFINITY;
    *greatest = -INFINITY;
    for (uint64_t up = 0; up < s->size[1]; up++)
        for (uint64_t right = 0; right < s->size[0]; right++) {
            double value = value_at(s, right, up);
            if (isfinite(value)) {
                *least = fmin(*least, value);
                *greatest = fmax(*greatest, value);
            }
        }
    if (*least > *greatest)
        *least = *greatest = 0;
}

/* A window of no width gives a NaN at its value, and so black. */
static uint8_t shade_of(double value, double black, double white) {
    double scale = isfinite(white - black) ? 1 : 0.5;
    double fraction = (scale * value - scale * black) / (scale * white - scale * black);
    return fraction >= 1 ? UINT8_MAX : fraction > 0 ? (uint8_t)lround(fraction * UINT8_MAX) : 0;
}

static ist_status save_slice(const slice *s, ist_picture_save_options options, const char *path) {
    if (options.black == 0 && options.white == 0)
        find_range(s, &options.black, &options.white);
    size_t zoom = options.zoom, width = s->size[0] * zoom, height = s->size[1] * zoom;
    size_t row_bytes = 1 + width;
    uint8_t *pixels = isti_new(row_bytes, height, "a picture");
    if (!pixels)
        return IST_OUT_OF_MEMORY;
    for (uint64_t up = 0; up < s->size[1]; up++) {
        uint8_t *row = pixels + (s->size[1] - 1 - up) * zoom * row_bytes + 1;
        for (uint64_t right = 0; right < s->size[0]; right++)
            memset(row + right * zoom, shade_of(value_at(s, right, up), options.black, options.white), zoom);
        for (size_t copy = 1; copy < zoom; copy++)
            memcpy(row + copy * row_bytes, row, width);
    }
    ist_status status = isti_png_save(path, pixels, (uint32_t)width, (uint32_t)height);
    free(pixels);
    return status;
}

static ist_status check_request(ist_part part, ist_axis axis, uint64_t index,
                                const ist_picture_save_options *options) {
    ist_part_info info;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_picture_save_options));
    IST_TRY(ist_part_describe(part, &info));
    const ist_strided_view *layout = &info.layout;
    if (layout->rank != 3)
        return ist_fail(IST_INVALID_ARGUMENT, "only an image has slices, or one channel if it has several");
    if (!layout->item->scalar || layout->components != 1)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "a picture needs one number for each voxel, not %" PRIu64
                        " of %s; name a channel or a component",
                        layout->components, layout->item->name);
    if ((unsigned)axis > IST_AXIS_Z)
        return ist_fail(IST_INVALID_ARGUMENT, "%d is no axis", (int)axis);
    if (index >= layout->shape[axis])
        return ist_fail(IST_INVALID_ARGUMENT,
                        "there is no slice %" PRIu64 ": the image has %" PRIu64 " along %c", index,
                        layout->shape[axis], "xyz"[axis]);
    if (!isfinite(options->black) || !isfinite(options->white))
        return ist_fail(IST_INVALID_ARGUMENT, "black and white must be finite, not %g and %g", options->black,
                        options->white);
    uint64_t voxels = layout->count / layout->shape[axis];
    if (voxels > (uint64_t)IST_PICTURE_MAX_PIXELS / options->zoom / options->zoom)
        return ist_fail(IST_OVER_LIMIT,
                        "%" PRIu64 " voxels at a zoom of %" PRIu32 " pass the limit of %d pixels", voxels,
                        options->zoom, IST_PICTURE_MAX_PIXELS);
    return IST_OK;
}

ist_status ist_picture_save(const char *path, ist_part part, ist_axis axis, uint64_t index,
                            const ist_picture_save_options *options, ist_stream *stream) {
    ISTI_REQUIRE(path);
    ist_picture_save_options chosen = options ? *options : (ist_picture_save_options){0};
    chosen.zoom = chosen.zoom ? chosen.zoom : 1;
    ist_strided_view view;
    ist_lease *lease = NULL;
    ist_status status = check_request(part, axis, index, &chosen);
    if (status == IST_OK)
        status = ist_part_acquire(part, ist_device_cpu(), IST_READ, stream, &view, &lease);
    if (status != IST_OK)
        return ist_fail(status, "%s: %s", path, ist_last_error());
    slice s = slice_of(&view, axis, index);
    isti_float_mode previous = isti_float_mode_reset();
    status = save_slice(&s, chosen, path);
    isti_float_mode_restore(previous);
    ist_lease_abandon(lease); /* it only read, so this differs from a release just in keeping the message */
    return status;
}

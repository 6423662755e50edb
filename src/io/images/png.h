/* Writes PNG files of 8-bit grey, without compression. */
#ifndef ISTI_IO_IMAGES_PNG_H
#define ISTI_IO_IMAGES_PNG_H

#include "base/internal.h"

/* The rows are adjacent, from the top down, and each is a zero (for no filter) and then `width` pixels.
 * Neither size is 0 or passes 2^31 - 1. */
ist_status isti_png_save(const char *path, const uint8_t *rows, uint32_t width, uint32_t height);

#endif

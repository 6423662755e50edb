/* The CRC-32 of ZIP, gzip and PNG. */
#ifndef ISTI_IO_CRC32_H
#define ISTI_IO_CRC32_H

#include "base/internal.h"

/* Continues `crc`, which is 0 before the first byte. */
uint32_t isti_crc32(uint32_t crc, const void *bytes, size_t count);

#endif

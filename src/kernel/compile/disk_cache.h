/* The disk cache. An entry is one file that a rename puts in place, with a checksum that also covers its key.
 * So writers need no lock, and a reader takes a torn or misnamed file for a miss. */
#ifndef ISTI_KERNEL_COMPILE_DISK_CACHE_H
#define ISTI_KERNEL_COMPILE_DISK_CACHE_H

#include "kernel/compile/request.h"

/* Fills an empty product, or leaves it empty and returns false. */
bool isti_disk_cache_find(const isti_digest *key, isti_product *out);

/* Does nothing if the cache cannot be used. */
void isti_disk_cache_keep(const isti_digest *key, const isti_product *product);

/* Sets all but the counts. */
void isti_disk_cache_describe(ist_compile_cache_info *info);

#endif

/* Every live block and range that the library took from a device other than the CPU. A driver cannot be asked
 * in a forked child or after a fatal error, and a device's pointer that passed for the host's there would be
 * dereferenced. Every call is thread-safe, and works in a forked child. */
#ifndef ISTI_DEVICE_LEDGER_H
#define ISTI_DEVICE_LEDGER_H

#include "device/block_list.h"

ist_status isti_ledger_add(isti_block block);

/* Adds the block unless it overlaps one, which is then given. Otherwise `overlapped` is all zeros. */
ist_status isti_ledger_claim(isti_block block, isti_block *overlapped);

/* False if no block starts there. */
bool isti_ledger_remove(const void *start);

/* The block that holds `pointer`, or all zeros. Threads that look up do not slow each other. */
isti_block isti_ledger_find(const void *pointer);

#endif

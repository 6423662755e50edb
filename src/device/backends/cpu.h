/* What emu borrows from the CPU's back end. */
#ifndef ISTI_DEVICE_BACKENDS_CPU_H
#define ISTI_DEVICE_BACKENDS_CPU_H

#include "device/backend.h"

/* Runs every item on the host's threads, and returns when all have finished. */
void isti_cpu_run(const isti_launch *launch);

/* A range table's `reserve` and `release`, in the host's address space. */
ist_status isti_cpu_reserve(isti_range *range);
void isti_cpu_release(const isti_range *range);

#endif

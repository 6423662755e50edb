/* Streams that come straight from the CUDA driver, so that a peer pays for nothing of ours. */
#ifndef BENCH_ALLOCATORS_DRIVER_H
#define BENCH_ALLOCATORS_DRIVER_H

#include "contender.h"

extern struct CUstream_st *driver_streams[MAX_STREAMS];

/* Comes before all the rest. */
void driver_start(int ordinal);
int driver_ordinal(void);

/* Makes the context current, as it is in the threads of a CUDA program. */
void driver_enter_thread(void);

void driver_open_streams(int count);
void driver_close_streams(void); /* waits for them first */
void driver_order(int earlier, int later);

#endif

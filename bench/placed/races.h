/* The races of placed arrays and images. */
#ifndef BENCH_PLACED_RACES_H
#define BENCH_PLACED_RACES_H

#include "race.h"

/* Each prints its figures, and returns whether its targets were met. */
bool race_operations(void);
bool race_placement(void);

#endif

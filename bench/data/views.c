#include "kernels.h"
#include "race.h"
#include "report.h"
#include <stdio.h>
bool race_views(void) { return true; }

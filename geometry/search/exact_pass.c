#define ISTI_STAGE ISTI_EXACT_STAGE
#include "pass.h"

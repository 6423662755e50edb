#define ISTI_STAGE ISTI_FLOAT_STAGE
#include "pass.h"

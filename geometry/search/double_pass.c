#define ISTI_STAGE ISTI_DOUBLE_STAGE
#include "pass.h"

#define STAGE FLOAT_STAGE
#include "pass.h"

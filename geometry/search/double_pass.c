#define STAGE DOUBLE_STAGE
#include "pass.h"

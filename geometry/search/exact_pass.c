#define STAGE EXACT_STAGE
#include "pass.h"

#define ISTI_STAGE ISTI_BARE_DOUBLE_STAGE
#include "pass.h"

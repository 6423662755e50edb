/* NVRTC has no C library. */
#include <isthmus/prelude/integers.h>

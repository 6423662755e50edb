/* Exact results need IEEE arithmetic as it is by default. A caller may have changed the rounding or enabled
 * traps, and merely loading a library built with -ffast-math can flush subnormal numbers to zero. */
#ifndef ISTI_BASE_FLOAT_MODE_H
#define ISTI_BASE_FLOAT_MODE_H

#ifdef __x86_64__

#include <xmmintrin.h>

typedef unsigned int isti_float_mode;

/* Gives this thread the default mode, and returns the one to restore. */
static inline isti_float_mode isti_float_mode_reset(void) {
    const isti_float_mode all_traps_masked = 0x1f80;
    isti_float_mode previous = _mm_getcsr();
    _mm_setcsr(all_traps_masked);
    return previous;
}

static inline void isti_float_mode_restore(isti_float_mode previous) {
    _mm_setcsr(previous);
}

#else

#include <fenv.h>

typedef fenv_t isti_float_mode;

static inline isti_float_mode isti_float_mode_reset(void) {
    fenv_t previous;
    fegetenv(&previous);
    fesetenv(FE_DFL_ENV);
    return previous;
}

static inline void isti_float_mode_restore(isti_float_mode previous) {
    fesetenv(&previous);
}

#endif

#endif

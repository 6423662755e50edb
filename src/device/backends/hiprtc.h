/* hiprtc, AMD's compiler as a library. It needs isti_hip_open, but no GPU. */
#ifndef ISTI_DEVICE_BACKENDS_HIPRTC_H
#define ISTI_DEVICE_BACKENDS_HIPRTC_H

#include "base/sha256.h"
#include "base/text.h"

/* Adds the compiler's identity and the library's flags for it. */
ist_status isti_hiprtc_identify(isti_sha256 *hash);

/* Compiles one text to a code object. An empty architecture means that of the current device. */
ist_status isti_hiprtc_compile(const char *architecture, const char *source, isti_text *code, isti_text *log);

#endif

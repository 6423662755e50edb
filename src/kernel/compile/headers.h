/* The library's own headers, which cmake/embed_headers.cmake embeds: the public ones under include/, and
 * those that only NVRTC sees under nvrtc/. */
#ifndef ISTI_KERNEL_COMPILE_HEADERS_H
#define ISTI_KERNEL_COMPILE_HEADERS_H

#include <isthmus/compile.h>

/* The last has a null name. */
extern const ist_header isti_headers[];

/* Changes with any of them. */
extern const char isti_headers_digest[];

#endif

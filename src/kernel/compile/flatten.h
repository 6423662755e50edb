/* One text from a source and all that it includes, for the compilers in drivers. They differ in how they take
 * headers, and a folder's path in their options would defeat their caches. */
#ifndef ISTI_KERNEL_COMPILE_FLATTEN_H
#define ISTI_KERNEL_COMPILE_FLATTEN_H

#include <isthmus/compile.h>

#include "base/text.h"

typedef struct isti_sources {
    const ist_header *files; /* the first is the one to flatten */
    size_t file_count;
    const char *const *folders;
    size_t folder_count;
} isti_sources;

/* A name is looked for beside the file that quotes it, in the library's headers, in the files, and in the
 * folders. Conditions are left to the compiler, and so is an #include that leads nowhere, or whose macro has
 * not been defined as exactly one name. */
ist_status isti_flatten(const isti_sources *sources, isti_text *out);

#endif

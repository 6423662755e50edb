/* Stepping over the parts of a preprocessor's directive. */
#ifndef ISTI_KERNEL_COMPILE_TOKENS_H
#define ISTI_KERNEL_COMPILE_TOKENS_H

#include "base/ascii.h"

/* Blanks and comments, but not the end of a line. */
static inline const char *isti_skip_space(const char *at) {
    for (const char *end;; at = end + 2) {
        at += strspn(at, " \t\f\v");
        end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
        if (!end)
            return at;
    }
}

static inline const char *isti_skip_word(const char *at) {
    while (isti_is_letter(*at) || isti_is_digit(*at) || *at == '_')
        at++;
    return at;
}

#endif

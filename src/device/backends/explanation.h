/* Putting a vendor's errors into words. */
#ifndef ISTI_DEVICE_BACKENDS_EXPLANATION_H
#define ISTI_DEVICE_BACKENDS_EXPLANATION_H

#include <isthmus/status.h>

typedef struct isti_explanation {
    int result;
    ist_status status;
    const char *words;
} isti_explanation;

/* Sets the message, and gives the status that fits. The vendor's words, which may be null, serve a result
 * that the list lacks. */
static inline ist_status isti_explain(const isti_explanation *list, size_t count, const char *vendor,
                                      int result, const char *vendors_words) {
    isti_explanation found = {result, IST_DEVICE_ERROR, vendors_words ? vendors_words : "the driver failed"};
    for (size_t i = 0; i < count; i++)
        if (list[i].result == result)
            found = list[i];
    return ist_fail(found.status, "%s (%s error %d)", found.words, vendor, result);
}

#endif

/* Hearing how far a long call has come, and cancelling it. */
#ifndef ISTHMUS_PROGRESS_H
#define ISTHMUS_PROGRESS_H

#include <isthmus/status.h>

/* Hears how many items are done, on the thread that began the work: 0 first and, if all goes well, `total`
 * last; or nothing, if there are no items. A count may repeat, and calls may be microseconds apart. Returning
 * false cancels the rest with IST_CANCELLED, though that may be too late once it hears the total. It must not
 * use the objects that the work uses. */
typedef bool ist_progress_function(void *context, uint64_t done, uint64_t total);

#endif

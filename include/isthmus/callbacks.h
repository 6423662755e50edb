/* An upstream made of an allocator that knows nothing of streams or alignment. */
#ifndef ISTHMUS_CALLBACKS_H
#define ISTHMUS_CALLBACKS_H

#include <isthmus/resource.h>

/* The functions are called from any thread, several at once. */
typedef struct ist_callbacks {
    /* Gives memory that no queued work uses, with any alignment, or null if there is none. */
    void *(*allocate)(void *context, size_t bytes);

    /* Gets what `allocate` gave and the size that it was asked for, once no queued work uses the memory. */
    void (*deallocate)(void *context, void *memory, size_t bytes);

    void *context;   /* must outlive the resource */
    ist_space space; /* all zeros means the host's */
    uint64_t reserved[4];
} ist_callbacks;

/* `callbacks(name=NAME)`. It copies the struct. A free waits for its stream. */
IST_API ist_status ist_callbacks_create(const ist_callbacks *callbacks, ist_resource **out);

#endif

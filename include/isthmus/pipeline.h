/* Runs device work over arrays of any size, wherever they lie, a chunk at a time.
 *
 * Arrays that the device can already use are passed as they are. Pageable arrays are staged through pinned
 * slots by several threads, so that one chunk's upload overlaps another's kernels and a third's download. */
#ifndef ISTHMUS_PIPELINE_H
#define ISTHMUS_PIPELINE_H

#include <isthmus/progress.h>
#include <isthmus/stream.h>

#define IST_PIPELINE_MAX_ARRAYS 32

/* Item i begins at (char *)data + i * stride. Where a caller gives one, a stride of 0 means adjacent items.
 */
typedef struct ist_strided {
    void *data;
    ptrdiff_t stride;
} ist_strided;

typedef enum ist_access {
    IST_READ = 0,
    IST_WRITE = 1,    /* reads and writes */
    IST_OVERWRITE = 2 /* writes every byte of every item, and reads none first */
} ist_access;

typedef struct ist_pipeline_array {
    ist_strided items; /* a null `data` stays null in every chunk; bytes between items are never written */
    size_t item_bytes;
    ist_access access;
} ist_pipeline_array;

typedef struct ist_chunk {
    uint64_t first; /* the index of the chunk's first item in the whole */
    uint64_t count;
    ist_stream *stream;        /* where the chunk's work must be queued */
    const ist_strided *arrays; /* each array's part, as the device addresses it, with its true stride */
} ist_chunk;

/* Queues the work for one chunk, and need not wait for it. It is called from several threads at once, in no
 * fixed order. A failure stops the run and becomes its result, with one exception: after IST_OUT_OF_MEMORY,
 * which must leave the arrays as they were, the same items may be offered again in smaller chunks. */
typedef ist_status ist_chunk_function(void *context, const ist_chunk *chunk);

typedef struct ist_pipeline_options {
    ist_stream *stream;       /* the run follows the work queued here; null is the default stream */
    uint32_t threads;         /* the most host threads to use; 0 chooses */
    uint64_t max_chunk_items; /* 0 means no limit of the caller's */
    ist_progress_function *progress;
    void *progress_context;
    /* One item may take long. On the CPU with a progress function, chunks are then sized by the time that
     * they take, down to one item, and IST_OUT_OF_MEMORY is final. */
    bool has_slow_items;
    uint64_t reserved[6];
} ist_pipeline_options;

/* Calls `work` on chunks that cover items 0 to `count` - 1 once, and blocks until all results are in place.
 * Chunks shrink to fit the memory that is free. If nothing needs staging on a GPU, they are as large as
 * allowed (2^24 items if progress is reported) and run on the caller's stream and thread. On the CPU they are
 * small, and spread over the threads. An array in another device's own memory is refused. Whatever the
 * result, no work is in flight when the call returns. */
IST_API ist_status ist_pipeline_run(ist_device *device, const ist_pipeline_array *arrays, size_t array_count,
                                    uint64_t count, ist_chunk_function *work, void *context,
                                    const ist_pipeline_options *options);

#endif

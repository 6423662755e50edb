/* Cooperative kernels: blocks of threads that share memory, written as phases between barriers.
 *
 *     IST_BLOCK_KERNEL(reverse, reverse_arguments, arguments, block) {
 *         IST_SHARED_SPAN(float) tile = ist_shared_span(float, block);
 *         uint64_t first = block.rank * block.thread_count;
 *         IST_PHASE(block, thread) {
 *             ist_item(tile, thread.rank) = ist_item(arguments.values, first + thread.rank);
 *         }
 *         IST_PHASE(block, thread) {
 *             ist_item(arguments.values, first + thread.rank) =
 *                 ist_item(tile, block.thread_count - 1 - thread.rank);
 *         }
 *     }
 *
 * On a GPU every thread runs the whole body. On the host it runs once for each block, and a phase is a loop
 * over the threads. The two agree under these rules:
 *
 * - Code outside phases writes only its local variables. It may read memory that no other block writes.
 * - A phase writes no local variable that was declared outside it, except through ist_own.
 * - What one thread writes in a phase, no other thread touches in that phase, unless both use atomics. */
#ifndef ISTHMUS_PRELUDE_BLOCK_H
#define ISTHMUS_PRELUDE_BLOCK_H

#include <isthmus/prelude/arguments.h>
#include <isthmus/prelude/atomic.h>

#define IST_BLOCK_MAX_THREADS 1024
#define IST_STATIC_SHARED_MAX_BYTES 49152
#define IST_PER_THREAD_MAX_BYTES 1024

/* Of shared memory, and so the most that a type in it may need. */
#define IST_SHARED_ALIGNMENT 16

typedef struct ist_xyz {
    uint32_t x, y, z;
} ist_xyz;

/* A rank numbers blocks or threads from 0, with x changing fastest. */
typedef struct ist_block {
    ist_xyz index;     /* in the grid */
    ist_xyz size;      /* in threads */
    ist_xyz grid_size; /* in blocks */
    uint32_t thread_count;
    uint64_t rank;
    uint64_t shared_bytes; /* the launch's */
    IST_SHARED char *isti_shared;
    struct isti_phases *isti_phases;
} ist_block;

typedef struct ist_thread {
    ist_xyz index; /* in the block */
    uint32_t rank;
    uint32_t isti_left; /* threads that have yet to finish the phase's loop */
} ist_thread;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

/* Defines a kernel for ist_launch_grid, whose body follows:
 *
 *     IST_BLOCK_KERNEL(name, type, arguments, block)
 *     IST_BLOCK_KERNEL(name, type, arguments, block, shared_type, shared)
 *
 * `arguments` is as in IST_KERNEL, and `block` is an ist_block. The second form gives each block a
 * `shared_type`, usually a struct of arrays, to which `shared` points. Shared memory starts unset. */
#define IST_BLOCK_KERNEL(...) ISTI_BY_COUNT(ISTI_BLOCK_KERNEL_, __VA_ARGS__)(, __VA_ARGS__)

/* The same, held to the registers of an IST_LEAN_KERNEL, so that a block may always have 1,024 threads. */
#define IST_LEAN_BLOCK_KERNEL(...)                                                                           \
    ISTI_BY_COUNT(ISTI_BLOCK_KERNEL_, __VA_ARGS__)(ISTI_TARGET_LEAN, __VA_ARGS__)

/* Runs the statement that follows for each thread of the block, as the ist_thread `thread`. There is a
 * barrier before and after it: the first keeps the phase from overwriting what code outside has yet to read.
 * `break` and `continue` end the thread's part. A phase that holds another, or is left by `return` or `goto`,
 * fails the launch on the host. */
#define IST_PHASE(block, thread)                                                                             \
    for (ist_thread thread = isti_phase_begin(block); thread.isti_left;                                      \
         thread = isti_phase_next(block, thread))                                                            \
        switch (0)                                                                                           \
        default:

/* Declares, outside phases, a variable of which each thread has its own. It starts unset. Up to three lengths
 * make it an array: IST_PER_THREAD(block, float, sums, 4). */
#define IST_PER_THREAD(block, ...) ISTI_SHAPED(ISTI_PER_THREAD, block, __VA_ARGS__)

/* A thread's own copy of such a variable, as an lvalue. */
#define ist_own(variable, thread) ((variable).isti_of[ISTI_THREAD_SLOT(thread)])

/* The launch's shared memory as an IST_SHARED_SPAN(T), of as many items as fit. */
#define ist_shared_span(T, block) ISTI_SHARED_SPAN_FROM(T, block, 0)

/* The same for the part of it that follows another shared span. */
#define ist_shared_span_after(T, block, span)                                                                \
    ISTI_SHARED_SPAN_FROM(                                                                                   \
        T, block,                                                                                            \
        isti_shared_offset(block, (IST_SHARED char *)((span).data + (span).count), __alignof__(T)))

/* ist_shared_atomic_add_u32 and the rest: those of atomic.h, for shared memory. */
ISTI_DEFINE_ATOMICS(ist_shared_atomic, IST_SHARED)

/* Nothing below is for users. */

#define ISTI_BLOCK_KERNEL_4(attributes, name, type, arguments, block)                                        \
    ISTI_BLOCK_KERNEL(attributes, name, type, arguments, block, char, isti_unused, 0)
#define ISTI_BLOCK_KERNEL_6(attributes, name, type, arguments, block, shared_type, shared)                   \
    ISTI_ASSERT(sizeof(shared_type) <= IST_STATIC_SHARED_MAX_BYTES,                                          \
                "the shared type of kernel " #name " passes 48 KiB; use the launch's shared memory");        \
    ISTI_ASSERT(__alignof__(shared_type) <= IST_SHARED_ALIGNMENT,                                            \
                "the shared type of kernel " #name " passes IST_SHARED_ALIGNMENT");                          \
    ISTI_BLOCK_KERNEL(attributes, name, type, arguments, block, shared_type, shared, sizeof(shared_type))
#define ISTI_BLOCK_KERNEL(attributes, name, type, arguments, block, shared_type, shared, static_bytes)       \
    ISTI_BLOCK_BODY(name, type, arguments, block, shared_type, shared);                                      \
    ISTI_TARGET_BLOCK_ENTRY(attributes, name, type, shared_type, static_bytes)                               \
    ISTI_BLOCK_BODY(name, type, arguments, block, shared_type, shared)
#define ISTI_BLOCK_BODY(name, type, arguments, block, shared_type, shared)                                   \
    IST_FN void isti_body_##name(ISTI_TARGET_ARGUMENTS(IST_RECEIVED(type), arguments),                       \
                                 const ist_block block,                                                      \
                                 IST_SHARED shared_type *const shared __attribute__((unused)))

#define ISTI_PER_THREAD(block, T, name, brackets, ...)                                                       \
    struct {                                                                                                 \
        T isti_of[ISTI_THREAD_SLOTS] brackets;                                                               \
    } name;                                                                                                  \
    ISTI_ASSERT(sizeof name.isti_of[0] <= IST_PER_THREAD_MAX_BYTES,                                          \
                "the variable " #name " passes IST_PER_THREAD_MAX_BYTES");                                   \
    ISTI_UNSET(block, name)

/* The array's length is negative for a type that needs more than IST_SHARED_ALIGNMENT. */
#define ISTI_SHARED_SPAN_FROM(T, block, offset)                                                              \
    (ISTI_COMPILES(char[__alignof__(T) <= IST_SHARED_ALIGNMENT ? 1 : -1]),                                   \
     ISTI_MAKE(IST_SHARED_SPAN(T), (IST_SHARED T *)(IST_SHARED void *)((block).isti_shared + (offset)),      \
               isti_shared_left(block, offset) / sizeof(T)))

IST_FN uint64_t isti_shared_offset(ist_block block, IST_SHARED const char *end, uint64_t alignment) {
    return ((uint64_t)(end - block.isti_shared) + alignment - 1) & ~(alignment - 1);
}

IST_FN uint64_t isti_shared_left(ist_block block, uint64_t offset) {
    return offset < block.shared_bytes ? block.shared_bytes - offset : 0;
}

IST_FN uint64_t isti_rank(ist_xyz index, ist_xyz size) {
    return index.x + (uint64_t)size.x * (index.y + size.y * index.z);
}

IST_FN ist_block isti_block_at(ist_xyz index, ist_xyz size, ist_xyz grid_size, IST_SHARED char *shared,
                               uint32_t shared_bytes, struct isti_phases *phases) {
    ist_block block = {index,        size,   grid_size, size.x * size.y * size.z, isti_rank(index, grid_size),
                       shared_bytes, shared, phases};
    return block;
}

#ifdef ISTI_ON_GPU

#define ISTI_THREAD_SLOTS 1
#define ISTI_THREAD_SLOT(thread) (ISTI_COMPILES((thread).rank), 0)
#define ISTI_UNSET(block, variable) ISTI_COMPILES(block)

IST_FN ist_thread isti_phase_begin(ist_block block) {
    ISTI_TARGET_BARRIER();
    ist_xyz index = {ISTI_TARGET_THREAD_XYZ};
    ist_thread thread = {index, (uint32_t)isti_rank(index, block.size), 1};
    return thread;
}

IST_FN ist_thread isti_phase_next(ist_block block, ist_thread thread) {
    (void)block;
    ISTI_TARGET_BARRIER();
    thread.isti_left = 0;
    return thread;
}

#else

/* The library's side of a block on the host. */
typedef struct isti_phases {
    void (*begin)(struct isti_phases *phases);
    void (*unset)(void *start, size_t bytes);
    const ist_thread *threads; /* in the order of this phase, and then one with none left */
    bool is_open;
} isti_phases;

#define ISTI_THREAD_SLOTS IST_BLOCK_MAX_THREADS
#define ISTI_THREAD_SLOT(thread) (thread).rank
#define ISTI_UNSET(block, variable)                                                                          \
    (block).isti_phases->unset(&variable, (block).thread_count * sizeof variable.isti_of[0])

IST_FN ist_thread isti_phase_begin(ist_block block) {
    block.isti_phases->begin(block.isti_phases);
    return block.isti_phases->threads[0];
}

IST_FN ist_thread isti_phase_next(ist_block block, ist_thread thread) {
    uint32_t left = thread.isti_left - 1;
    if (left == 0)
        block.isti_phases->is_open = false;
    thread = block.isti_phases->threads[block.thread_count - left];
    thread.isti_left = left;
    return thread;
}

#endif

/* NOLINTEND(bugprone-macro-parentheses) */

#endif

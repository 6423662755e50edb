/* Valgrind's client requests. A request is a run of instructions that does nothing on a real processor: four
 * rotations that add up to two whole turns, and then an operation of a register with itself. A test checks
 * them against Valgrind's headers. */
#ifndef ISTI_MEMORY_CHECKER_VALGRIND_H
#define ISTI_MEMORY_CHECKER_VALGRIND_H

#include <stddef.h>
#include <stdint.h>

typedef enum isti_memcheck_request {
    ISTI_MEMCHECK_FORBID = 'M' << 24 | 'C' << 16,
    ISTI_MEMCHECK_ALLOW_UNDEFINED,
    ISTI_MEMCHECK_ALLOW_DEFINED
} isti_memcheck_request;

/* Gives 0 unless Memcheck runs the program. */
static inline uint64_t isti_memcheck(isti_memcheck_request request, const void *start, size_t bytes) {
    const uint64_t words[6] = {request, (uintptr_t)start, bytes};
#if defined(__x86_64__)
    uint64_t answer = 0;
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(words)
                     : "cc", "memory");
    return answer;
#elif defined(__aarch64__)
    register uint64_t answer __asm__("x3") = 0;
    register const uint64_t *question __asm__("x4") = words;
    __asm__ volatile("ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61\n"
                     "orr x10, x10, x10"
                     : "+r"(answer)
                     : "r"(question)
                     : "cc", "memory");
    return answer;
#else
    (void)words;
    return 0;
#endif
}

#endif

#include "memory/checker.h"

isti_checker *isti_checker_create(ist_space space) {
    (void)space;
    return NULL;
}

void isti_checker_release(isti_checker *checker) {
    (void)checker;
}

void isti_checker_add_memory(isti_checker *checker, void *start, size_t bytes, ist_stream *stream) {
    (void)checker, (void)start, (void)bytes, (void)stream;
}

void isti_checker_add_block(isti_checker *checker, void *start, size_t bytes, ist_stream *stream) {
    (void)checker, (void)start, (void)bytes, (void)stream;
}

void isti_checker_remove_block(isti_checker *checker, void *start, size_t bytes, ist_stream *stream) {
    (void)checker, (void)start, (void)bytes, (void)stream;
}

void isti_checker_remove_memory(isti_checker *checker, void *start, size_t bytes) {
    (void)checker, (void)start, (void)bytes;
}

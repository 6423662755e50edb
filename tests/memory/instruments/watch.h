/* Hearing of misuse, and working on several threads, for the tests of the instruments. */
#ifndef TESTS_MEMORY_INSTRUMENTS_WATCH_H
#define TESTS_MEMORY_INSTRUMENTS_WATCH_H

#include "memory/rig.h"

#include <pthread.h>

#define CHURN_THREADS 4
#define CHURN_ROUNDS 500
#define CHURN_BYTES 100

static char heard[1024];

static inline void hear(void *context, const char *message) {
    (void)context;
    if (heard[0])
        check_failed(__FILE__, __LINE__, message);
    snprintf(heard, sizeof heard, "%s", message);
}

/* The statement must make one report to the misuse handler, which contains `words`. It stays in `heard`. */
#define CHECK_REPORTS(statement, words)                                                                      \
    do {                                                                                                     \
        heard[0] = '\0';                                                                                     \
        ist_misuse_set_handler(hear, NULL);                                                                  \
        statement;                                                                                           \
        ist_misuse_set_handler(forbid_misuse, NULL);                                                         \
        CHECK_CONTAINS(heard, words);                                                                        \
    } while (0)

#define CHECK_CONTAINS(text, words) check_contains(__FILE__, __LINE__, text, words)

static inline void check_contains(const char *file, int line, const char *text, const char *words) {
    if (strstr(text, words))
        return;
    fprintf(stderr, "got \"%s\"\n", text);
    check_failed(file, line, words);
}

static inline void *churn(void *resource) {
    ist_stream *stream = new_stream(ist_resource_space(resource).device);
    ist_label_set("churn");
    for (int i = 0; i < CHURN_ROUNDS; i++)
        ist_deallocate(resource, allocate(resource, CHURN_BYTES, stream), CHURN_BYTES, stream);
    ist_stream_release(stream);
    return NULL;
}

/* `meanwhile` may be null. */
static inline void churn_on_threads(ist_resource *resource, void (*meanwhile)(ist_resource *)) {
    pthread_t threads[CHURN_THREADS];
    for (int i = 0; i < CHURN_THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, churn, resource), 0);
    for (int i = 0; meanwhile && i < CHURN_ROUNDS; i++)
        meanwhile(resource);
    for (int i = 0; i < CHURN_THREADS; i++)
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
}

#endif

/* The C tests' harness. A test is a function; the first failed check ends the program. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <isthmus/status.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RUN(test)                                                                                            \
    do {                                                                                                     \
        printf("%s\n", #test);                                                                               \
        fflush(stdout);                                                                                      \
        test();                                                                                              \
    } while (0)

#define RUN_IF(condition, test)                                                                              \
    do {                                                                                                     \
        if (condition)                                                                                       \
            RUN(test);                                                                                       \
        else                                                                                                 \
            printf("%s\n  skipped: it needs %s\n", #test, #condition);                                       \
    } while (0)

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

/* Compares integers, and shows both. */
#define CHECK_EQUAL(actual, expected)                                                                        \
    check_equal(__FILE__, __LINE__, #actual, (int64_t)(actual), (int64_t)(expected))

#define CHECK_OK(call) check_status(__FILE__, __LINE__, #call, call, IST_OK, "")

/* The call must fail with `status` and a message that contains `words`. */
#define CHECK_FAILS(call, status, words) check_status(__FILE__, __LINE__, #call, call, status, words)

static inline __attribute__((noreturn)) void check_failed(const char *file, int line, const char *text) {
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
#ifdef TESTS_UNDER_LIBFUZZER
    abort(); /* it saves the input only after a crash */
#else
    _Exit(1);
#endif
}

static inline void check_equal(const char *file, int line, const char *text, int64_t actual,
                               int64_t expected) {
    if (actual == expected)
        return;
    fprintf(stderr, "got %" PRId64 ", expected %" PRId64 "\n", actual, expected);
    check_failed(file, line, text);
}

static inline void check_status(const char *file, int line, const char *text, ist_status actual,
                                ist_status expected, const char *words) {
    if (actual == expected && strstr(ist_last_error(), words))
        return;
    fprintf(stderr, "got %s \"%s\", expected %s \"%s\"\n", ist_status_name(actual), ist_last_error(),
            ist_status_name(expected), words);
    check_failed(file, line, text);
}

/* Ends the program with the status that CTest reports as a skip. */
static inline __attribute__((noreturn)) void skip_because(const char *reason) {
    printf("skipped: %s\n", reason);
    exit(77);
}

#endif

/* Checks the library's client requests against Valgrind's own. It runs itself again under Valgrind. */
#include "check.h"

#if __has_include(<valgrind/memcheck.h>) && (defined(__x86_64__) || defined(__aarch64__))

#include "memory/checker_valgrind.h"

#include <dlfcn.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

enum {
    READABLE = 1,
    UNADDRESSABLE = 3
};

static void the_numbers_are_valgrinds(void) {
    CHECK_EQUAL(ISTI_MEMCHECK_FORBID, VG_USERREQ__MAKE_MEM_NOACCESS);
    CHECK_EQUAL(ISTI_MEMCHECK_ALLOW_UNDEFINED, VG_USERREQ__MAKE_MEM_UNDEFINED);
    CHECK_EQUAL(ISTI_MEMCHECK_ALLOW_DEFINED, VG_USERREQ__MAKE_MEM_DEFINED);
}

static void a_request_does_nothing_on_a_real_processor(void) {
    char byte = 7;
    CHECK_EQUAL(isti_memcheck(ISTI_MEMCHECK_FORBID, &byte, 1), 0);
    CHECK_EQUAL(byte, 7);
}

static void valgrinds_own_request_reads_back_each_mark(void) {
    static char bytes[3];
    unsigned char undefined_bits[3] = {0};
    CHECK(isti_memcheck(ISTI_MEMCHECK_FORBID, bytes, 3) != 0);
    isti_memcheck(ISTI_MEMCHECK_ALLOW_UNDEFINED, bytes, 1);
    isti_memcheck(ISTI_MEMCHECK_ALLOW_DEFINED, bytes + 1, 1);
    CHECK_EQUAL(VALGRIND_GET_VBITS(bytes, undefined_bits, 2), READABLE);
    CHECK(undefined_bits[0] == 0xff && undefined_bits[1] == 0);
    CHECK_EQUAL(VALGRIND_GET_VBITS(bytes + 2, undefined_bits, 1), UNADDRESSABLE);
}

int main(int count, char **arguments) {
    (void)count;
    if (RUNNING_ON_VALGRIND) {
        RUN(valgrinds_own_request_reads_back_each_mark);
        return 0;
    }
    RUN(the_numbers_are_valgrinds);
    RUN(a_request_does_nothing_on_a_real_processor);
    if (dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path"))
        skip_because("this build has a sanitizer, which does not mix with Valgrind");
    if (TESTS_UNDER_QEMU)
        skip_because("Valgrind cannot run an emulated program");
    execlp("valgrind", "valgrind", "--quiet", "--error-exitcode=9", arguments[0], NULL);
    skip_because("valgrind is not on the PATH");
}

#else

int main(void) {
    skip_because("Valgrind's headers were not found, or the library makes no requests on this processor");
}

#endif

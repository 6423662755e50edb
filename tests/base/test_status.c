#include "check.h"

#include "base/checked.h"
#include "base/failure.h"

#include <isthmus/scalar.h>

static void a_message_can_quote_the_previous_one(void) {
    ist_fail(IST_IO_ERROR, "the disk is full");
    CHECK_FAILS(ist_fail(IST_IO_ERROR, "out.csv: %s", ist_last_error()), IST_IO_ERROR,
                "out.csv: the disk is full");
}

static void a_message_stays_one_line(void) {
    CHECK_FAILS(ist_fail(IST_BAD_DATA, "'%s'", "a\nb\x1b"), IST_BAD_DATA, "'a?b?'");
}

static void the_first_failure_is_kept(void) {
    isti_failure failure = {0};
    isti_failure_keep(&failure, IST_OK);
    CHECK_OK(isti_failure_raise(&failure));
    isti_failure_keep(&failure, ist_fail(IST_BAD_DATA, "first"));
    isti_failure_keep(&failure, ist_fail(IST_IO_ERROR, "second"));
    CHECK_FAILS(isti_failure_raise(&failure), IST_BAD_DATA, "first");
}

static void sizes_never_wrap(void) {
    size_t size = 0;
    CHECK(!isti_round_up(SIZE_MAX - 100, 256, &size));
    CHECK(isti_round_up(257, 256, &size) && size == 512);
    CHECK(isti_divide_up(UINT64_MAX, 2) == (uint64_t)1 << 63);
    CHECK(!isti_new(SIZE_MAX / 2, 4, "a table") && strstr(ist_last_error(), "a table"));
}

static void an_unset_scalar_type_has_no_size(void) {
    CHECK_EQUAL(ist_scalar_bytes((ist_scalar)0), 0);
    CHECK_EQUAL(ist_scalar_bytes((ist_scalar)11), 0);
    CHECK_EQUAL(ist_scalar_bytes(IST_FLOAT64), sizeof(double));
    CHECK(strcmp(ist_scalar_name(IST_UINT16), "uint16") == 0);
}

int main(void) {
    RUN(a_message_can_quote_the_previous_one);
    RUN(a_message_stays_one_line);
    RUN(the_first_failure_is_kept);
    RUN(sizes_never_wrap);
    RUN(an_unset_scalar_type_has_no_size);
    return 0;
}

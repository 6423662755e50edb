/* The threaded paths of loading and saving, apart from the other tests so that TSan runs only these. */
#include "io/scratch.h"

#include <isthmus/isthmus.h>

IST_RECORD(hit, (double, energy), (float, at, 2), (int32_t, count), (bool, is_kept), (char, tag, 3));

static void threads_read_and_write_a_long_table(void) {
    enum {
        ROWS = 10000
    };
    static hit written[ROWS], read[ROWS];
    for (int i = 0; i < ROWS; i++) {
        written[i] = (hit){i / 8.0, {(float)i, -1}, i, i % 3 == 0, "ab"};
        written[i].tag[1] = i % 3000 ? 'b' : '\n';
    }
    ist_array *hits = NULL, *loaded = NULL;
    CHECK_OK(ist_array_create_table(IST_TYPE(hit), 0, NULL, NULL, &hits));
    CHECK_OK(ist_array_append(hits, IST_TYPE(hit), written, ROWS, NULL));
    CHECK_OK(ist_csv_save("out.csv", hits, &(ist_csv_save_options){.threads = 3}, NULL));
    ist_csv_load_options options = {.threads = 3};
    ist_csv_info info;
    CHECK_OK(ist_csv_describe("out.csv", &options, &info));
    CHECK_EQUAL(info.rows, ROWS);
    CHECK_OK(ist_csv_load("out.csv", IST_TYPE(hit), &options, NULL, &loaded));
    CHECK_OK(ist_array_read(loaded, 0, ROWS, NULL, IST_TYPE(hit), read));
    CHECK(memcmp((const char *)read, (const char *)written, sizeof read) == 0);
    ist_array_release(hits);
    ist_array_release(loaded);
}

int main(void) {
    enter_scratch_folder();
    RUN(threads_read_and_write_a_long_table);
    CHECK(unlink("out.csv") == 0);
    leave_scratch_folder();
    return 0;
}

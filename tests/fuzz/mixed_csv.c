/* The fuzz target of the CSV tables that have any columns. */
#include <isthmus/csv_files.h>
#include <isthmus/prelude.h>

#include "base/internal.h"
#include "fuzz/fuzz.h"

IST_RECORD(particle, (double, energy), (float, at, 2), (int32_t, n), (char, name, 3), (bool, seen));

static bool load(const char *path, ist_csv_load_options options) {
    options.threads = 1;
    options.array = &(ist_array_options){.preferred_device = "cpu"};
    ist_array *array = NULL;
    if (fuzz_check(ist_csv_load(path, IST_TYPE(particle), &options, NULL, &array)))
        ist_array_release(array);
    ist_csv_info info;
    if (!fuzz_check(ist_csv_describe(path, &options, &info)))
        return false;
    CHECK_OK(ist_csv_load(path, NULL, &options, NULL, &array));
    CHECK(ist_array_type(array) == info.row && ist_array_count(array) == info.rows);
    ist_array_release(array);
    return true;
}

/* The length chooses an option for a second try. */
bool fuzz_one(const char *bytes, size_t count) {
    static const ist_csv_load_options choices[] = {{.header_line = 2},
                                                   {.has_no_header = true},
                                                   {.delimiter = ' '},
                                                   {.decimal_mark = ','},
                                                   {.totals = IST_CSV_TOTALS_SKIPPED}};
    const char *path = fuzz_file("input.csv", bytes, count);
    load(path, choices[count % ISTI_LENGTH(choices)]);
    return load(path, (ist_csv_load_options){0});
}

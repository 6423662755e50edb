#include "harness.h"

/* page: * */

static ist_status run_page(void) {
    FILE *file = fopen("hits.csv", "w");
    CHECK(file && fputs("Tag;Energy (MeV);at[0];at[1];at[2]\nmuon;1,25;0,1;-0;3\n", file) >= 0);
    CHECK(fclose(file) == 0);
    /* page: Tables as CSV */
    ist_array *copy = NULL;
    IST_TRY(ist_csv_load("copy.csv", IST_TYPE(hit), NULL, NULL, &copy));
    return ist_csv_save(NULL, copy, NULL, NULL);
}

/* The fuzz target of collars and surveys. A form feed parts the two tables, and a second one comes before a
 * choice of the collars' columns. */
#include <isthmus/holes.h>

#include "fuzz/fuzz.h"
#include "io/span.h"
#include "io/utf8.h"

#include <math.h>

static isti_span take_part(isti_span *rest) {
    const char *feed = rest->length ? memchr(rest->text, '\f', rest->length) : NULL;
    isti_span part = {rest->text, feed ? (size_t)(feed - rest->text) : rest->length};
    *rest = isti_span_from(*rest, part.length + (feed != NULL));
    return part;
}

static void check_warning(void *context, const char *message) {
    (void)context;
    CHECK(isti_is_utf8(message) && !strpbrk(message, "\n\r\x1b"));
}

/* No point is farther from the collar than its depth. */
static void check_hole(const ist_holes *holes, uint64_t hole) {
    CHECK(ist_holes_id(holes, hole)[0] && isti_is_utf8(ist_holes_id(holes, hole)));
    double length = fmin(ist_holes_length(holes, hole), 1e6), points[3][3];
    const double depths[] = {0, length / 3, length};
    CHECK_OK(ist_holes_positions(holes, hole, depths, 3, points[0]));
    for (int i = 1; i < 3; i++)
        for (int axis = 0; axis < 3; axis++)
            CHECK(fabs(points[i][axis] - points[0][axis]) <= depths[i] + 1e-3);
}

/* The length chooses the options. */
bool fuzz_one(const char *bytes, size_t count) {
    isti_span rest = {bytes, count};
    isti_span collars = take_part(&rest), surveys = take_part(&rest);
    char columns[64] = "";
    snprintf(columns, sizeof columns, "%.*s", (int)rest.length, rest.length ? rest.text : "");
    ist_hole_tables tables = {fuzz_file("collars.csv", collars.text, collars.length),
                              fuzz_file("surveys.csv", surveys.text, surveys.length), columns,
                              .inclination_from = IST_INCLINATION_FROM_VERTICAL,
                              .has_no_surveys = surveys.length == 0};
    ist_holes_options options = {(ist_dip_sign)(count % 3), (ist_hole_ending)(count / 3 % 3),
                                 .warn = check_warning};
    ist_holes *holes = NULL;
    ist_status status = ist_holes_load(&tables, &options, &holes);
    if ((status == IST_INVALID_ARGUMENT && columns[0]) || !fuzz_check(status))
        return false;
    ist_holes_info info;
    fuzz_check(ist_holes_describe(holes, &info));
    for (uint64_t hole = 0; hole < info.holes; hole++)
        check_hole(holes, hole);
    ist_holes_release(holes);
    return true;
}

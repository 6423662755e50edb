#include "holes/warnings.h"

#include "base/ascii.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>

enum {
    USUALLY_NAMED = 10
};

/* Each follows "3 holes". */
static const char *const readings[ISTI_DOUBT_COUNT] = {
    [ISTI_DOUBT_REPEATED_COLLAR] = "with the same collar repeated, taken once",
    [ISTI_DOUBT_ORPHAN] = "with orphan surveys, which have no collar and are left out",
    [ISTI_DOUBT_LETTER_CASE] = "with surveys under another letter case, taken as the collar's",
    [ISTI_DOUBT_INCOMPLETE_STATION] = "with a station that lacks its azimuth or dip and is left out",
    [ISTI_DOUBT_DISORDER] = "with stations out of order, taken by depth",
    [ISTI_DOUBT_REPEATED_STATION] = "with a repeated depth and one direction there, taken once",
    [ISTI_DOUBT_RIVAL_STATIONS] =
        "with a repeated depth and different directions there; the last row is taken",
    [ISTI_DOUBT_STATION_PAST_END] = "with a station past the collar's length, ended at that length",
    [ISTI_DOUBT_COLLAR_DIRECTION] =
        "with a turn of over 30 degrees from the collar's direction to the first station, taken so",
    [ISTI_DOUBT_SHARP_TURN] = "with an implausible turn of over 30 degrees between two stations, taken so",
    [ISTI_DOUBT_HALF_DIRECTION] =
        "with only one of azimuth and dip at the collar, which is left out (see --collar-columns)",
    [ISTI_DOUBT_NO_SURVEYS] = "without surveys, taken straight in the collar's direction",
    [ISTI_DOUBT_NO_DIRECTION] = "with neither surveys nor a direction at the collar, taken as vertical",
    [ISTI_DOUBT_ENDS_AT_STATION] = "of unknown length, ended at the last station (see --unknown-length)",
    [ISTI_DOUBT_STAND_IN_DEPTH] =
        "of unknown length, followed to a stand-in depth, so perhaps past the true end",
    [ISTI_DOUBT_ENDS_AT_ASSUMED_LENGTH] = "of unknown length, ended at the assumed length",
    [ISTI_DOUBT_ENDLESS] = "of unknown length, followed through the whole mesh, so perhaps past the true end",
};

static uint64_t max_named(const ist_holes_options *options) {
    return options->max_named ? options->max_named : USUALLY_NAMED;
}

void isti_hole_warnings_add(isti_hole_warnings *warnings, const ist_holes_options *options, isti_doubt doubt,
                            const char *id, double depth) {
    isti_text *names = &warnings->of[doubt].names;
    if (warnings->of[doubt].count++ >= max_named(options) || !options->warn)
        return;
    isti_text_print(names, "%s'%s'", names->length ? ", " : "", id);
    if (isnan(depth))
        return;
    char number[ISTI_NUMBER_BYTES];
    isti_print_double(depth, number);
    isti_text_print(names, " at %s", number);
}

ist_status isti_holes_warn(const ist_holes_options *options, isti_text *message) {
    ist_status status = isti_text_check(message, "a warning");
    for (size_t i = 0; i < message->length; i++)
        memset(message->bytes + i, '?', isti_control_length(message->bytes + i));
    if (status == IST_OK && message->length > 0 && options->warn)
        options->warn(options->warn_context, message->bytes);
    isti_text_release(message);
    return status;
}

static ist_status give(const isti_text *names, uint64_t count, const char *reading,
                       const ist_holes_options *options) {
    IST_TRY(isti_text_check(names, "a warning"));
    isti_text message = {0};
    isti_text_print(&message, "%" PRIu64 " hole%s %s: %s", count, count == 1 ? "" : "s", reading,
                    isti_text_string(names));
    if (count > max_named(options))
        isti_text_print(&message, " and %" PRIu64 " more", count - max_named(options));
    return isti_holes_warn(options, &message);
}

ist_status isti_hole_warnings_give(const isti_hole_warnings *warnings, const ist_holes_options *options) {
    for (size_t doubt = 0; options->warn && doubt < ISTI_DOUBT_COUNT; doubt++)
        if (warnings->of[doubt].count > 0)
            IST_TRY(give(&warnings->of[doubt].names, warnings->of[doubt].count, readings[doubt], options));
    return IST_OK;
}

void isti_hole_warnings_release(isti_hole_warnings *warnings) {
    for (size_t doubt = 0; doubt < ISTI_DOUBT_COUNT; doubt++)
        isti_text_release(&warnings->of[doubt].names);
}

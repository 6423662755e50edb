#include "files/segment_columns.h"

#define ORIGIN "origin|o|orig||0|1|start|from|source|position|pos"
#define DIRECTION "d|dir|direction|v|u"

static const isti_naming segment_namings[] = {
    {{"0", "1"}},
    {{"1", "2"}},
    {{"from", "to"}},
    {{"start|begin", "end|stop"}},
    {{"observer|obs|source|src", "target|tgt|receiver|dst"}},
    {{"collar", "toe"}},
    {{"p0", "p1"}},
    {{"p1", "p2"}},
    {{"s", "e"}, .is_last_resort = true},
    {{"a", "b"}, .is_last_resort = true},
    {{"|origin", "end|to|target|1|2"}, .is_last_resort = true},
    {{ORIGIN, DIRECTION},
     .is_last_resort = true,
     "which is a direction and not an end point; give --rays, or name the end points with --columns"},
};

/* Numbered names do not say what the second three are. */
#define MAY_BE_AN_END "which is read as a direction; if it is an end point, leave out --rays"

static const isti_naming ray_namings[] = {
    {{"|origin|o|orig|0|start|from|source|position|pos", DIRECTION}},
    {{"1", DIRECTION}, .is_last_resort = true},
    {{"0", "1"}, .is_last_resort = true, .caution = MAY_BE_AN_END},
    {{"1", "2"}, .is_last_resort = true, .caution = MAY_BE_AN_END},
    {{ORIGIN "|begin|observer|collar|s", "end|to|stop|target|toe|e"},
     .is_last_resort = true,
     "which is an end point and not a direction; leave out --rays, or name the direction with --columns"},
};

_Static_assert(ISTI_LENGTH(segment_namings) <= ISTI_MAX_NAMINGS, "the reader has room for each naming");

const isti_wanted_columns isti_segment_columns = {
    2, segment_namings, ISTI_LENGTH(segment_namings),
    "to tell whether points are in a mesh, use 'isthmus inside'"};
const isti_wanted_columns isti_ray_columns = {2, ray_namings, ISTI_LENGTH(ray_namings)};

/* A terrain, and any number of segments whose answers follow from how they are made. */
#ifndef BENCH_SCALE_SURVEY_H
#define BENCH_SCALE_SURVEY_H

#include <isthmus/prelude.h>

/* Along each side. Cell (x, y) has triangle 2 (y CELLS + x) below its diagonal, and the next one above. */
#define SURVEY_CELLS 512

/* A vertex's height: hills with slopes of at most 1/8, and noise of at most 1/16. So no triangle's slope
 * along an axis passes 1/4. */
IST_FN float survey_height(uint32_t x, uint32_t y) {
    ist_quad vertex = {x, y, 0, 0};
    uint32_t ridge = (x + y / 2) % 128;
    return (float)(ridge < 64 ? ridge : 128 - ridge) / 8 + (float)(ist_philox(vertex, 1).x % 64) / 1024;
}

/* Each serves segments `first` on. */
IST_ARGUMENTS(aim_arguments, (uint64_t, first), (IST_SPAN(float), rows));
IST_ARGUMENTS(check_arguments, (uint64_t, first), (IST_CONST_SPAN(int32_t), triangles),
              (IST_SPAN(uint64_t), right_and_hit));

#endif

/* The params and state that the tests and their kernels share. */
#ifndef TESTS_DATA_GROUPS_H
#define TESTS_DATA_GROUPS_H

#include "record/records.h"

IST_ID(knot);
IST_PARAMS(curve, (double, x, knot), (float, y, knot), IST_VALUE(float, scale));

IST_PARAMS(matter, (element, elements), (part, parts), IST_VALUE(int8_t, sign), (material, materials),
           (int16_t, charges, element), IST_GROUP(curve, gain), IST_GROUP(curve, loss),
           IST_VALUE(material_id, world), (double, unused), );

IST_STATE(tracks, track, (double, energy), (material_id, inside), (int16_t, steps, 2, 3),
          IST_ROWS(float, shares), (part, last), IST_ROWS(element_id, met), );

IST_VIEW(traveller, matter, tracks);

#endif

#include "record/other_file.h"

#include <isthmus/prelude.h>

IST_RECORD(element, (double, mass), (int32_t, z), (int32_t, n));
IST_RECORD(part, (element_id, of), (int32_t, fraction));
IST_RECORD(material, (double, density), (part_range, parts), (float, color, 4), (part, main_parts, 2));
IST_RECORD(ball, (float, center, 3), (float, radius));

const ist_type *const other_element = IST_TYPE(element), *const other_part = IST_TYPE(part);
const ist_type *const other_material = IST_TYPE(material), *const other_ball = IST_TYPE(ball);

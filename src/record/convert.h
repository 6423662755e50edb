/* What the readers of files ask of a conversion. */
#ifndef ISTI_RECORD_CONVERT_H
#define ISTI_RECORD_CONVERT_H

#include <isthmus/convert.h>

#include "base/internal.h"

/* ist_conversion_apply for values that begin a stride of bytes apart, such as one field of each record. A
 * stride of 0 means adjacent values. */
ist_status isti_conversion_apply_strided(const ist_conversion *conversion, const void *stored,
                                         size_t stored_stride, size_t count, void *wanted,
                                         size_t wanted_stride);

/* Whether it only copies bytes, so that stored values can be read straight into their place. */
bool isti_conversion_is_copy(const ist_conversion *conversion);

/* Where one field of the wanted type comes from. It lasts as long as the whole conversion. */
typedef struct isti_field_source {
    const ist_field *stored; /* among the interned stored type's `fields`; null if the field is added */
    /* Converts a column of the field, in which an array is one value, or the items of a collection. For an
     * added field it writes the default, and takes null for the stored values. That of a nested group of
     * params cannot be applied, but has fields in turn. */
    const ist_conversion *conversion;
} isti_field_source;

/* For data that is stored by column, and for params. `index` counts the wanted type's fields. */
ist_status isti_conversion_field(const ist_conversion *conversion, uint32_t index, isti_field_source *out);

#endif

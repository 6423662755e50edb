/* The usual names of the columns of segments and of rays. */
#ifndef ISTI_GEOMETRY_FILES_SEGMENT_COLUMNS_H
#define ISTI_GEOMETRY_FILES_SEGMENT_COLUMNS_H

#include "io/table_reader.h"

/* Each refuses names that plainly are the other's. */
extern const isti_wanted_columns isti_segment_columns, isti_ray_columns;

#endif

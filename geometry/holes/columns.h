/* The columns of collars and surveys, and the names that they go under. */
#ifndef ISTI_GEOMETRY_HOLES_COLUMNS_H
#define ISTI_GEOMETRY_HOLES_COLUMNS_H

#include "io/csv/roles.h"

enum {
    ISTI_COLLAR_ID,
    ISTI_COLLAR_X,
    ISTI_COLLAR_Y,
    ISTI_COLLAR_Z,
    ISTI_COLLAR_LENGTH,
    ISTI_COLLAR_AZIMUTH,
    ISTI_COLLAR_DIP,
    ISTI_COLLAR_INCLINATION
};

enum {
    ISTI_SURVEY_ID,
    ISTI_SURVEY_DEPTH,
    ISTI_SURVEY_AZIMUTH,
    ISTI_SURVEY_DIP,
    ISTI_SURVEY_INCLINATION
};

extern const isti_roles isti_collar_roles, isti_survey_roles;

#endif

/* The names and forms in which the command and Python show what a device tells of itself. */
#ifndef ISTI_IO_DEVICE_FIGURES_H
#define ISTI_IO_DEVICE_FIGURES_H

#include <isthmus/properties.h>

#include "base/internal.h"

typedef enum isti_figure_form {
    ISTI_FIGURE_HEADING, /* of the figures after it; it has only a label */
    ISTI_FIGURE_TEXT,
    ISTI_FIGURE_CAPABILITY,
    ISTI_FIGURE_COUNT,
    ISTI_FIGURE_AXES, /* three counts */
    ISTI_FIGURE_BYTES,
    ISTI_FIGURE_HERTZ,
    ISTI_FIGURE_RATE,
    ISTI_FIGURE_FLAG
} isti_figure_form;

/* What ist_device_info has, in the manner of the properties beside it. */
typedef struct isti_device_figures {
    int64_t memory_bytes, free_bytes, compute_units, architecture;
    ist_device_properties properties;
} isti_device_figures;

typedef struct isti_figure {
    const char *key;
    size_t offset; /* in isti_device_figures */
    isti_figure_form form;
    const char *label;
} isti_figure;

/* In the order of a report. The last has a null label. */
const isti_figure *isti_figures(void);

static inline bool isti_figure_is_property(const isti_figure *figure) {
    return figure->offset >= offsetof(isti_device_figures, properties);
}

static inline const char *isti_figure_text(const isti_figure *figure, const isti_device_figures *all) {
    return (const char *)all + figure->offset;
}

static inline const int64_t *isti_figure_numbers(const isti_figure *figure, const isti_device_figures *all) {
    return (const int64_t *)isti_figure_text(figure, all);
}

#endif

/* The kinds of figure in a report. All text is escaped, and a value that is not finite leaves a gap. */
#pragma once

#include "base/compiler.h"

#include <stdio.h>

/* `count` values, `stride` apart. */
struct numbers {
    const double *values;
    int64_t count, stride;
};

struct labels {
    const char *title, *caption, *x, *y, *z;
};

struct curve {
    const char *name;
    struct numbers y;
};

void figure_curves(FILE *page, const struct labels *labels, struct numbers x, const struct curve *curves, int count);

/* The value at x[i], y[j] is values[i x_stride + j y_stride]. */
void figure_heat_map(FILE *page, const struct labels *labels, struct numbers x, struct numbers y, const double *values,
                     int64_t x_stride, int64_t y_stride);

/* The surfaces at +level and -level of a row-major grid, cut to their extent and thinned to what a browser draws
 * readily. */
void figure_lobes(FILE *page, const struct labels *labels, const int64_t shape[3], double spacing, const double *values,
                  double level);

/* GPU only: from the charges to the potential of a small grid in three launches, where cuFFT takes eight. */
#pragma once

#include "ewald/influence.h"

struct small_grid_args {
    struct influence influence;
    int32_t *charges; /* Cleared. */
    struct complex_float *modes;
    float *potential;
};

enum { LONGEST_SMALL_GRID = 96 };

/* The work grows with the fourth power of the size. At 56 x 56 x 40, cuFFT saves an H100 13 us a step. */
static inline bool small_grid_suits(const int size[3])
{
    return int_max(size[0], int_max(size[1], size[2])) <= LONGEST_SMALL_GRID &&
           (double)size[0] * size[1] * size[2] * (size[0] + size[1] + size[2]) <= 5e6;
}

TS_BEGIN_C
void small_grid_solve(struct device *device, const struct small_grid_args *args);
TS_END_C

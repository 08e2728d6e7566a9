/* Where the atoms are, and how dense. Plain data, made on the root and kept in checkpoints. */
#pragma once

#include "domdec/cell_sort.h"

struct survey {
    struct cell cell; /* With three edges. */
    bool periodic[3];
    struct region occupied; /* The whole turn along a periodic edge. */
    double density;         /* Atoms per Å^3 where there are atoms. */
};

/* Points that are `stride` bytes apart, in host memory. */
struct point_array {
    const struct point *first;
    size_t stride;
    int count;
};

TS_INLINE struct point point_array_at(struct point_array points, int index)
{
    return *(const struct point *)((const char *)points.first + index * points.stride);
}

struct survey survey_atoms(const struct cell *cell, const bool periodic[3], struct point_array points);
